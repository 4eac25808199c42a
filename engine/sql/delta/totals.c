// COUNT, exact SUM and AVG from the changes alone. Each group's totals are kept as a memo: its number of rows, then
// a count and a sum for each aggregate.
#include "sql/cursor.h"
#include "sql/delta/shape.h"
#include "store/cell.h"
#include "store/memo.h"

static bool is_count(const Expr *call) {
    return word_in("COUNT COUNT_IF", call->function->names);
}

bool aggregate_is_additive(const Expr *call) {
    return !call->details->distinct &&
           (is_count(call) || (word_in("SUM AVG", call->function->names) && call->type.kind == TYPE_NUMBER));
}

typedef struct {
    Text identity;
    Value *keys;
    Value *sides[2]; // the totals of the rows that went, and of those that came
} Group;

typedef struct {
    Delta *delta;
    const Shape *shape;
    Exprs calls;
    bool *sums; // by call: it is no mere count
    Fields fields; // of the totals
    Memo memo;
    Arena arena;
    Map touched;
    LIST(Group *) groups;
    Buffer bytes;
    Batch entries; // memos that wait to be put
    Value *row;    // as the shape gives it
} Totals;

static void totals_free(Totals *t) {
    memo_close(&t->memo);
    map_free(&t->touched);
    arena_free(&t->arena);
    buffer_free(&t->bytes);
    batch_free(&t->entries);
}

static Totals totals_of(Delta *d, const Shape *shape) {
    Totals t = {.delta = d,
                .shape = shape,
                .memo = memo_open(d->job->catalog.db, d->keeper, shape->part),
                .entries = memo_batch(2),
                .row = NEW_ARRAY(d->arena, Value, shape->outputs.count)};
    for (int i = shape->keys.count; i < shape->rel->outputs.count; i++)
        if (delta_uses(d, shape->rel->outputs.items[i].id)) PUSH(d->arena, t.calls, shape->rel->outputs.items[i].expr);
    t.sums = NEW_ARRAY(d->arena, bool, t.calls.count);
    for (int i = 0; i < t.calls.count; i++) t.sums[i] = !is_count(t.calls.items[i]);
    while (t.fields.count <= 2 * t.calls.count) PUSH(d->arena, t.fields, (Field){"", type_of(TYPE_NUMBER)});
    return t;
}

// A query with no keys has its one row even when there is nothing to count.
static bool exists(const Totals *t, const Value *totals) {
    return totals[0].n || !t->shape->keys.count;
}

static bool add_result(Totals *t, const Group *group, const Value *totals, Rows *out) {
    Job *job = t->delta->job;
    int keys = t->shape->keys.count;
    if (!exists(t, totals)) return true;
    for (int i = 0; i < keys; i++) t->row[i] = group->keys[i];
    t->row[t->shape->outputs.count - 1] = value_text(group->identity);
    for (int i = 0; i < t->calls.count; i++) {
        Expr *call = t->calls.items[i];
        Accumulator state = {.count = (int64_t)totals[1 + 2 * i].n, .first = totals[2 + 2 * i]};
        Call finishing = {.job = job, .expr = call, .tag = call->function->tag, .result = &t->row[keys + i]};
        TRY(call->function->finish(&finishing, &state) || error_locate(job->error, call->at));
    }
    return rows_add(out, t->row, job->error);
}

static bool keep_group(Totals *t, const Group *group, const Value *totals, Rows *out) {
    if (!exists(t, totals)) return memo_remove(&t->memo, group->identity), true;
    t->bytes.size = 0;
    row_encode(&t->bytes, t->fields, totals);
    Value *entry = batch_next(&t->entries);
    entry[0] = value_text(group->identity);
    entry[1] = value_text(text_in(&t->bytes));
    if (batch_keep(&t->entries)) memo_put_all(&t->memo, &t->entries);
    return add_result(t, group, totals, out);
}

// The keys, the identity, and the totals.
static Rel *first_totals(Totals *t, Rel *input) {
    Delta *d = t->delta;
    Binder *b = d->binder;
    Rel *rel = rel_new(d->plan, REL_AGGREGATE, input);
    FOR_EACH (key, t->shape->keys) rel_add(d->plan, rel, (*key)->type, *key);
    rel->key_count = rel->outputs.count;
    Exprs rest = EXPRS(d->arena, t->shape->identity, expr_aggregate(b, "COUNT", expr_int(d->arena, 1)));
    FOR_EACH (call, t->calls) {
        bool counts = is_count(*call);
        PUSH(d->arena, rest, counts ? *call : expr_aggregate(b, "COUNT", (*call)->args.items[0]));
        PUSH(d->arena, rest, counts ? expr_int(d->arena, 0) : expr_aggregate(b, "SUM", (*call)->args.items[0]));
    }
    FOR_EACH (expr, rest) rel_add(d->plan, rel, (*expr)->type, *expr);
    return rel;
}

