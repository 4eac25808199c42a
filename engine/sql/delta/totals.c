// COUNT, exact SUM and AVG, MIN and MAX from the changes alone.
//
// The executor totals a batch of changed rows by group and weight, and sorts the groups. Each group's kept totals are
// then read, changed and written once. They are its number of rows, and for each call a count and either a sum or some
// extremes. A group whose extremes run out is read again. DISTINCT also counts the rows of each value, in a map of its
// own. A key that has spellings is shown as its MIN in the group.
#include "sql/delta/extremes.h"
#include "sql/delta/node.h"
#include "sql/execute/cursor.h"
#include "sql/plan/identity.h"
#include "store/bucket_map.h"

bool aggregate_can_be_kept(const Expr *call) {
    if (is_extreme(call)) return true;
    if (call->details->distinct && same(call->function->names, "COUNT_IF")) return false;
    return is_count(call) || (word_in("SUM AVG", call->function->names) && call->type.kind == TYPE_NUMBER);
}

// An aggregate call, and its state in the group at hand.
typedef struct {
    Expr *call;
    enum { COUNTED, SUMMED, EXTREME } kind;
    int place;  // of its result in the node's row
    int column; // of its count in the batch. Its sum or its arguments follow.
    bool distinct;
    bool itemised; // the batch has a row for each value of its arguments

    int64_t count;
    Int128 sum;
    Extremes extremes;
    BucketMap seen; // by group and arguments
} Total;

typedef struct {
    Delta *delta;
    DeltaNode *node;
    LIST(Total) totals;
    BucketMap kept;
    Fields fields;
    Rows *out;
    Rows *emptied;        // the keys of the groups whose extremes have run out
    int64_t emptied_rows; // in those groups
    bool refilling;       // the batch is all those rows

    // Of the group at hand.
    Arena arena;
    Text identity;
    int64_t rows;
    Value *old, *new; // its row as the node gives it, with a weight
    bool existed;
    Value *state; // as it is kept
    Accumulator accumulator;
    Buffer key, bytes;
} Totals;

// The batch's columns after the keys.
enum { WEIGHT, ROWS };

static void totals_free(Totals *t) {
    bucket_map_close(&t->kept);
    FOR_EACH (total, t->totals) {
        bucket_map_close(&total->seen);
        extremes_free(&total->extremes);
    }
    buffer_free(&t->key);
    buffer_free(&t->bytes);
    arena_free(&t->arena);
}

static void add_total(Totals *t, Expr *call, int place) {
    Delta *d = t->delta;
    Total total = {call,
                   is_extreme(call) ? EXTREME
                   : is_count(call) ? COUNTED
                                    : SUMMED,
                   place,
                   .distinct = call->details->distinct && !is_extreme(call),
                   .extremes = {call->type, call->function->tag},
                   .seen = bucket_map_open(d->job->catalog.db, d->owner, t->node->part + 1 + place)};
    PUSH(d->arena, t->totals, total);
    PUSH(d->arena, t->fields, (Field){"", type_of(TYPE_NUMBER)});
    if (total.kind != COUNTED)
        PUSH(d->arena, t->fields, (Field){"", type_of(total.kind == SUMMED ? TYPE_NUMBER : TYPE_BINARY)});
}

static void totals_open(Totals *t, Delta *d, DeltaNode *node, Outputs outputs) {
    *t = (Totals){.delta = d,
                  .node = node,
                  .kept = bucket_map_open(d->job->catalog.db, d->owner, node->part),
                  .out = rows_for(d, outputs),
                  .emptied = rows_for(d, (Outputs){node->outputs.items, node->keys.count}),
                  .old = NEW_ARRAY(d->arena, Value, node->weighted.count),
                  .new = NEW_ARRAY(d->arena, Value, node->weighted.count)};
    PUSH(d->arena, t->fields, (Field){"", type_of(TYPE_NUMBER)});
    for (int i = node->keys.count, place = i; i < node->rel->outputs.count; i++) {
        const Output *output = &node->rel->outputs.items[i];
        if (delta_uses(d, output->id)) add_total(t, output->expr, place++);
    }
    for (int i = 0; i < node->keys.count; i++)
        if (type_has_spellings(node->keys.items[i]->type))
            add_total(t, expr_aggregate(d->binder, "MIN", node->keys.items[i]), i);
    t->state = NEW_ARRAY(d->arena, Value, t->fields.count);
}

