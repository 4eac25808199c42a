// The aggregates and window functions that SQLite calls back for.
#include "sql/sqlite/bridge.h"
#include "sql/sqlite/frame.h"
#include "store/cell.h"

#include <stdlib.h>

enum { GROUP_LIMIT = 1 << 30 };

typedef enum {
    FED,      // each row goes straight to the function's state
    SLIDING,  // rows leave too, and the function can merge summaries
    REPLAYED, // the rows are kept, and fed anew for each result: sorted, made distinct, or without those that left
} Method;

// One group or frame.
typedef struct {
    Site *site;
    Method method;
    Accumulator state;
    Frame frame;
    Arena arena;
    LIST(Value *) rows;
    int first;
    bool stale, settled;
    Value result;
    Arena result_arena;
} Group;

static void accumulator_clear(Accumulator *state) {
    buffer_free(&state->buffer);
    buffer_free(&state->other);
    arena_free(&state->arena);
    *state = (Accumulator){0};
}

static Call call_of(Site *site, Value *row) {
    Expr *expr = site->expr;
    return (Call){.job = site->job,
                  .arena = &site->scratch,
                  .expr = expr,
                  .args = row,
                  .count = expr->details->own,
                  .tag = expr->function->tag};
}

static bool feed(Site *site, Accumulator *state, Value *row) {
    const Function *function = site->expr->function;
    Call call = call_of(site, row);
    for (int i = 0; i < call.count && !(function->flags & TAKES_NULL); i++)
        if (row[i].null) return true;
    return function->step(&call, state);
}

static Method method_for(const Expr *call, bool distinct) {
    const CallDetails *details = call->details;
    if ((details->distinct && !distinct) || details->within) return REPLAYED;
    return details->start == BOUND_START || call->function->retract ? FED : call->function->merge ? SLIDING : REPLAYED;
}

// SQLite aligns its memory to 8 bytes, and a Value needs 16.
static Group *group_of(sqlite3_context *context, bool create) {
    Group **slot = sqlite3_aggregate_context(context, create ? (int)sizeof(Group *) : 0);
    if (slot && !*slot && create) *slot = memory_alloc(sizeof(Group));
    return slot ? *slot : NULL;
}

static bool slide_in(Group *group) {
    Site *site = group->site;
    CLEANUP(accumulator_clear) Accumulator one = {0};
    Call call = call_of(site, NULL);
    TRY(feed(site, &one, site->slots));
    if (one.buffer.data) one.first.text = text_copy(&group->arena, one.first.text);
    if (one.other.data) one.second.text = text_copy(&group->arena, one.second.text);
    return frame_push(&group->frame, &call, &one.summary);
}

static bool add_row(Group *group) {
    Site *site = group->site;
    group->settled = false;
    if (group->method == REPLAYED) {
        Value *row = NEW_ARRAY(&group->arena, Value, site->leaves.count);
        for (int i = 0; i < site->leaves.count; i++)
            row[i] = value_copy(&group->arena, site->leaves.items[i]->type, site->slots[i]);
        PUSH(&group->arena, group->rows, row);
        group->stale = true;
    } else {
        TRY(group->method == FED ? feed(site, &group->state, site->slots) : slide_in(group));
    }
    return arena_size(&group->arena) + arena_size(&group->state.arena) + group->frame.capacity * sizeof(Summary) <=
               GROUP_LIMIT ||
           FAIL(site->job->error, EFBIG, "%s would keep more of one group than the limit of %d MiB",
                function_name(&site->scratch, site->expr->function), GROUP_LIMIT >> 20);
}

static void end_step(sqlite3_context *context, Site *site, bool ok) {
    if (!ok) error_locate(site->job->error, site->expr->at), site_finish_call(context, site, false, NULL);
    if (site->scratch.used) arena_reset(&site->scratch);
}

// `distinct` says that SQLite has dropped the repeats.
static void step(sqlite3_context *context, Site *site, bool distinct) {
    Group *group = group_of(context, true);
    if (!group) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (!group->site) group->site = site, group->method = method_for(site->expr, distinct);
    end_step(context, site, add_row(group));
}

// aggregate(site, leaves…)
static void aggregate_step(sqlite3_context *context, int count, sqlite3_value **cells) {
    Site *site = site_of(cells[0]);
    site_read_slots(site, 0, count - 1, cells + 1);
    step(context, site, false);
}

// pack(site, loads…) makes one value of a site and its leaves, for aggregate_packed(). It is needed where the leaves
// are too many for a call, and for SQLite's DISTINCT, which spills to disk but takes one argument.
static void pack_function(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Site *site = site_of(cells[0]);
    SCOPED_BUFFER(bytes);
    for (int i = 0; i < site->leaves.count; i++)
        if (site->fields.items[i].type.kind == TYPE_FLOAT && site->expr->details->distinct)
            site->slots[i].real += 0.0; // -0 is 0
    buffer_add(&bytes, &site, sizeof(Site *));
    row_encode(&bytes, site->fields, site->slots);
    sqlite3_result_blob64(context, bytes.data, bytes.size, SQLITE_TRANSIENT);
}

