// COUNT, exact SUM and AVG from the changes alone. Each group's totals are kept as a memo: its number of rows, then
// a count and a sum for each aggregate.
#include "sql/cursor.h"
#include "sql/delta/shape.h"
#include "store/memo.h"

static bool is_count(const Expr *call) {
    return word_in("COUNT COUNT_IF", call->function->names);
}

bool aggregate_is_additive(const Expr *call) {
    return !call->details->distinct &&
           (is_count(call) || (word_in("SUM AVG", call->function->names) && call->type.kind == TYPE_NUMBER));
}

typedef struct {
    Value *row; // as the shape gives it
    Value *totals;
} Group;

typedef struct {
    Delta *delta;
    const Shape *shape;
    Exprs calls;
    Fields fields; // of the totals
    Memo memo;
    Arena arena;
    Map touched;
    LIST(Group *) groups;
    Buffer bytes;
} Totals;

static void totals_free(Totals *t) {
    memo_close(&t->memo);
    map_free(&t->touched);
    arena_free(&t->arena);
    buffer_free(&t->bytes);
}

static Totals totals_of(Delta *d, const Shape *shape) {
    Totals t = {.delta = d, .shape = shape, .memo = memo_open(d->job->catalog.db, d->keeper, shape->part)};
    for (int i = shape->keys.count; i < shape->rel->outputs.count; i++)
        if (delta_uses(d, shape->rel->outputs.items[i].id)) PUSH(d->arena, t.calls, shape->rel->outputs.items[i].expr);
    while (t.fields.count <= 2 * t.calls.count) PUSH(d->arena, t.fields, (Field){"", type_of(TYPE_NUMBER)});
    return t;
}

static bool add_result(Totals *t, const Group *group, Rows *out) {
    Job *job = t->delta->job;
    int keys = t->shape->keys.count;
    if (keys && !group->totals[0].n) return true;
    for (int i = 0; i < t->calls.count; i++) {
        Expr *call = t->calls.items[i];
        Accumulator state = {.count = (int64_t)group->totals[1 + 2 * i].n, .first = group->totals[2 + 2 * i]};
        Call finishing = {.job = job, .expr = call, .tag = call->function->tag, .result = &group->row[keys + i]};
        TRY(call->function->finish(&finishing, &state) || error_locate(job->error, call->at));
    }
    return rows_add(out, group->row, job->error);
}

static bool keep_group(Totals *t, const Group *group, Rows *out) {
    Text identity = group->row[t->shape->outputs.count - 1].text;
    t->bytes.size = 0;
    row_encode(&t->bytes, t->fields, group->totals);
    if (group->totals[0].n || !t->shape->keys.count)
        memo_put(&t->memo, identity, text_in(&t->bytes));
    else
        memo_remove(&t->memo, identity);
    return add_result(t, group, out);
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
    Value *row = NEW_ARRAY(d->arena, Value, rel->outputs.count);
    Group group = {NEW_ARRAY(d->arena, Value, shape->outputs.count), row + keys + 1};
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel);
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        memcpy(group.row, row, sizeof(Value) * (size_t)keys);
        group.row[shape->outputs.count - 1] = row[keys];
        for (int i = 0; i < t.fields.count; i++) group.totals[i].null = false; // the sum of nothing
        TRY(keep_group(&t, &group, out));
    }
    return step == STEP_END ? out : NULL;
}

// `row` starts with the keys and the identity.
static Group *find_group(Totals *t, const Value *row, Rows *old) {
    const Shape *shape = t->shape;
    Text identity = row[shape->keys.count].text, kept;
    Group **slot = (Group **)map_slot(&t->touched, identity);
    if (*slot) return *slot;
    Group *group = *slot = NEW(&t->arena, Group);
    *group = (Group){NEW_ARRAY(&t->arena, Value, shape->outputs.count), NEW_ARRAY(&t->arena, Value, t->fields.count)};
    PUSH(&t->arena, t->groups, group);
    for (int i = 0; i < shape->keys.count; i++)
        group->row[i] = value_copy(&t->arena, shape->keys.items[i]->type, row[i]);
    group->row[shape->outputs.count - 1] = value_text(text_copy(&t->arena, identity));
    if (!memo_get(&t->memo, identity, &t->arena, &kept)) return group;
    row_decode(kept, t->fields, group->totals);
    return add_result(t, group, old) ? group : NULL;
}

static bool count_in(Totals *t, Group *group, const Value *args, int sign) {
    Value *totals = group->totals;
    totals++->n += sign;
    for (Expr **call = t->calls.items; call < t->calls.items + t->calls.count;
         args += (*call++)->args.count, totals += 2) {
        bool sums = !is_count(*call), counted = sums || !(*call)->function->tag || args[0].n;
        for (int i = 0; i < (*call)->args.count; i++) counted &= !args[i].null;
        if (counted) totals[0].n += sign;
        if (counted && sums && !decimal_add(totals[1].n, sign * args[0].n, &totals[1].n))
            return number_overflow(&(Call){.job = t->delta->job, .expr = *call});
    }
    return true;
}

static bool count_side(Totals *t, Rel *input, int sign, Rows *old) {
    Delta *d = t->delta;
    Exprs exprs = exprs_of(d->arena, t->shape->keys.items, t->shape->keys.count);
    PUSH(d->arena, exprs, t->shape->identity);
    FOR_EACH (call, t->calls)
        FOR_EACH (argument, (*call)->args) PUSH(d->arena, exprs, *argument);
    Value *row = NEW_ARRAY(d->arena, Value, exprs.count);
    SCOPED_PLAN_CURSOR(cursor, d->plan, rel_project(d->plan, input, exprs));
    Step step;
    while ((step = cursor_next(cursor, row)) == STEP_ROW) {
        Group *group = find_group(t, row, old);
        TRY(group && count_in(t, group, row + t->shape->keys.count + 1, sign));
    }
    return step == STEP_END;
}

bool totals_update(Delta *d, Shape *shape, Rel *const inputs[2], Rows *out[2]) {
    CLEANUP(totals_free) Totals t = totals_of(d, shape);
    for (Side side = OLD; side <= NEW; side++)
        TRY(!inputs[side] || d->rehearsing || count_side(&t, inputs[side], side == NEW ? 1 : -1, out[OLD]));
    FOR_EACH (group, t.groups) TRY(keep_group(&t, *group, out[NEW]));
    return true;
}
