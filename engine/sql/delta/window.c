// Windows whose cost follows the change, and not the size of its partition.
//
// The rows are arranged in the window's order. Around each changed row a *slice* of them is read, and the window is
// computed over that on both sides. Rows at the slice's edges lack some of their frame, but lack the same on both
// sides, so they cancel. How far a slice reaches depends on the calls:
//
// - LAG, LEAD and a frame of so many ROWS need a few rows either way.
// - A *running* call, such as ROW_NUMBER or a SUM from the partition's start, changes for all later rows. For the
//   earlier ones it has a *carry*, which is its kept result just before the slice.
// - Where only the first few ranks are wanted, the slice is those rows.
#include "base/value/key.h"
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "store/bucket_map.h"

enum { FARTHEST = INT32_MAX }; // a frame is taken to reach no farther

typedef enum {
    CARRY_NONE,
    CARRY_SUM,     // is added to the result
    CARRY_RANK,    // likewise, and is the number of rows before the slice
    CARRY_EXTREME, // competes with the result
    CARRY_FIRST,   // is the result
} Carry;

static bool is_call(const Expr *call, WindowKind kind) {
    return !call->function->step && call->function->tag == (int)kind;
}

static Carry carry_of(const Expr *call) {
    const CallDetails *frame = call->details;
    if (is_call(call, WINDOW_ROW_NUMBER) || is_call(call, WINDOW_DENSE_RANK)) return CARRY_SUM;
    if (is_call(call, WINDOW_RANK)) return CARRY_RANK;
    if (frame->start != BOUND_START) return CARRY_NONE;
    if (is_call(call, WINDOW_FIRST_VALUE) && ONE_OF(frame->end, BOUND_CURRENT, BOUND_END)) return CARRY_FIRST;
    if (same(call->function->names, "CONDITIONAL_TRUE_EVENT")) return CARRY_SUM;
    if (frame->end != BOUND_CURRENT || !call->function->step || aggregate_depends_on_order(call)) return CARRY_NONE;
    if (is_extreme(call)) return CARRY_EXTREME;
    return is_count(call) || same(call->function->names, "SUM") ? CARRY_SUM : CARRY_NONE;
}

static bool heeds_peers(const Expr *call) {
    return call->details->range || is_call(call, WINDOW_RANK) || is_call(call, WINDOW_DENSE_RANK);
}

// Widens `reach`, before and after, to the rows that a call reads. False if those are not a fixed number, or if its
// result depends on where the computation starts, as a sum of FLOATs does.
static bool widen_to(const Expr *call, int64_t reach[2]) {
    const CallDetails *frame = call->details;
    if (is_call(call, WINDOW_LAG) || is_call(call, WINDOW_LEAD)) {
        Int128 offset = frame->own > 1 ? call->args.items[1]->value.n : 1;
        int64_t *way = &reach[is_call(call, WINDOW_LEAD)];
        *way = (int64_t)MIN(MAX(*way, offset), FARTHEST);
        return offset >= 0;
    }
    if (frame->range || frame->start == BOUND_START || frame->end == BOUND_END) return false;
    if (frame->start == BOUND_PRECEDING) reach[0] = MIN(MAX(reach[0], frame->start_distance), FARTHEST);
    if (frame->end == BOUND_FOLLOWING) reach[1] = MIN(MAX(reach[1], frame->end_distance), FARTHEST);
    if (call->function->step) return !aggregate_depends_on_order(call);
    return is_call(call, WINDOW_FIRST_VALUE) || is_call(call, WINDOW_LAST_VALUE) || is_call(call, WINDOW_NTH_VALUE);
}

static SortKeys keys_of(Delta *d, const Expr *call) {
    const CallDetails *details = call->details;
    Exprs partition = window_partition(call);
    SortKeys keys = ascending(d, partition);
    for (int i = 0; i < details->order; i++)
        PUSH(d->arena, keys,
             (SortKey){partition.items[partition.count + i], details->directions.items[details->within + i]});
    return keys;
}

// The node whose rows are arranged. Only a carry needs the window's own results.
static DeltaNode *holder_of(DeltaNode *node) {
    return node->slicing.runs ? node : node->inputs.items[0];
}

bool window_plan_slices(Delta *d, DeltaNode *node, int64_t ranks) {
    const Expr *first = node->windows.items[0];
    SortKeys keys = keys_of(d, first);
    Slicing slicing = {0};
    int64_t reach[2] = {0};
    if (!d->owner || !first->details->order || node->inputs.items[0]->positioned) return false;
    FOR_EACH (call, node->windows) {
        bool runs = carry_of(*call) != CARRY_NONE;
        if ((*call)->details->partition != first->details->partition || !sort_keys_equal(keys, keys_of(d, *call)))
            return false;
        if (!runs && !widen_to(*call, reach)) return false;
        slicing.runs |= runs;
        slicing.by_peers |= heeds_peers(*call);
    }
    slicing.reach = reach[0] + reach[1];
    if (ranks && !is_call(first, WINDOW_DENSE_RANK)) slicing = (Slicing){.ranks = ranks, .by_peers = slicing.by_peers};
    node->slicing = slicing;
    node->ordering = arrangement_add_sorted(d, holder_of(node), keys, MAX(first->details->partition, 1));
    return true;
}

