// An arrangement is a map from a row's keys and its identity (base/value/key.h) to the whole row.
//
// An arrangement for a LIMIT has every row up to a horizon, which is kept under the empty key, and none beyond it. If
// it has no horizon, it has all rows. Once too few are left before the horizon, the delta gives up.
#include "base/value/key.h"
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "store/bucket_map.h"

#include <errno.h>

enum { SPARE_ROWS = 10000 };

static Arrangement *add(Delta *d, DeltaNode *node) {
    Arrangement *arrangement = NEW(d->arena, Arrangement);
    arrangement->part = ++d->parts;
    if (!node->arrangements.count) PUSH(d->arena, d->arranged, node);
    PUSH(d->arena, node->arrangements, arrangement);
    return arrangement;
}

bool sort_keys_equal(SortKeys a, SortKeys b) {
    if (a.count != b.count) return false;
    for (int i = 0; i < a.count; i++) {
        Direction one = a.items[i].direction, other = b.items[i].direction;
        if (one.descending != other.descending || one.nulls_first != other.nulls_first) return false;
        if (!expr_equal(a.items[i].expr, b.items[i].expr)) return false;
    }
    return true;
}

Arrangement *arrangement_add_sorted(Delta *d, DeltaNode *node, SortKeys keys, int probed) {
    FOR_EACH (known, node->arrangements)
        if (!(*known)->first && (*known)->probed == probed && sort_keys_equal((*known)->keys, keys)) return *known;
    Arrangement *arrangement = add(d, node);
    arrangement->keys = keys;
    arrangement->probed = probed;
    return arrangement;
}

Arrangement *arrangement_add(Delta *d, DeltaNode *node, Exprs keys) {
    return arrangement_add_sorted(d, node, ascending(d, keys), keys.count);
}

Arrangement *arrangement_of_first(Delta *d, DeltaNode *node, const Rel *sort) {
    Arrangement *arrangement = add(d, node);
    FOR_EACH (key, sort->order) PUSH(d->arena, arrangement->keys, *key);
    arrangement->first = MAX(MIN(sort->limit, INT32_MAX) + MIN(sort->offset, INT32_MAX), 1);
    return arrangement;
}

int64_t arrangement_reach(const Arrangement *arrangement) {
    return 2 * arrangement->first + SPARE_ROWS;
}

static Expr *value_for(const Probe *probe, const Expr *key) {
    for (int i = 0; probe && i < probe->columns.count; i++)
        if (expr_equal(probe->columns.items[i], key)) return probe->values.items[i];
    return NULL;
}

const Arrangement *arrangement_for(const DeltaNode *node, const Probe *probe) {
    const Arrangement *best = NULL;
    bool whole = !probe || !probe->columns.count;
    FOR_EACH (arrangement, node->arrangements) {
        bool usable = !(*arrangement)->first;
        for (int i = 0; i < (*arrangement)->probed; i++)
            usable = usable && (whole || value_for(probe, (*arrangement)->keys.items[i].expr));
        if (usable && (!best || (*arrangement)->probed > best->probed)) best = *arrangement;
    }
    return best;
}

typedef struct {
    Delta *delta;
    BucketMap map;
    Rows *found;
    Value *row;
    Buffer from;
    Map gone; // identities of rows that do not count
} Reading;

static Reading reading_of(Delta *d, const DeltaNode *node, const Arrangement *arrangement) {
    return (Reading){d, bucket_map_open(d->job->catalog.db, d->owner, arrangement->part), rows_for(d, node->outputs),
                     NEW_ARRAY(d->arena, Value, node->weighted.count)};
}

static void reading_free(Reading *r) {
    bucket_map_close(&r->map);
    buffer_free(&r->from);
    map_free(&r->gone);
}

static Text identity_in(const Reading *r) {
    int last = r->found->fields.count - 1;
    return type_holds_text(r->found->fields.items[last].type) ? r->row[last].text : KEY_OF(r->row[last].n);
}

// Adds the rows whose keys start with anything from `from` to `last`, until there are `most`.
static bool read_range(Reading *r, Text from, Text last, int64_t most) {
    Job *job = r->delta->job;
    int64_t before = r->found->count;
    bucket_map_seek(&r->map, from.size ? from : (Text){"", 1});
    for (Member member; r->found->count != most && bucket_map_step(&r->map, &member);) {
        if (text_compare((Text){member.key.data, MIN(member.key.size, last.size)}, last) > 0) break;
        row_decode(member.value, r->found->fields, r->row);
        if (!r->gone.count || !map_get(&r->gone, identity_in(r)))
            TRY(rows_add(r->found, r->row, job->error) && (r->found->count % 1024 || job_check(job)));
    }
    return db_check(job->catalog.db, job->error) && delta_spend(r->delta, (1 + r->found->count - before) * COST_OF_ROW);
}

// For the new side: what has gone is passed over, and all that has come is added.
static bool start_side(Reading *r, DeltaNode *node, Side side) {
    TRY(side == OLD || node_settle(r->delta, node));
    if (side == OLD || !node->change.rows || node->change.only_adds) return true;
    SCOPED_CURSOR(cursor, node->change.rows);
    Step step;
    while ((step = row_cursor_next(&cursor, r->row, r->delta->job->error)) == STEP_ROW)
        if (r->row[node->outputs.count].n == WENT) map_add(&r->gone, identity_in(r));
    return step == STEP_END;
}

