// The operators that read rows from memory or a scratch file: fixed ones, a table function's, and a shared result.
#include "sql/execute/operator.h"

typedef struct {
    Operator base;
    Layout layout;
    RowCursor cursor;
    Rows *produced;
} RowReader;

static Step next_stored(Operator *op) {
    RowReader *s = (RowReader *)op;
    return layout_read(&s->layout, &s->cursor, op->executor);
}

static void close_source(Operator *op) {
    RowReader *s = (RowReader *)op;
    row_cursor_close(&s->cursor);
    rows_release(s->produced);
}

// Calls the table function for the arguments that the slots now give.
static bool produce(RowReader *s) {
    RowSource *source = s->base.rel->source;
    Eval eval = operator_eval(&s->base);
    Value *args = NEW_ARRAY(eval.arena, Value, source->args.count);
    for (int i = 0; i < source->args.count; i++) TRY(expr_eval(&eval, source->args.items[i], &args[i]));
    rows_clear(s->produced);
    s->cursor.offset = s->cursor.used = s->cursor.window.size = 0;
    source->calls++;
    return source->produce(eval.job, source, args, s->produced);
}

static void prepare_source(RowReader *s) {
    Executor *x = s->base.executor;
    const Rel *rel = s->base.rel;
    s->layout = layout_of(x, rel->outputs);
    s->cursor.rows = rel->source->rows;
    if (!rel->source->produce) return;
    bool *wanted = NEW_ARRAY(&x->arena, bool, rel->outputs.count);
    FOR_EACH (column, rel->live) wanted[rel_column_index(rel, column->id)] = true;
    rel->source->wanted = wanted;
    s->cursor.rows = s->produced = job_rows(x->job, rel->source->fields);
}

static bool start_source(Operator *op) {
    prepare_source((RowReader *)op);
    return !op->rel->source->produce || produce((RowReader *)op);
}

// The result has the root's live columns, which are some of its outputs, in order.
static bool start_shared(Operator *op) {
    RowReader *s = (RowReader *)op;
    const Rel *root = op->rel->inputs.items[0];
    Outputs columns = {0};
    for (int i = 0; i < root->outputs.count && columns.count < root->live.count; i++)
        if (root->outputs.items[i].id == root->live.items[columns.count].id)
            PUSH(&op->executor->arena, columns, op->rel->outputs.items[i]);
    s->layout = layout_of(op->executor, columns);
    return (s->cursor.rows = result_rows(op, root));
}

// A join whose right side is a table function of the left.
typedef struct {
    Operator base;
    bool producing, matched;
} Lateral;

static bool start_lateral(Operator *op) {
    prepare_source((RowReader *)op->inputs.items[1]);
    return op->inputs.items[1]->started = true;
}

static Step next_lateral(Operator *op) {
    Lateral *l = (Lateral *)op;
    Operator *function = op->inputs.items[1];
    for (;;) {
        Step step = l->producing ? next_stored(function) : operator_next(op->inputs.items[0]);
        bool holds = false;
        if (!step || (step == STEP_END && !l->producing)) return step;
        if (!l->producing) {
            TRY(produce((RowReader *)function));
            l->producing = true, l->matched = false;
        } else if (step == STEP_ROW) {
            function->rows++;
            TRY(operator_test(op, op->rel->condition, &holds));
            if (holds) return l->matched = true, STEP_ROW;
        } else {
            l->producing = false;
            if (!l->matched && op->rel->join == JOIN_LEFT) return operator_give_nulls(function), STEP_ROW;
        }
    }
}

const OperatorClass SOURCE_OPERATOR = {sizeof(RowReader), start_source, next_stored, close_source};
const OperatorClass SHARED_OPERATOR = {sizeof(RowReader), start_shared, next_stored, close_source};
const OperatorClass LATERAL_OPERATOR = {sizeof(Lateral), start_lateral, next_lateral};
