// The operators that hand each chunk on as it comes.
#include "sql/execute/evaluator.h"

typedef struct {
    Operator base;
    Indexes places;        // of its live columns among its input's
    Indexes own;           // and among those that it computes
    Evaluators evaluators; // a filter's conjuncts, or one for all that it computes
    Chunk rest;            // of its input's chunk
    int done;              // rows of that
} Stage;

static Outputs input_columns(const Operator *op) {
    return op->rel->inputs.items[0]->live;
}

static bool start_stage(Operator *op) {
    ((Stage *)op)->places = column_places(&op->executor->arena, op->rel->live, input_columns(op));
    return true;
}

static bool fork_stage(const Operator *op, Operator *copy) {
    const Stage *stage = (const Stage *)op;
    Stage *own = (Stage *)copy;
    own->places = stage->places;
    own->own = stage->own;
    return evaluators_fork(stage->evaluators, copy, &own->evaluators);
}

static Step next_one_row(Operator *op, Chunk *out) {
    *out = chunk_new(&op->scratch, 0, 1);
    return STEP_END;
}

static bool start_projection(Operator *op) {
    FOR_EACH (column, op->rel->live)
        PUSH(&op->executor->arena, ((Stage *)op)->places, column_place(input_columns(op), column->expr->column));
    return true;
}

static Step next_projected(Operator *op, Chunk *out) {
    Chunk in;
    Step step = operator_next(op->inputs.items[0], &in);
    if (step == STEP_ROW) *out = chunk_pick(&op->scratch, in, ((Stage *)op)->places, first_rows(in.count));
    return step;
}

static bool start_filter(Operator *op) {
    ((Stage *)op)->evaluators = evaluators_of_condition(op, op->rel->condition, input_columns(op));
    return start_stage(op);
}

static Step next_filtered(Operator *op, Chunk *out) {
    Stage *stage = (Stage *)op;
    Chunk in;
    Step step = operator_next(op->inputs.items[0], &in);
    if (step != STEP_ROW) return step;
    Selection rows = first_rows(in.count);
    FOR_EACH (test, stage->evaluators)
        if (rows.count && !evaluator_filter(test, evaluator_columns(test, in, rows), &rows)) step = STEP_FAILED;
    *out = chunk_pick(&op->scratch, in, stage->places, rows);
    return step;
}

// The optimiser gives a call of a function that takes many rows at once a relation of its own.
static const Expr *batched_call(const Rel *rel) {
    const Expr *only = rel->outputs.count == 1 ? rel->outputs.items[0].expr : NULL;
    return only && only->kind == EXPR_CALL && only->function->run_batch ? only : NULL;
}

static bool start_compute(Operator *op) {
    Stage *stage = (Stage *)op;
    Arena *arena = &op->executor->arena;
    const Expr *call = batched_call(op->rel);
    Exprs exprs = {0};
    FOR_EACH (output, op->rel->outputs) PUSH(arena, exprs, output->expr);
    PUSH(arena, stage->evaluators, evaluator_new(op, call ? call->args : exprs, input_columns(op)));
    stage->own = column_places(arena, op->rel->live, op->rel->outputs);
    return start_stage(op);
}

static bool fork_compute(const Operator *op, Operator *copy) {
    return !batched_call(op->rel) && fork_stage(op, copy);
}

// Replaces a chunk of the arguments with one of the results.
static bool run_batched(Operator *op, const Expr *call, Chunk *chunk) {
    Arena *arena = &op->scratch;
    int count = chunk->count;
    Value *args = RAW_ARRAY(arena, Value, (size_t)count * chunk->width), *results = NEW_ARRAY(arena, Value, count);
    for (int row = 0; row < count; row++) chunk_get(*chunk, row, args + (size_t)row * chunk->width);
    *chunk = chunk_new(arena, 1, 0);
    *chunk->vectors = vector_new(arena, form_of(call->type), count);
    TRY(call->function->run_batch(call, arena, args, count, results) || expr_blame(op->executor->job, call));
    for (; chunk->count < count; chunk->count++)
        vector_put(arena, chunk->vectors, count, chunk->count, &results[chunk->count]);
    return true;
}

static Step next_computed(Operator *op, Chunk *out) {
    Stage *stage = (Stage *)op;
    if (stage->done == stage->rest.count) {
        stage->done = stage->rest.count = 0;
        Step step = operator_next(op->inputs.items[0], &stage->rest);
        if (step != STEP_ROW) return step;
    }
    Evaluator *evaluator = stage->evaluators.items;
    const Expr *call = batched_call(op->rel);
    Chunk in = chunk_slice(&op->scratch, stage->rest, stage->done, stage->rest.count - stage->done), results;
    bool ok = evaluate(evaluator, evaluator_columns(evaluator, in, first_rows(in.count)), &results);
    TRY(results.count && (!call || run_batched(op, call, &results)));
    stage->done += results.count;
    *out = chunk_pick(&op->scratch, in, stage->places, first_rows(results.count));
    for (int i = 0; i < out->width; i++)
        if (stage->own.items[i] >= 0) out->vectors[i] = results.vectors[stage->own.items[i]];
    return ok;
}

static bool start_limit(Operator *op) {
    int64_t limit = op->rel->limit < 0 ? op->wanted : MIN(op->rel->limit, op->wanted);
    operator_limit(op->inputs.items[0], limit ? limit + MIN(op->rel->offset, INT64_MAX - limit) : 0);
    return start_stage(op);
}

static Step next_limited(Operator *op, Chunk *out) {
    Step step = next_projected(op, out);
    int kept = (int)MIN(MAX(op->inputs.items[0]->rows - op->rel->offset, 0), out->count);
    *out = chunk_slice(&op->scratch, *out, out->count - kept, kept);
    return step;
}

// Each arm gives all the union's columns, in order.
static bool start_union(Operator *op) {
    ((Stage *)op)->places = column_places(&op->executor->arena, op->rel->live, op->rel->outputs);
    return true;
}

static Step next_of_arms(Operator *op, Chunk *out) {
    for (Stage *stage = (Stage *)op; stage->done < op->inputs.count; stage->done++) {
        Chunk in;
        Step step = operator_next(op->inputs.items[stage->done], &in);
        if (step == STEP_ROW) *out = chunk_pick(&op->scratch, in, stage->places, first_rows(in.count));
        if (step != STEP_END) return step;
    }
    return STEP_END;
}

const OperatorClass ONE_ROW_OPERATOR = {sizeof(Operator), .next = next_one_row};
const OperatorClass PROJECT_OPERATOR = {sizeof(Stage), start_projection, next_projected, .fork = fork_stage};
const OperatorClass FILTER_OPERATOR = {sizeof(Stage), start_filter, next_filtered, .fork = fork_stage};
const OperatorClass COMPUTE_OPERATOR = {sizeof(Stage), start_compute, next_computed, .fork = fork_compute};
const OperatorClass LIMIT_OPERATOR = {sizeof(Stage), start_limit, next_limited};
const OperatorClass UNION_OPERATOR = {sizeof(Stage), start_union, next_of_arms};