// The column of a grouping that has the key or the aggregate, which is added if there is none.
static Expr *column_for(Delta *d, Rel *grouping, Expr *expr) {
    for (int i = 0; i < grouping->outputs.count; i++)
        if (expr_equal(grouping->outputs.items[i].expr, expr)) return rel_column(d->plan, grouping, i);
    return rel_add(d->plan, grouping, expr->type, expr);
}

static Exprs arguments_of(Totals *t, const Total *total) {
    Delta *d = t->delta;
    Exprs args = total->call->args;
    if (total->kind != EXTREME || !type_has_spellings(total->call->type)) return args;
    Expr *position = node_position(d, t->node->inputs.items[0]);
    return EXPRS(d->arena, args.items[0], CALL_OF(d->binder, "TIE BREAK", NOWHERE, args.items[0], position));
}

// The keys, the weight, the number of rows, and each total's columns. A group's rows that came are before those that
// went. Without `itemising`, only the extreme of those that came is found, which is far cheaper.
static Rel *batch_of(Totals *t, Rel *change, bool itemising) {
    Delta *d = t->delta;
    Rel *rel = rel_new(d->plan, REL_AGGREGATE, change);
    Exprs columns = {0}, order = {0};
    FOR_EACH (key, t->node->keys) PUSH(d->arena, columns, column_for(d, rel, *key));
    int weight = rel->outputs.count;
    PUSH(d->arena, columns, column_for(d, rel, weight_column(d)));
    FOR_EACH (total, t->totals) {
        Exprs args = arguments_of(t, total);
        total->itemised = total->distinct || (total->kind == EXTREME && (itemising || args.count > 1));
        for (int i = 0; total->itemised && i < args.count; i++) column_for(d, rel, args.items[i]);
    }
    rel->key_count = rel->outputs.count;
    for (int i = 0; i < rel->key_count; i++) PUSH(d->arena, order, rel_column(d->plan, rel, i));

    Expr *rows = column_for(d, rel, expr_aggregate(d->binder, "COUNT", expr_int(d->arena, 1)));
    PUSH(d->arena, columns, rows);
    FOR_EACH (total, t->totals) {
        Exprs args = arguments_of(t, total);
        total->column = columns.count;
        if (total->itemised) {
            PUSH(d->arena, columns, rows);
            FOR_EACH (argument, args) PUSH(d->arena, columns, column_for(d, rel, *argument));
        } else if (total->kind == COUNTED) {
            PUSH(d->arena, columns, column_for(d, rel, total->call));
        } else {
            Expr *summary = total->kind == SUMMED ? expr_aggregate(d->binder, "SUM", args.items[0]) : total->call;
            PUSH(d->arena, columns, column_for(d, rel, expr_aggregate(d->binder, "COUNT", args.items[0])));
            PUSH(d->arena, columns, column_for(d, rel, summary));
        }
    }
    Rel *sort = rel_sorted(d, rel, order);
    sort->order.items[weight].direction.descending = true;
    return rel_project(d->plan, sort, columns);
}

static bool load_group(Totals *t) {
    Text bytes = bucket_map_get(&t->kept, t->identity);
    if (bytes.size)
        row_decode(bytes, t->fields, t->state);
    else
        memset(t->state, 0, sizeof(Value) * (size_t)t->fields.count);
    const Value *field = t->state;
    t->rows = (int64_t)field++->n;
    FOR_EACH (total, t->totals) {
        total->count = (int64_t)field++->n;
        if (total->kind == SUMMED) total->sum = field++->n;
        if (total->kind != EXTREME) continue;
        Text list = field++->text;
        total->extremes.list.size = 0;
        if (t->refilling)
            total->count = 0;
        else
            buffer_add(&total->extremes.list, list.data, list.size);
    }
    return bytes.size;
}

