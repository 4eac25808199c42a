// Row by row is the definition: it has the order of errors and of volatile calls. A program is only a quicker way.
#include "sql/execute/evaluator.h"

enum { MOST_DECLINES = 4 }; // in a row, after which a program is not worth trying

static Program *compile(Operator *op, const Evaluator *evaluator) {
    Executor *x = op->executor;
    Exprs columns = {0};
    FOR_EACH (column, evaluator->columns) PUSH(&x->arena, columns, expr_column(&x->arena, *column));
    return program_new(x->job, &x->arena, evaluator->exprs, columns);
}

Evaluator evaluator_new(Operator *op, Exprs exprs, Outputs input) {
    Arena *arena = &op->executor->arena;
    Evaluator evaluator = {op, exprs};
    Exprs columns = {0};
    FOR_EACH (expr, exprs) expr_collect_columns(arena, *expr, &columns);
    FOR_EACH (column, columns) PUSH(arena, evaluator.columns, (Output){(*column)->column, (*column)->type});
    evaluator.places = column_places(arena, evaluator.columns, input);
    assert(indexes_find(evaluator.places, -1) < 0);
    if (!op->executor->unoptimised) evaluator.program = program_new(op->executor->job, arena, exprs, columns);
    return evaluator;
}

bool evaluator_fork(const Evaluator *evaluator, Operator *op, Evaluator *copy) {
    if (!evaluator->program) return false;
    *copy = (Evaluator){op, evaluator->exprs, evaluator->columns, evaluator->places, compile(op, evaluator)};
    return true;
}

// Conjuncts may share a volatile part, which must be evaluated once for a row.
Evaluators evaluators_of_condition(Operator *op, Expr *condition, Outputs input) {
    Arena *arena = &op->executor->arena;
    Exprs conjuncts = {0};
    if (condition && (condition->has & HAS_VOLATILE))
        PUSH(arena, conjuncts, condition);
    else
        conjuncts_of(arena, condition, &conjuncts);
    Evaluators tests = {0};
    FOR_EACH (conjunct, conjuncts) PUSH(arena, tests, evaluator_new(op, (Exprs){conjunct, 1}, input));
    return tests;
}

bool evaluators_fork(Evaluators evaluators, Operator *op, Evaluators *copies) {
    *copies = (Evaluators){NEW_ARRAY(&op->executor->arena, Evaluator, evaluators.count), evaluators.count};
    for (int i = 0; i < evaluators.count; i++)
        if (!evaluator_fork(&evaluators.items[i], op, &copies->items[i])) return false;
    return true;
}

bool evaluate_at_once(Evaluator *evaluator, Chunk columns, Chunk *out) {
    Operator *op = evaluator->op;
    if (!evaluator->program || evaluator->declines >= MOST_DECLINES) return false;
    Chunk results = chunk_new(&op->scratch, evaluator->exprs.count, columns.count);
    if (!program_run(evaluator->program, op->executor->job, &op->scratch, columns, results.vectors)) {
        evaluator->declines++;
        return false;
    }
    evaluator->declines = 0;
    *out = results;
    return true;
}

bool may_evaluate_rows(const Evaluator *evaluator) {
    const Executor *x = evaluator->op->executor;
    return x->slots || FAIL(x->job->error, EAGAIN, "a helper cannot evaluate these rows");
}

static bool check_now_and_then(const Evaluator *evaluator, int row) {
    enum { ROWS_BETWEEN_CHECKS = 64 };
    return (row + 1) % ROWS_BETWEEN_CHECKS || job_check(evaluator->op->executor->job);
}

bool evaluate(Evaluator *evaluator, Chunk columns, Chunk *out) {
    if (evaluate_at_once(evaluator, columns, out)) return true;
    Arena *arena = &evaluator->op->scratch;
    Exprs exprs = evaluator->exprs;
    *out = chunk_new(arena, exprs.count, 0);
    TRY(may_evaluate_rows(evaluator));
    for (int i = 0; i < exprs.count; i++)
        out->vectors[i] = vector_new(arena, form_of(exprs.items[i]->type), columns.count);
    for (size_t limit = arena_size(arena) + CHUNK_TEXT; out->count < columns.count && arena_size(arena) <= limit;
         out->count++) {
        TRY(check_now_and_then(evaluator, out->count));
        Eval eval = operator_eval(evaluator->op, evaluator->columns, columns, out->count);
        for (int i = 0; i < exprs.count; i++) {
            Value value;
            TRY(expr_eval(&eval, exprs.items[i], &value));
            value = value_copy(arena, exprs.items[i]->type, value);
            vector_put(arena, &out->vectors[i], columns.count, out->count, &value);
        }
    }
    return true;
}

bool evaluator_test_row(Evaluator *evaluator, Chunk columns, int row, bool *holds) {
    TRY(may_evaluate_rows(evaluator) && check_now_and_then(evaluator, row));
    Eval eval = operator_eval(evaluator->op, evaluator->columns, columns, row);
    Value value;
    TRY(expr_eval(&eval, evaluator->exprs.items[0], &value));
    *holds = !value.null && value.n;
    return true;
}

bool evaluator_filter(Evaluator *evaluator, Chunk columns, Selection *rows) {
    Arena *arena = &evaluator->op->scratch;
    Chunk truths;
    if (evaluate_at_once(evaluator, columns, &truths)) {
        *rows = vector_true_rows(arena, truths.vectors, *rows);
        return true;
    }
    Selection given = *rows;
    int *kept = RAW_ARRAY(arena, int, given.count);
    *rows = (Selection){kept, 0};
    for (int i = 0; i < given.count; i++) {
        bool holds;
        TRY(evaluator_test_row(evaluator, columns, i, &holds));
        if (holds) kept[rows->count++] = selected_row(given, i);
    }
    return true;
}
