// Once the operator has used its part of the budget, the groups in memory go on, and rows of any other group wait for
// a later pass. The values that a DISTINCT has seen overflow in the same way.
#include "sql/execute/aggregation.h"

Aggregation aggregation_new(Operator *op, bool of_partials, bool spills) {
    Arena *arena = &op->executor->arena;
    const Rel *rel = op->rel;
    Aggregation a = {op, .of_partials = of_partials, .spills = spills};
    Exprs read = {0};
    for (int i = 0; i < rel->key_count; i++) PUSH(arena, read, rel->outputs.items[i].expr);
    a.groups.table = key_table_new(arena, fields_of(arena, (Outputs){rel->outputs.items, rel->key_count}));
    for (int i = rel->key_count; i < rel->outputs.count; i++) {
        Expr *expr = rel->outputs.items[i].expr;
        AggregateCall call = {totals_new(op, expr), read.count, expr->details->own + expr->details->within};
        Fields seen = {0};
        PUSH(arena, seen, (Field){"", type_of(TYPE_NUMBER)});
        for (int k = 0; k < call.width; k++) {
            PUSH(arena, read, expr->args.items[k]);
            PUSH(arena, seen, (Field){"", expr->args.items[k]->type});
        }
        if (expr->details->distinct) call.seen.table = key_table_new(arena, seen);
        if (of_partials) {
            call.place = rel->key_count + PARTIAL_WIDTH * a.calls.count;
            call.width = PARTIAL_WIDTH;
        }
        PUSH(arena, a.calls, call);
    }
    a.evaluator = evaluator_new(op, read, rel->inputs.items[0]->live);
    return a;
}

size_t aggregation_memory(const Aggregation *a) {
    size_t memory = key_table_memory(&a->groups.table);
    FOR_EACH (call, a->calls) memory += totals_memory(&call->totals) + key_table_memory(&call->seen.table);
    return memory;
}

void aggregation_free(Aggregation *a) {
    FOR_EACH (call, a->calls) {
        totals_clear(&call->totals);
        spilling_keys_free(&call->seen);
    }
    spilling_keys_free(&a->groups);
}

// They are columns and constants, so evaluating them cannot fail.
Chunk aggregation_arguments(Aggregation *a, Chunk input, Selection rows) {
    Chunk arguments;
    evaluate(&a->evaluator, evaluator_columns(&a->evaluator, input, rows), &arguments);
    assert(arguments.count == rows.count);
    return arguments;
}

// Leaves in `*rows` those that have a number. Their keys are the first vectors.
static bool number_rows(Aggregation *a, SpillingKeys *keys, Chunk *rows, int **numbers) {
    keys->full |= key_count(&keys->table) && a->spills && operator_is_full(a->op, aggregation_memory(a));
    keys->table.threads = a->op->executor->threads;
    return spilling_keys_add(keys, a->op, rows, numbers);
}

// `rows` has each one's group, and then its arguments.
static bool add_distinct(Aggregation *a, AggregateCall *call, Chunk rows) {
    Arena *scratch = &a->op->scratch;
    int before = key_count(&call->seen.table), *numbers;
    TRY(number_rows(a, &call->seen, &rows, &numbers));
    rows = chunk_take(scratch, rows, rows_with_new_keys(scratch, numbers, rows.count, before));
    for (int i = 0; i < rows.count; i++) numbers[i] = (int)rows.vectors->ints[i];
    return totals_add(&call->totals, numbers, (Chunk){rows.vectors + 1, rows.width - 1, rows.count});
}

static bool add_to_call(Aggregation *a, AggregateCall *call, const int *groups, Chunk rows) {
    Chunk args = {rows.vectors + call->place, call->width, rows.count};
    if (a->of_partials) return totals_add_partial(&call->totals, groups, args);
    if (!call->seen.table.width) return totals_add(&call->totals, groups, args);
    Chunk grouped = chunk_new(&a->op->scratch, 1 + args.width, args.count);
    grouped.vectors[0] = vector_new(&a->op->scratch, FORM_INTS, args.count);
    for (int i = 0; i < args.count; i++) grouped.vectors->ints[i] = groups ? groups[i] : 0;
    memcpy(grouped.vectors + 1, args.vectors, sizeof(Vector) * (size_t)args.width);
    return add_distinct(a, call, grouped);
}

bool aggregation_add_to_one(Aggregation *a, Chunk rows) {
    FOR_EACH (call, a->calls) TRY(!rows.count || add_to_call(a, call, NULL, rows));
    return true;
}

bool aggregation_add_by_keys(Aggregation *a, Chunk rows) {
    if (!a->op->rel->key_count) return aggregation_add_to_one(a, rows);
    int *groups;
    TRY(number_rows(a, &a->groups, &rows, &groups));
    FOR_EACH (call, a->calls) {
        totals_grow(&call->totals, key_count(&a->groups.table));
        TRY(!rows.count || add_to_call(a, call, groups, rows));
    }
    return true;
}

void aggregation_restart(Aggregation *a, int groups) {
    FOR_EACH (call, a->calls) {
        totals_clear(&call->totals);
        totals_grow(&call->totals, groups);
    }
}

static bool add_overflow(Aggregation *a, AggregateCall *call) {
    Job *job = a->op->executor->job;
    for (;;) {
        CLEANUP(spilled_pass_end) ChunkCursor pass = {spilling_keys_next_pass(&call->seen)};
        if (!pass.spool) return true;
        Chunk rows;
        Step step;
        for (; (step = chunk_cursor_next(&pass, &rows, job->error)) == STEP_ROW; arena_reset(&a->op->scratch))
            TRY(job_check(job) && add_distinct(a, call, rows));
        TRY(step);
    }
}

bool aggregation_finish(Aggregation *a) {
    FOR_EACH (call, a->calls) TRY(!call->seen.table.width || add_overflow(a, call));
    return true;
}