static void store_group(Totals *t, bool exists) {
    Value *field = t->state;
    *field++ = value_int(t->rows);
    FOR_EACH (total, t->totals) {
        *field++ = value_int(total->count);
        if (total->kind == SUMMED) *field++ = value_int(total->sum);
        if (total->kind == EXTREME) *field++ = value_text(text_in(&total->extremes.list));
    }
    t->bytes.size = 0;
    if (exists) row_encode(&t->bytes, t->fields, t->state);
    bucket_map_put(&t->kept, t->identity, text_in(&t->bytes));
}

// Fills in all but the keys.
static bool compute_row(Totals *t, Value *row, Weight weight) {
    Job *job = t->delta->job;
    row[t->node->outputs.count - 1] = value_text(t->identity);
    row[t->node->outputs.count] = value_int(weight);
    FOR_EACH (total, t->totals) {
        Expr *call = total->call;
        if (total->kind == EXTREME) {
            row[total->place] = value_copy(&t->arena, call->type, extremes_first(&total->extremes));
            continue;
        }
        t->accumulator.count = total->count;
        t->accumulator.first.n = total->sum;
        Call finishing = {.job = job, .expr = call, .tag = call->function->tag, .result = &row[total->place]};
        TRY(call->function->finish(&finishing, &t->accumulator) || expr_blame(job, call));
    }
    return true;
}

static bool begin_group(Totals *t, Text identity, const Value *keys) {
    arena_reset(&t->arena);
    t->identity = text_copy(&t->arena, identity);
    for (int i = 0; i < t->node->keys.count; i++)
        t->old[i] = t->new[i] = value_copy(&t->arena, t->node->keys.items[i]->type, keys[i]);
    t->existed = load_group(t) && !t->refilling;
    return !t->existed || compute_row(t, t->old, WENT);
}

static bool is_unchanged(const Totals *t) {
    FOR_EACH (total, t->totals)
        if (!values_identical(total->call->type, &t->old[total->place], &t->new[total->place])) return false;
    return true;
}

// A query with no keys has its one row even when there is nothing to count.
static bool end_group(Totals *t) {
    Job *job = t->delta->job;
    bool exists = t->rows || !t->node->keys.count, emptied = false, negative = t->rows < 0;
    FOR_EACH (total, t->totals) {
        emptied |= total->kind == EXTREME && total->count && !total->extremes.list.size;
        negative |= total->count < 0;
    }
    if (negative) return fail_inconsistent(job, "a count would be negative");
    store_group(t, exists);
    if (emptied) {
        t->emptied_rows += t->rows;
        TRY(rows_add(t->emptied, t->new, job->error));
    }
    bool gives_row = exists && !emptied;
    TRY(!gives_row || compute_row(t, t->new, CAME));
    if (t->existed && gives_row && is_unchanged(t)) return true;
    return (!t->existed || rows_add(t->out, t->old, job->error)) &&
           (!gives_row || rows_add(t->out, t->new, job->error));
}

// A value counts when its first row comes, and no longer when its last goes. `*rows` becomes 1, -1 or 0 for that.
static bool count_distinct(Totals *t, Total *total, const Value *args, int64_t *rows) {
    Text value = identity_encode(&t->bytes, total->call->args, args);
    buffer_set(&t->key, t->identity);
    buffer_add(&t->key, value.data, value.size);
    int64_t before = bucket_map_get_int(&total->seen, text_in(&t->key)), after = before + *rows;
    if (after < 0) return fail_inconsistent(t->delta->job, "the count of a value would be negative");
    bucket_map_put_int(&total->seen, text_in(&t->key), after);
    *rows = (after > 0) - (before > 0);
    return true;
}

