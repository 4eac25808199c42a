// What all operators share: their life, their timing, and their rows.
#include "sql/execute/operator.h"

enum { TIMING_INTERVAL = 61 }; // reading the clock costs as much as a step, so most steps are not timed

static const OperatorClass *class_of(const Rel *rel) {
    switch (rel->kind) {
    case REL_ONE_ROW: return &ONE_ROW_OPERATOR;
    case REL_SOURCE: return &SOURCE_OPERATOR;
    case REL_SHARED: return &SHARED_OPERATOR;
    case REL_PROJECT: return &PROJECT_OPERATOR;
    case REL_FILTER: return &FILTER_OPERATOR;
    case REL_COMPUTE: return compute_is_batched(rel) ? &BATCH_OPERATOR : &COMPUTE_OPERATOR;
    case REL_UNION_ALL: return &UNION_OPERATOR;
    case REL_JOIN: return rel_is_lateral(rel) ? &LATERAL_OPERATOR : &JOIN_OPERATOR;
    case REL_SORT: return rel->order.count ? &FRAGMENT_OPERATOR : &LIMIT_OPERATOR;
    case REL_AGGREGATE: return aggregate_is_hashed(rel) ? &AGGREGATE_OPERATOR : &FRAGMENT_OPERATOR;
    default: return &FRAGMENT_OPERATOR;
    }
}

Operator *operator_new(Executor *x, const Rel *rel, Operator *reader) {
    const OperatorClass *class = class_of(rel);
    Operator *op = arena_alloc(&x->arena, class->size);
    *op = (Operator){class, x, rel, reader, .number = x->operators.count};
    PUSH(&x->arena, x->operators, op);
    if (rel->kind != REL_SHARED)
        FOR_EACH (input, rel->inputs) PUSH(&x->arena, op->inputs, operator_new(x, *input, op));
    return op;
}

static Step timed_step(Operator *op) {
    int64_t before = time_steady();
    bool first = !op->started;
    op->started = true;
    Step step = !first || !op->class->start || op->class->start(op) ? op->class->next(op) : STEP_FAILED;
    op->nanoseconds +=
        (time_steady() - before) * (op->rows > TIMING_INTERVAL && step == STEP_ROW ? TIMING_INTERVAL : 1);
    return step;
}

Step operator_next(Operator *op) {
    if (op->closed) return STEP_END;
    TRY(executor_tick(op->executor));
    Step step = op->rows < TIMING_INTERVAL || op->rows % TIMING_INTERVAL == 0 ? timed_step(op) : op->class->next(op);
    op->rows += step == STEP_ROW;
    if (step == STEP_END) operator_close(op);
    return step;
}

void operator_close(Operator *op) {
    if (op->closed) return;
    op->closed = true;
    if (op->started && op->class->close) op->class->close(op);
    arena_free(&op->scratch);
    FOR_EACH (input, op->inputs) operator_close(*input);
}

Eval operator_eval(Operator *op) {
    Executor *x = op->executor;
    if (op->scratch.used) arena_reset(&op->scratch);
    return (Eval){x->job, &op->scratch, x->slots, ++x->job->evaluations, .subquery = subquery_eval, .executor = op};
}

bool operator_test(Operator *op, Expr *condition, bool *holds) {
    if (!condition) return *holds = true;
    Value value;
    Eval eval = operator_eval(op);
    TRY(expr_eval(&eval, condition, &value));
    return *holds = !value.null && value.n, true;
}

void operator_give_nulls(Operator *op) {
    FOR_EACH (column, op->rel->live) op->executor->slots[column->id] = NULL_VALUE;
}

Layout layout_of(Executor *x, Outputs columns) {
    Layout layout = {x->slots, columns, .row = NEW_ARRAY(&x->arena, Value, columns.count)};
    FOR_EACH (column, columns) PUSH(&x->arena, layout.fields, (Field){"", column->type});
    return layout;
}

const Value *layout_gather(const Layout *layout) {
    for (int i = 0; i < layout->columns.count; i++) layout->row[i] = layout->slots[layout->columns.items[i].id];
    return layout->row;
}

void layout_scatter(const Layout *layout) {
    for (int i = 0; i < layout->columns.count; i++) layout->slots[layout->columns.items[i].id] = layout->row[i];
}

Step layout_read(const Layout *layout, RowCursor *cursor, Executor *x) {
    TRY(executor_tick(x));
    Step step = row_cursor_next(cursor, layout->row, x->job->error);
    if (step == STEP_ROW) layout_scatter(layout);
    return step;
}

bool operator_drain(Operator *op, const Layout *layout, Rows *out) {
    Step step;
    while ((step = operator_next(op)) == STEP_ROW) TRY(rows_add(out, layout_gather(layout), op->executor->job->error));
    return step == STEP_END;
}
