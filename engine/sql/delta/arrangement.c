// A row's memo has its keys and its identity as the key (base/value/key.h), and the whole row as the value.
//
// An arrangement for a LIMIT has every row up to a horizon, which is kept under the empty key, and none beyond it. If
// it has no horizon, it has all rows. Once too few are left before the horizon, the delta is exhausted.
#include "base/value/key.h"
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "store/memo.h"

#include <errno.h>

enum { SPARE_ROWS = 10000, WORTH_SORTING = 256 };

static Arrangement *add(Delta *d, DeltaNode *node) {
    Arrangement *arrangement = NEW(d->arena, Arrangement);
    arrangement->part = ++d->parts;
    if (!node->arrangements.count) PUSH(d->arena, d->arranged, node);
    PUSH(d->arena, node->arrangements, arrangement);
    return arrangement;
}

Arrangement *arrangement_add(Delta *d, DeltaNode *node, Exprs keys) {
    FOR_EACH (known, node->arrangements) {
        bool equal = !(*known)->first && (*known)->keys.count == keys.count;
        for (int i = 0; equal && i < keys.count; i++) equal = expr_equal((*known)->keys.items[i].expr, keys.items[i]);
        if (equal) return *known;
    }
    Arrangement *arrangement = add(d, node);
    FOR_EACH (key, keys) PUSH(d->arena, arrangement->keys, (SortKey){*key, {.nulls_first = true}});
    return arrangement;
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
        FOR_EACH (key, (*arrangement)->keys) usable = usable && (whole || value_for(probe, key->expr));
        if (usable && (!best || (*arrangement)->keys.count > best->keys.count)) best = *arrangement;
    }
    return best;
}

typedef struct {
    Delta *delta;
    Memo memo;
    Rows *found;
    Value *row;
    int key_count;
    Buffer from, before;
    Map gone; // identities of rows that do not count
} Reading;

static Reading reading_of(Delta *d, const DeltaNode *node, const Arrangement *arrangement) {
    return (Reading){d, memo_open(d->job->catalog.db, d->owner, arrangement->part), rows_for(d, node->outputs),
                     NEW_ARRAY(d->arena, Value, node->outputs.count), arrangement->keys.count};
}

static void reading_free(Reading *r) {
    memo_close(&r->memo);
    buffer_free(&r->from);
    buffer_free(&r->before);
    map_free(&r->gone);
}

static Text identity_in(const Reading *r) {
    int last = r->found->fields.count - 1;
    return type_holds_text(r->found->fields.items[last].type) ? r->row[last].text : KEY_OF(r->row[last].n);
}

// Adds the rows whose keys start with anything from `from` to `last`, until there are `most`.
static bool read_range(Reading *r, Text from, Text last, int64_t most) {
    Job *job = r->delta->job;
    r->before.size = 0;
    buffer_add(&r->before, last.data, last.size);
    buffer_repeat(&r->before, (char)0xff,
                  (size_t)r->key_count + 1); // each key may be a NULL that sorts last; no identity is
    CLEANUP(memo_cursor_close)
    MemoCursor scan = memo_range(&r->memo, from.size ? from : (Text){"", 1}, text_in(&r->before), false);
    Text bytes;
    while (r->found->count != most && memo_cursor_next(&scan, &bytes)) {
        row_decode(bytes, r->found->fields, r->row);
        if (!r->gone.count || !map_get(&r->gone, identity_in(r)))
            TRY(rows_add(r->found, r->row, job->error) && (r->found->count % 1024 || job_check(job)));
    }
    return db_check(job->catalog.db, job->error);
}

// For the new side: what has gone is passed over, and all that has come is added.
static bool start_side(Reading *r, DeltaNode *node, Side side) {
    TRY(side == OLD || node_settle(r->delta, node));
    if (side == OLD || !node->difference.rows[OLD]) return true;
    SCOPED_CURSOR(cursor, node->difference.rows[OLD]);
    Step step;
    while ((step = row_cursor_next(&cursor, r->row, r->delta->job->error)) == STEP_ROW)
        map_add(&r->gone, identity_in(r));
    return step == STEP_END;
}

static Rel *finish_side(Reading *r, const DeltaNode *node, Side side) {
    const Rows *came = side == NEW ? node->difference.rows[NEW] : NULL;
    TRY(!came || rows_append(r->found, came, r->delta->job->error));
    return source_of_rows(r->delta, node, r->found);
}