static bool add_to_total(Totals *t, Total *total, const Value *row, int weight) {
    const Value *values = &row[total->column + 1];
    int64_t rows = weight * (int64_t)row[total->column].n;
    for (int i = 0; total->itemised && i < total->call->args.count; i++)
        if (values[i].null) return true;
    if (total->distinct) TRY(count_distinct(t, total, values, &rows));
    if (!rows) return true;
    if (total->kind == SUMMED)
        TRY(decimal_add(total->sum, weight * values->n, &total->sum) ||
            number_overflow(&(Call){.job = t->delta->job, .expr = total->call}));
    if (total->kind == EXTREME) {
        Text tie_break = type_has_spellings(total->call->type) ? values[1].text : text_of("");
        Extreme change = {total->itemised ? rows : 1, values[0], tie_break};
        extremes_change(&total->extremes, change, total->count, change.rows != rows);
    }
    total->count += rows;
    return true;
}

static bool add_batch(Totals *t, Rel *batch) {
    Delta *d = t->delta;
    Value *row = NEW_ARRAY(d->arena, Value, batch->outputs.count), *after_keys = row + t->node->keys.count;
    bool begun = false;
    SCOPED_PLAN_CURSOR(cursor, d->plan, batch);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        Text identity = identity_encode(&t->key, t->node->keys, row);
        if (!begun || !text_equal(identity, t->identity))
            TRY((!begun || end_group(t)) && begin_group(t, identity, row));
        begun = true;
        int weight = (int)after_keys[WEIGHT].n;
        TRY(delta_spend(d, COST_OF_ROW + (int64_t)after_keys[ROWS].n * COST_OF_SCAN));
        if (!t->refilling) t->rows += weight * (int64_t)after_keys[ROWS].n;
        FOR_EACH (total, t->totals)
            if (!t->refilling || total->kind == EXTREME) TRY(add_to_total(t, total, row, weight));
    }
    return step == STEP_END && (!begun || end_group(t));
}

// Where no index can find a group again, it is worth knowing more than one extreme from the start.
static bool groups_can_be_found(Delta *d, const DeltaNode *node) {
    FOR_EACH (key, node->keys)
        if (!reaches_table(d, node->inputs.items[0], *key)) return false;
    return true;
}

Rows *totals_start(Delta *d, DeltaNode *node) {
    DeltaNode *input = node->inputs.items[0];
    Rel *rows = rel_weighed(d, input->outputs, rows_at(d, input, NEW, NULL), CAME);
    TRY(rows);
    CLEANUP(totals_free) Totals t;
    totals_open(&t, d, node, node->outputs);
    TRY(add_batch(&t, batch_of(&t, rows, !groups_can_be_found(d, node))));
    if (!node->keys.count && !t.out->count) TRY(begin_group(&t, text_of(""), NULL) && end_group(&t));
    return t.out;
}

static bool refill(Totals *t) {
    Delta *d = t->delta;
    DeltaNode *input = t->node->inputs.items[0];
    Rel *keys = rel_source(d->plan, (RowSource){.fields = t->emptied->fields, .rows = t->emptied});
    Probe probe = {keys, t->node->keys};
    for (int i = 0; i < probe.columns.count; i++) PUSH(d->arena, probe.values, rel_column(d->plan, keys, i));
    bool few = t->emptied_rows * COST_OF_SEEK < largest_table(d) * COST_OF_SCAN; // otherwise no index is worth making
    Rel *rows =
        rel_weighed(d, input->outputs, rel_matching(d, rows_at(d, input, NEW, few ? &probe : NULL), &probe), CAME);
    TRY(rows);
    int64_t expected = t->out->count + t->emptied->count;
    t->refilling = true;
    TRY(add_batch(t, batch_of(t, rows, true)));
    return t->out->count == expected || fail_inconsistent(d->job, "a group that has rows was not found");
}

bool totals_update(Delta *d, DeltaNode *node) {
    const NodeChange *change = &node->inputs.items[0]->change;
    CLEANUP(totals_free) Totals t;
    totals_open(&t, d, node, node->weighted);
    if (!d->dry_run) TRY(add_batch(&t, batch_of(&t, change->rel, !change->only_adds || !groups_can_be_found(d, node))));
    return (!t.emptied->count || refill(&t)) && change_take_rows(d, node, t.out);
}
