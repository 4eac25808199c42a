// The operators that hand each row on as it comes.
#include "sql/execute/operator.h"

static Step next_one_row(Operator *op) {
    return op->rows ? STEP_END : STEP_ROW;
}

static Step next_projected(Operator *op) {
    Step step = operator_next(op->inputs.items[0]);
    Value *slots = op->executor->slots;
    if (step == STEP_ROW)
        FOR_EACH (column, op->rel->live) slots[column->id] = slots[column->expr->column];
    return step;
}

static Step next_filtered(Operator *op) {
    Step step = STEP_END;
    for (bool holds = false; !holds && (step = operator_next(op->inputs.items[0])) == STEP_ROW;)
        TRY(operator_test(op, op->rel->condition, &holds));
    return step;
}

static Step next_computed(Operator *op) {
    Step step = operator_next(op->inputs.items[0]);
    if (step != STEP_ROW) return step;
    Eval eval = operator_eval(op);
    FOR_EACH (output, op->rel->outputs) TRY(expr_eval(&eval, output->expr, &op->executor->slots[output->id]));
    return STEP_ROW;
}

static Step next_limited(Operator *op) {
    Operator *input = op->inputs.items[0];
    Step step = op->rows == op->rel->limit ? STEP_END : operator_next(input);
    while (step == STEP_ROW && input->rows <= op->rel->offset) step = operator_next(input);
    return step;
}

typedef struct {
    Operator base;
    int arm;
} Union;

static Step next_of_arms(Operator *op) {
    Value *slots = op->executor->slots;
    for (Union *u = (Union *)op; u->arm < op->inputs.count; u->arm++) {
        Operator *arm = op->inputs.items[u->arm];
        Step step = operator_next(arm);
        for (int i = 0; step == STEP_ROW && i < op->rel->outputs.count; i++)
            slots[op->rel->outputs.items[i].id] = slots[arm->rel->outputs.items[i].id];
        if (step != STEP_END) return step;
    }
    return STEP_END;
}

const OperatorClass ONE_ROW_OPERATOR = {sizeof(Operator), .next = next_one_row};
const OperatorClass PROJECT_OPERATOR = {sizeof(Operator), .next = next_projected};
const OperatorClass FILTER_OPERATOR = {sizeof(Operator), .next = next_filtered};
const OperatorClass COMPUTE_OPERATOR = {sizeof(Operator), .next = next_computed};
const OperatorClass LIMIT_OPERATOR = {sizeof(Operator), .next = next_limited};
const OperatorClass UNION_OPERATOR = {sizeof(Union), .next = next_of_arms};