// Keys are those of the arrangement.
typedef struct {
    Delta *delta;
    DeltaNode *node, *input;
    Slicing slicing;
    BucketMap map;
    Fields fields;   // of the holder
    Value *kept;     // one of its rows
    Indexes places;  // there, of each of the input's columns
    Outputs columns; // of the slice: the input's, the weight, a carry for each call, and whether those are known
    Rows *slice;
    Value *row, *carries; // the latter are within the former

    // Of the partition at hand.
    Buffer partition, end; // the start of its keys, and a key beyond them
    Buffer from;           // what is before this key has been dealt with
    Buffer peers;          // the key of the last row that was taken, less its identity
    int64_t owed;          // how many more rows are to be taken
    Arena arena;

    Buffer bytes;
} Slicer;

static void slicer_free(Slicer *s) {
    bucket_map_close(&s->map);
    arena_free(&s->arena);
    Buffer *buffers[] = {&s->partition, &s->end, &s->from, &s->peers, &s->bytes};
    for (int i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}

static void pass(Slicer *s, Text key) {
    buffer_set(&s->from, key);
    buffer_char(&s->from, 0);
}

// What a row's key has in common with those of its peers.
static Text peers_of(Slicer *s, Text key, const Value *identity) {
    s->bytes.size = 0;
    key_encode(&s->bytes, s->fields.items[s->fields.count - 1].type, identity);
    return (Text){key.data, key.size - s->bytes.size};
}

// Reads a member into `kept`, and gives its peers' key.
static Text decode(Slicer *s, Member member) {
    row_decode(member.value, s->fields, s->kept);
    return peers_of(s, member.key, &s->kept[s->fields.count - 1]);
}

// Takes the rows that are owed, as far as they are before a key.
static bool take_until(Slicer *s, Text before) {
    bucket_map_seek(&s->map, text_in(&s->from));
    for (Member member; bucket_map_step(&s->map, &member) && text_compare(member.key, before) < 0;) {
        Text peers = decode(s, member);
        if (!s->owed && !(s->slicing.ranks && s->slicing.by_peers && text_equal(peers, text_in(&s->peers)))) break;
        for (int i = 0; i < s->places.count; i++) s->row[i] = s->kept[s->places.items[i]];
        s->row[s->places.count] = value_int(STAYED);
        TRY(rows_add(s->slice, s->row, s->delta->job->error) && delta_spend(s->delta, COST_OF_ROW));
        s->owed -= s->owed > 0;
        buffer_set(&s->peers, peers);
        pass(s, member.key);
    }
    return true;
}

// Notes what `kept` tells of the carries, if it is the row before the slice or else the first in it.
static void note_carries(Slicer *s, bool is_before) {
    const DeltaNode *node = s->node;
    for (int i = 0; s->slicing.runs && i < node->windows.count; i++) {
        const Expr *call = node->windows.items[i];
        Value result = s->kept[node->results.items[i]];
        if (carry_of(call) == CARRY_RANK && !is_before) s->carries[i] = value_int(result.n - 1);
        if (carry_of(call) != CARRY_RANK && is_before) s->carries[i] = value_copy(&s->arena, call->type, result);
    }
    s->carries[node->windows.count] = value_int(is_before);
}

// Passes over the rows that are too far before a changed one to matter. Where peers count, the changed row's own may
// change with it, so the reach is from the first of them. Nor does the slice start amid other peers.
static void skip_towards(Slicer *s, Text key, Text own_peers) {
    bool by_peers = s->slicing.by_peers;
    int64_t count = 0;
    buffer_set(&s->peers, own_peers);
    bucket_map_seek(&s->map, key);
    for (Member member; bucket_map_step_back(&s->map, &member) && text_compare(member.key, text_in(&s->from)) >= 0;) {
        Text peers = decode(s, member);
        bool other_peers = !text_equal(peers, text_in(&s->peers));
        bool enough = count >= s->slicing.reach && (!by_peers || (count && other_peers));
        note_carries(s, enough);
        if (enough) {
            pass(s, member.key);
            return;
        }
        count += !by_peers || count || other_peers;
        buffer_set(&s->peers, peers);
    }
}

static void begin_partition(Slicer *s, Text partition) {
    buffer_set(&s->partition, partition);
    buffer_set(&s->from, partition);
    buffer_set(&s->end, partition);
    // Each key may be a NULL that sorts last. No identity is.
    buffer_repeat(&s->end, (char)0xff, (size_t)s->node->ordering->keys.count + 1);
    s->owed = s->slicing.ranks;
    arena_reset(&s->arena);
    for (int i = 0; i <= s->node->windows.count; i++) s->carries[i] = NULL_VALUE;
}

// `changed` has the input's columns, the weight and the key.
static bool add_changed(Slicer *s, const Value *changed) {
    int width = s->input->weighted.count;
    Text key = changed[width].text;
    TRY(take_until(s, key));
    if (!s->slicing.ranks) {
        skip_towards(s, key, peers_of(s, key, &changed[width - 2]));
        s->owed = INT64_MAX;
        TRY(take_until(s, key));
        s->owed = s->slicing.runs ? INT64_MAX : s->slicing.reach;
    }
    pass(s, key);
    memcpy(s->row, changed, sizeof(Value) * (size_t)width);
    return rows_add(s->slice, s->row, s->delta->job->error);
}

static bool read_slices(Slicer *s) {
    Delta *d = s->delta;
    Rel *rel = in_arranged_order(d, s->input, s->node->ordering, s->input->change.rel);
    rel_add(d->plan, rel, type_of(TYPE_BINARY), position_of(d, window_partition(s->node->windows.items[0])));
    Value *changed = NEW_ARRAY(d->arena, Value, rel->outputs.count);
    bool begun = false;
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, changed)) == STEP_ROW) {
        Text partition = changed[rel->outputs.count - 1].text;
        if (!begun || !text_equal(partition, text_in(&s->partition))) {
            TRY(!begun || take_until(s, text_in(&s->end)));
            begin_partition(s, partition);
        }
        begun = true;
        TRY(add_changed(s, changed));
    }
    return step == STEP_END && (!begun || take_until(s, text_in(&s->end))) && job_check(d->job);
}

