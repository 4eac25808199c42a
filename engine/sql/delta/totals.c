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
    Delta *delta;
    const Shape *shape;
    Exprs calls;
    Fields fields;  // of the totals
    Outputs inputs; // of a partial result: the keys, the totals, the identity
    Memo memo;
    Arena scratch;
    Text identity;
    Value *row, *totals;
    Buffer bytes;
} Totals;

// A side's rows are grouped by SQLite first, so that each group has at most one partial result.
static Rel *partial_results(Totals *t, Rel *input) {
    Delta *d = t->delta;
    Binder *b = d->binder;
    Rel *rel = rel_new(d->plan, REL_AGGREGATE, input);
    FOR_EACH (key, t->shape->keys) rel_add(d->plan, rel, (*key)->type, *key);
    rel->key_count = rel->outputs.count;
    Exprs totals = EXPRS(d->arena, expr_aggregate(b, "COUNT", expr_int(d->arena, 1)));
    FOR_EACH (call, t->calls) {
        bool counts = is_count(*call);
        PUSH(d->arena, totals, counts ? *call : expr_aggregate(b, "COUNT", (*call)->args.items[0]));
        PUSH(d->arena, totals, counts ? expr_int(d->arena, 0) : expr_aggregate(b, "SUM", (*call)->args.items[0]));
    }
    PUSH(d->arena, totals, t->shape->identity);
    FOR_EACH (total, totals) rel_add(d->plan, rel, (*total)->type, *total);
    if (!t->inputs.count) t->inputs = rel->outputs;
    for (int i = 0; i < rel->outputs.count; i++) rel->outputs.items[i].id = t->inputs.items[i].id;
    return rel;
}

static bool add_result(Totals *t, Rows *out) {
    Job *job = t->delta->job;
    int keys = t->shape->keys.count;
    if (keys && !t->totals[0].n) return true;
    for (int i = 0; i < t->calls.count; i++) {
        Expr *call = t->calls.items[i];
        Accumulator state = {.count = (int64_t)t->totals[1 + 2 * i].n, .first = t->totals[2 + 2 * i]};
        Call finishing = {.job = job, .expr = call, .tag = call->function->tag, .result = &t->row[keys + i]};
        TRY(call->function->finish(&finishing, &state) || error_locate(job->error, call->at));
    }
    t->row[keys + t->calls.count] = value_text(t->identity);
    return rows_add(out, t->row, job->error);
}

static bool open_group(Totals *t, const Value *partial, Rows *old) {
    Text kept;
    arena_reset(&t->scratch);
    t->identity = text_copy(&t->scratch, partial[t->inputs.count - 1].text);
    for (int i = 0; i < t->shape->keys.count; i++) t->row[i] = value_copy(&t->scratch, t->inputs.items[i].type, partial[i]);
    memset(t->totals, 0, sizeof(Value) * (size_t)t->fields.count);
    if (t->delta->seeding || !memo_get(&t->memo, t->identity, &t->scratch, &kept)) return true;
    row_decode(kept, t->fields, t->totals);
    return add_result(t, old);
}

static bool close_group(Totals *t, Rows *new) {
    if (!t->identity.data) return true;
    t->bytes.size = 0;
    row_encode(&t->bytes, t->fields, t->totals);
    if (t->totals[0].n || !t->shape->keys.count)
        memo_put(&t->memo, t->identity, text_in(&t->bytes));
    else
        memo_remove(&t->memo, t->identity);
    return add_result(t, new);
}

static bool add_up(Totals *t, Rel *partials, Rows *out[2]) {
    Delta *d = t->delta;
    Value *partial = NEW_ARRAY(d->arena, Value, t->inputs.count + 1);
    SCOPED_PLAN_CURSOR(cursor, d->plan, partials);
    Step step;
    while ((step = cursor_next(cursor, partial)) == STEP_ROW) {
        if (!t->identity.data || !text_equal(t->identity, partial[t->inputs.count - 1].text))
            TRY(close_group(t, out[NEW]) && open_group(t, partial, out[OLD]));
        for (int i = 0; i < t->fields.count; i++) {
            const Value *part = &partial[t->shape->keys.count + i];
            if (!part->null &&
                !decimal_add(t->totals[i].n, partial[t->inputs.count].n == NEW ? part->n : -part->n, &t->totals[i].n))
                return number_overflow(&(Call){.job = d->job, .expr = t->calls.items[(i - 1) / 2]});
        }
    }
    return step == STEP_END && close_group(t, out[NEW]);
}

bool totals_update(Delta *d, Shape *shape, Rel *const inputs[2], Rows *out[2]) {
    Totals t = {.delta = d, .shape = shape};
    Rel *partials[2];
    for (int i = shape->keys.count; i < shape->rel->outputs.count; i++)
        if (delta_uses(d, shape->rel->outputs.items[i].id)) PUSH(d->arena, t.calls, shape->rel->outputs.items[i].expr);
    while (t.fields.count <= 2 * t.calls.count) PUSH(d->arena, t.fields, (Field){"", type_of(TYPE_NUMBER)});
    for (Side side = OLD; side <= NEW; side++) {
        partials[side] = inputs[side] ? partial_results(&t, inputs[side]) : NULL;
        out[side] = rows_for(d, shape->outputs);
    }
    if (d->rehearsing) return true;
    t.row = NEW_ARRAY(d->arena, Value, shape->outputs.count);
    t.totals = NEW_ARRAY(d->arena, Value, t.fields.count);
    t.memo = memo_open(d->job->catalog.db, d->keeper, shape->part);
    bool ok = add_up(&t, rel_sided(d, t.inputs, partials), out);
    memo_close(&t.memo);
    arena_free(&t.scratch);
    buffer_free(&t.bytes);
    return ok;
}