static Rel *finish_side(Reading *r, const DeltaNode *node, Side side) {
    Delta *d = r->delta;
    Rel *came = side == NEW ? rel_on_side(d, node->outputs, node->change.rel, NEW) : NULL;
    return rel_both(d, node->outputs, source_of_rows(d, node->outputs, r->found), came);
}

static bool read_keys(Reading *r, const Arrangement *arrangement, const Probe *probe) {
    Delta *d = r->delta;
    Exprs values = {0};
    for (int i = 0; probe && probe->columns.count && i < arrangement->probed; i++)
        PUSH(d->arena, values, value_for(probe, arrangement->keys.items[i].expr));
    if (!values.count) return read_range(r, text_of(""), text_of(""), -1);
    Value *row = NEW_ARRAY(d->arena, Value, values.count);
    Rel *keys = distinct_keys(d, probe->keys, values);
    for (int i = 0; i < values.count; i++) values.items[i] = rel_column(d->plan, keys, i);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_sorted(d, keys, values));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        r->from.size = 0;
        for (int i = 0; i < values.count; i++) {
            Direction direction = arrangement->keys.items[i].direction;
            key_encode_sorted(&r->from, values.items[i]->type, &row[i], direction.descending, direction.nulls_first);
        }
        TRY(read_range(r, text_in(&r->from), text_in(&r->from), -1));
    }
    return step == STEP_END;
}

Rel *arranged_rows(Delta *d, DeltaNode *node, const Arrangement *arrangement, Side side, const Probe *probe) {
    CLEANUP(reading_free) Reading r = reading_of(d, node, arrangement);
    TRY(start_side(&r, node, side) && (d->dry_run || read_keys(&r, arrangement, probe)));
    return finish_side(&r, node, side);
}

Rel *arranged_around(Delta *d, DeltaNode *node, const Arrangement *arrangement, const Value ends[2], bool between) {
    CLEANUP(reading_free) Reading r = reading_of(d, node, arrangement);
    TRY(start_side(&r, node, NEW));
    Type type = arrangement->keys.items[0].expr->type;
    int order = value_compare(type, &ends[0], &ends[1]);
    key_encode(&r.from, type, &ends[order > 0]);
    size_t split = r.from.size;
    key_encode(&r.from, type, &ends[order <= 0]);
    Text low = {r.from.data, split}, high = text_from(text_in(&r.from), split);
    if (order)
        TRY(between ? read_range(&r, low, high, -1) : read_range(&r, low, low, -1) && read_range(&r, high, high, -1));
    return finish_side(&r, node, NEW);
}

// Rows that have come beyond the horizon do no harm, since enough others are before them.
Rel *arranged_first(Delta *d, DeltaNode *node, const Arrangement *arrangement, Side side) {
    CLEANUP(reading_free) Reading r = reading_of(d, node, arrangement);
    TRY(start_side(&r, node, side) && (d->dry_run || read_range(&r, text_of(""), text_of(""), arrangement->first)));
    if (!d->dry_run && r.found->count < arrangement->first && bucket_map_get(&r.map, text_of("")).size)
        TRY(delta_give_up(d, "the rows kept for LIMIT ran out"));
    return finish_side(&r, node, side);
}

Rel *in_arranged_order(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rel *change) {
    SortKeys keys = {arrangement->keys.items, arrangement->keys.count, 0};
    PUSH(d->arena, keys, (SortKey){node_identity(d, node), {.nulls_first = true}});
    Rel *rel = project_outputs(d, change, node->weighted);
    Expr *key = rel_add(d->plan, rel, type_of(TYPE_BINARY), position_from(d, keys));
    return rel_sorted(d, rel, EXPRS(d->arena, key, weight_column(d)));
}

// The row with the number `horizon`, from 1, is made the horizon.
static bool write_rows(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rel *change, int64_t horizon) {
    CLEANUP(reading_free) Reading r = reading_of(d, node, arrangement);
    Text bound = text_copy(d->arena, bucket_map_get(&r.map, text_of("")));
    Value *row = NEW_ARRAY(d->arena, Value, node->weighted.count + 1);
    SCOPED_BUFFER(bytes);
    SCOPED_PLAN_CURSOR(cursor, d->plan, in_arranged_order(d, node, arrangement, change));
    Step step;
    for (int64_t number = 1; (step = cursor_next(cursor, row)) == STEP_ROW; number++) {
        Text key = row[node->weighted.count].text;
        bool came = row[node->outputs.count].n == CAME;
        if (bound.size && text_compare(key, bound) > 0) break;
        bytes.size = 0;
        if (came) row_encode(&bytes, r.found->fields, row);
        if (!bucket_map_put(&r.map, key, text_in(&bytes)) && !came)
            return fail_inconsistent(d->job, "a row that has gone was not among those kept");
        if (number == horizon) bucket_map_put(&r.map, text_of(""), key);
    }
    return step != STEP_FAILED;
}

bool arrangement_start(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rows *rows) {
    Rel *change = rel_weighed(d, node->outputs, source_of_rows(d, node->outputs, rows), CAME);
    return delta_spend(d, 2 * rows->count * COST_OF_ROW) &&
           write_rows(d, node, arrangement, change, arrangement->first ? arrangement_reach(arrangement) : 0);
}

bool arrangements_update(Delta *d) {
    FOR_EACH (node, d->arranged)
        FOR_EACH (arrangement, (*node)->arrangements)
            TRY(!(*node)->change.rel || write_rows(d, *node, *arrangement, (*node)->change.rel, 0));
    return true;
}