static Expr *with_carry(Delta *d, const Expr *call, Expr *result, Expr *carry, Expr *is_known) {
    Binder *b = d->binder;
    switch (carry_of(call)) {
    case CARRY_NONE: break;
    case CARRY_SUM:
    case CARRY_RANK: return CALL_OF(b, "COALESCE", NOWHERE, CALL_OF(b, "+", NOWHERE, carry, result), result, carry);
    case CARRY_EXTREME:
        return CALL_OF(b, call->function->tag == LARGEST ? "GREATEST_IGNORE_NULLS" : "LEAST_IGNORE_NULLS", NOWHERE,
                       carry, result);
    case CARRY_FIRST: return CALL_OF(b, "IFF", NOWHERE, is_known, carry, result);
    }
    return result;
}

static Rel *computed_on_side(Slicer *s, Side side) {
    Delta *d = s->delta;
    const DeltaNode *node = s->node;
    Rel *rows = rel_on_side(d, s->columns, source_of_rows(d, s->columns, s->slice), side);
    Rel *windows = node_apply_in_order(d, node, rows, NULL);
    int carries = s->input->weighted.count;
    for (int i = carries; i < s->columns.count; i++) PUSH(d->arena, windows->outputs, s->columns.items[i]);
    Rel *rel = project_outputs(d, windows, node->outputs);
    if (s->slicing.ranks) {
        Expr *rank = rel_column(d->plan, rel, node->results.items[0]);
        return rel_filter(d->plan, rel, CALL_OF(d->binder, "<=", NOWHERE, rank, expr_int(d->arena, s->slicing.ranks)));
    }
    for (int i = 0; i < node->windows.count; i++) {
        const Expr *call = node->windows.items[i];
        Expr *whole =
            with_carry(d, call, rel_column(d->plan, rel, node->results.items[i]),
                       rel_column(d->plan, rows, carries + i), rel_column(d->plan, rows, s->columns.count - 1));
        TRY(whole && (rel->outputs.items[node->results.items[i]].expr = expr_cast(d->binder, whole, call->type)));
    }
    return rel;
}

bool window_update(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0], *holder = holder_of(node);
    CLEANUP(slicer_free)
    Slicer s = {d,
                node,
                input,
                node->slicing,
                bucket_map_open(d->job->catalog.db, d->owner, node->ordering->part),
                rows_for(d, holder->outputs)->fields,
                NEW_ARRAY(d->arena, Value, holder->outputs.count),
                .columns = with_weight(d, input->outputs)};
    for (int i = 0; i < input->outputs.count - 1; i++)
        PUSH(d->arena, s.places, rel_column_index(&(Rel){.outputs = holder->outputs}, input->outputs.items[i].id));
    PUSH(d->arena, s.places, holder->outputs.count - 1);
    FOR_EACH (call, node->windows) PUSH(d->arena, s.columns, (Output){d->plan->column_count++, (*call)->type});
    PUSH(d->arena, s.columns, (Output){d->plan->column_count++, type_of(TYPE_BOOLEAN)});
    s.slice = rows_for(d, s.columns);
    s.row = NEW_ARRAY(d->arena, Value, s.columns.count);
    s.carries = s.row + input->weighted.count;
    TRY(d->dry_run || read_slices(&s));
    for (Side side = OLD; side <= NEW; side++) TRY(change_add_side(d, node, side, computed_on_side(&s, side)));
    return node_settle(d, node); // before any reader sees the rows that cancel
}