static Site *unpack(sqlite3_value *cell) {
    Site *site;
    Text bytes = {sqlite3_value_blob(cell), (size_t)sqlite3_value_bytes(cell)};
    memcpy(&site, bytes.data, sizeof(Site *));
    row_decode(text_from(bytes, sizeof(Site *)), site->fields, site->slots);
    return site;
}

static void packed_step(sqlite3_context *context, int count, sqlite3_value **cells) {
    (void)count;
    Site *site = unpack(cells[0]);
    step(context, site, site->deduplicated);
}

static void aggregate_inverse(sqlite3_context *context, int count, sqlite3_value **cells) {
    Group *group = group_of(context, false);
    if (!group) return;
    Site *site = group->site;
    Call call = call_of(site, site->slots);
    group->settled = false;
    if (group->method == SLIDING) {
        end_step(context, site, frame_pop(&group->frame, &call));
    } else if (group->method == FED) {
        site_read_slots(site, 0, count - 1, cells + 1);
        site->expr->function->retract(&call, &group->state);
    } else {
        group->first++;
        group->stale = true;
    }
}

static int compare_rows(const void *one, const void *other, void *context) {
    const Expr *call = context;
    for (int i = 0; i < call->details->within; i++) {
        int column = call->details->own + i;
        const Value *a = &(*(Value *const *)one)[column], *b = &(*(Value *const *)other)[column];
        Direction direction = call->details->directions.items[i];
        if (a->null != b->null) return a->null == direction.nulls_first ? -1 : 1;
        int order = a->null ? 0 : value_compare(call->args.items[column]->type, a, b);
        if (order) return direction.descending ? -order : order;
    }
    return 0;
}

static bool replay(Group *group) {
    Site *site = group->site;
    const CallDetails *details = site->expr->details;
    SCOPED_ARENA(arena);
    SCOPED_MAP(seen);
    SCOPED_BUFFER(key);
    size_t count = (size_t)(group->rows.count - group->first);
    Value **rows = group->rows.items + group->first;
    if (details->within) {
        rows = memcpy(NEW_ARRAY(&arena, Value *, count), rows, count * sizeof(Value *));
        qsort_r(rows, count, sizeof(Value *), compare_rows, site->expr);
    }
    accumulator_clear(&group->state);
    for (size_t row = 0; row < count; row++) {
        key.size = 0;
        for (int i = 0; i < details->own && details->distinct; i++)
            value_key(&key, site->leaves.items[i]->type, &rows[row][i]);
        if (!details->distinct || map_add(&seen, text_in(&key))) TRY(feed(site, &group->state, rows[row]));
    }
    group->stale = false;
    return true;
}

static bool settle(Group *group) {
    Site *site = group->site;
    Call call = call_of(site, NULL);
    arena_reset(&group->result_arena);
    call.arena = &group->result_arena;
    call.result = &group->result;
    // A result that goes over all of a frame's rows may take long, and SQLite asks whether to stop only now and then.
    TRY(site->expr->function->merge || waiter_check(site->job->waiter, site->job->error));
    TRY(group->method == SLIDING ? frame_summary(&group->frame, &call, &group->state.summary)
                                 : !group->stale || replay(group));
    return site->expr->function->finish(&call, &group->state);
}

// A group with no rows gives NULL here; the emitter supplies what the function gives for none.
static void aggregate_value(sqlite3_context *context) {
    Group *group = group_of(context, false);
    if (!group) return;
    Site *site = group->site;
    bool ok =
        !site->db->failure.code && (group->settled || settle(group) || error_locate(site->job->error, site->expr->at));
    group->settled = ok;
    site_finish_call(context, site, ok, &group->result);
}

static void aggregate_final(sqlite3_context *context) {
    aggregate_value(context);
    Group *group = group_of(context, false);
    if (!group) return;
    accumulator_clear(&group->state);
    frame_free(&group->frame);
    arena_free(&group->arena);
    arena_free(&group->result_arena);
    free(group);
}

void bridge_register_aggregates(sqlite3 *handle) {
    sqlite3_create_function(handle, "pack", -1, SQLITE_UTF8, NULL, pack_function, NULL, NULL);
    sqlite3_create_window_function(handle, "aggregate", -1, SQLITE_UTF8, NULL, aggregate_step, aggregate_final,
                                   aggregate_value, aggregate_inverse, NULL);
    sqlite3_create_window_function(handle, "aggregate_packed", 1, SQLITE_UTF8, NULL, packed_step, aggregate_final,
                                   aggregate_value, aggregate_inverse, NULL);
}