Rows *totals_start(Delta *d, Shape *shape, Rel *input) {
    CLEANUP(totals_free) Totals t = totals_of(d, shape);
    Rel *rel = first_totals(&t, input);
    Rows *out = rows_for(d, shape->outputs);
    int keys = shape->keys.count;
    Value *row = NEW_ARRAY(d->arena, Value, rel->outputs.count), *totals = row + keys + 1;
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        for (int i = 0; i < t.fields.count; i++) totals[i].null = false; // the sum of nothing
        TRY(keep_group(&t, &(Group){row[keys].text, row}, totals, out));
    }
    memo_put_all(&t.memo, &t.entries);
    return step == STEP_END ? out : NULL;
}

// `row` starts with the keys and the identity.
static Group *find_group(Totals *t, const Value *row) {
    Exprs keys = t->shape->keys;
    Group **slot = (Group **)map_slot(&t->touched, row[keys.count].text);
    if (*slot) return *slot;
    Group *group = *slot = NEW(&t->arena, Group);
    *group = (Group){text_copy(&t->arena, row[keys.count].text),
                     NEW_ARRAY(&t->arena, Value, keys.count),
                     {NEW_ARRAY(&t->arena, Value, t->fields.count), NEW_ARRAY(&t->arena, Value, t->fields.count)}};
    for (int i = 0; i < keys.count; i++) group->keys[i] = value_copy(&t->arena, keys.items[i]->type, row[i]);
    PUSH(&t->arena, t->groups, group);
    return group;
}

static bool add_to_sum(Totals *t, int call, Value *sum, Int128 n) {
    return decimal_add(sum->n, n, &sum->n) ||
           number_overflow(&(Call){.job = t->delta->job, .expr = t->calls.items[call]});
}

static bool count_in(Totals *t, Value *totals, const Value *args) {
    totals[0].n++;
    for (int i = 0; i < t->calls.count; args += t->calls.items[i++]->args.count) {
        const Expr *call = t->calls.items[i];
        bool sums = t->sums[i], counted = sums || !call->function->tag || args[0].n;
        for (int j = 0; j < call->args.count; j++) counted &= !args[j].null;
        totals[1 + 2 * i].n += counted;
        if (counted && sums) TRY(add_to_sum(t, i, &totals[2 + 2 * i], args[0].n));
    }
    return true;
}

static bool count_side(Totals *t, Rel *input, Side side) {
    Delta *d = t->delta;
    Exprs exprs = exprs_of(d->arena, t->shape->keys.items, t->shape->keys.count);
    PUSH(d->arena, exprs, t->shape->identity);
    FOR_EACH (call, t->calls)
        FOR_EACH (argument, (*call)->args) PUSH(d->arena, exprs, *argument);
    Value *row = NEW_ARRAY(d->arena, Value, exprs.count);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_project(d->plan, input, exprs));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW)
        TRY(count_in(t, find_group(t, row)->sides[side], row + t->shape->keys.count + 1));
    return step == STEP_END;
}

static bool change_group(Totals *t, const Group *group, Value *totals, Rows *out) {
    for (Side side = OLD; side <= NEW; side++) {
        int sign = side == NEW ? 1 : -1;
        const Value *change = group->sides[side];
        totals[0].n += sign * change[0].n;
        for (int i = 0; i < t->calls.count; i++) {
            totals[1 + 2 * i].n += sign * change[1 + 2 * i].n;
            TRY(add_to_sum(t, i, &totals[2 + 2 * i], sign * change[2 + 2 * i].n));
        }
    }
    return keep_group(t, group, totals, out);
}

// `keys` has the identities of `groups`.
static bool change_groups(Totals *t, Group *const *groups, const Batch *keys, Rows *out[2]) {
    SCOPED_ARENA(arena);
    ptrdiff_t width = t->fields.count;
    Value *totals = NEW_ARRAY(&arena, Value, keys->count * width), kept;
    CLEANUP(db_query_close) DbQuery found = memo_get_all(&t->memo, keys);
    while (db_next(&found)) {
        int64_t index = db_int(&found, 1);
        cell_read(sqlite3_column_value(found.statement, 0), type_of(TYPE_BINARY), &kept);
        row_decode(kept.text, t->fields, totals + index * width);
        TRY(add_result(t, groups[index], totals + index * width, out[OLD]));
    }
    for (int i = 0; i < keys->count; i++) TRY(change_group(t, groups[i], totals + i * width, out[NEW]));
    return true;
}

static int compare_groups(const void *a, const void *b) {
    return text_compare((*(Group *const *)a)->identity, (*(Group *const *)b)->identity);
}

bool totals_update(Delta *d, Shape *shape, Rel *const inputs[2], Rows *out[2]) {
    if (d->rehearsing) return true;
    CLEANUP(totals_free) Totals t = totals_of(d, shape);
    for (Side side = OLD; side <= NEW; side++) TRY(!inputs[side] || count_side(&t, inputs[side], side));
    if (t.groups.count) qsort(t.groups.items, (size_t)t.groups.count, sizeof(Group *), compare_groups);
    CLEANUP(batch_free) Batch keys = memo_batch(1);
    for (int i = 0; i < t.groups.count; i++) {
        *batch_next(&keys) = value_text(t.groups.items[i]->identity);
        if (!batch_keep(&keys) && i + 1 < t.groups.count) continue;
        TRY(change_groups(&t, t.groups.items + i + 1 - keys.count, &keys, out));
        batch_clear(&keys);
    }
    memo_put_all(&t.memo, &t.entries);
    return true;
}