static bool read_keys(Reading *r, const Arrangement *arrangement, const Probe *probe) {
    Delta *d = r->delta;
    Exprs values = {0};
    if (probe && probe->columns.count)
        FOR_EACH (key, arrangement->keys) PUSH(d->arena, values, value_for(probe, key->expr));
    if (!values.count) return read_range(r, text_of(""), text_of(""), -1);
    Value *row = NEW_ARRAY(d->arena, Value, values.count);
    SCOPED_PLAN_CURSOR(cursor, d->plan, distinct_keys(d, probe->keys, values));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        r->from.size = 0;
        for (int i = 0; i < values.count; i++) key_encode(&r->from, values.items[i]->type, &row[i]);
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
    d->exhausted = !d->dry_run && r.found->count < arrangement->first && memo_read(&r.memo, text_of(""), &r.from);
    return d->exhausted ? FAIL_NULL(d->job->error, ESTALE, NOWHERE, "too few of the first rows are kept")
                        : finish_side(&r, node, side);
}

// Adds an entry for each row: its key, its side, and on the new side its value.
static bool add_entries(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rows *rows, Side side,
                        Rows *entries) {
    Rel *rel = project_outputs(d, source_of_rows(d, node, rows), node->outputs);
    FOR_EACH (key, arrangement->keys) rel_add(d->plan, rel, key->expr->type, key->expr);
    int count = node->outputs.count;
    Value *row = NEW_ARRAY(d->arena, Value, rel->outputs.count);
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(value);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        key.size = value.size = 0;
        for (int i = 0; i < arrangement->keys.count; i++) {
            const SortKey *by = &arrangement->keys.items[i];
            key_encode_sorted(&key, by->expr->type, &row[count + i], by->direction.descending,
                              by->direction.nulls_first);
        }
        key_encode(&key, node->outputs.items[count - 1].type, &row[count - 1]);
        if (side == NEW) row_encode(&value, rows->fields, row);
        TRY(rows_add(entries, (Value[]){value_text(text_in(&key)), value_int(side), value_text(text_in(&value))},
                     d->job->error));
    }
    return step == STEP_END;
}

// With `cut`, the last of the rows is the horizon.
static bool write_rows(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rows *const sides[2],
                       bool cut) {
    enum { KEY, SIDE, VALUE, COLUMNS };
    Field fields[] = {{"", type_of(TYPE_BINARY)}, {"", type_of(TYPE_BOOLEAN)}, {"", type_of(TYPE_BINARY)}};
    SCOPED_ROWS(entries, job_rows(d->job, (Fields){fields, COLUMNS}));
    for (Side side = OLD; side <= NEW; side++)
        TRY(!sides[side] || add_entries(d, node, arrangement, sides[side], side, entries));
    Rel *rel =
        rel_passing(d->plan, REL_SORT, rel_source(d->plan, (RowSource){.fields = entries->fields, .rows = entries}));
    for (int i = KEY; i <= SIDE && entries->count >= WORTH_SORTING; i++)
        PUSH(d->arena, rel->order, (SortKey){rel_column(d->plan, rel, i)});

    CLEANUP(memo_close) Memo memo = memo_open(d->job->catalog.db, d->owner, arrangement->part);
    SCOPED_BUFFER(horizon);
    bool bounded = memo_read(&memo, text_of(""), &horizon);
    Value entry[COLUMNS];
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    for (int64_t done = 1; (step = cursor_next(cursor, entry)) == STEP_ROW; done++) {
        if (bounded && text_compare(entry[KEY].text, text_in(&horizon)) > 0) continue;
        if (entry[SIDE].n == NEW)
            memo_put(&memo, entry[KEY].text, entry[VALUE].text);
        else if (!memo_remove(&memo, entry[KEY].text))
            return fail_inconsistent(d->job, "a row that has gone was not among those kept");
        if (cut && done == entries->count) memo_put(&memo, text_of(""), entry[KEY].text);
    }
    return step == STEP_END;
}

bool arrangement_start(Delta *d, const DeltaNode *node, const Arrangement *arrangement, Rows *rows) {
    return write_rows(d, node, arrangement, (Rows *[2]){NULL, rows},
                      arrangement->first && rows->count == arrangement_reach(arrangement));
}

bool arrangements_update(Delta *d) {
    FOR_EACH (node, d->arranged) TRY(node_settle(d, *node));
    FOR_EACH (node, d->arranged) {
        Rows **sides = (*node)->difference.rows;
        if (sides[OLD] || sides[NEW])
            FOR_EACH (arrangement, (*node)->arrangements) TRY(write_rows(d, *node, *arrangement, sides, false));
    }
    return true;
}
