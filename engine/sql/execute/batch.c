// Computes a column whose function takes many rows at once. It reads ahead, and then gives the rows again.
#include "sql/execute/operator.h"

enum { BATCH_ROWS = 1024, BATCH_BYTES = 4 << 20 };

typedef struct {
    Operator base;
    Layout input; // its `row` has the input's slots as the input left them
    Arena arena;  // of the batch
    Value *rows, *results;
    int count, next;
} Batcher;

static bool start(Operator *op) {
    ((Batcher *)op)->input = layout_of(op->executor, op->inputs.items[0]->rel->live);
    return true;
}

static bool fill(Batcher *b) {
    Operator *op = &b->base;
    const Expr *call = op->rel->outputs.items[0].expr;
    Outputs columns = b->input.columns;
    if (b->count) layout_scatter(&b->input);
    arena_reset(&b->arena);
    Value *row = b->rows = NEW_ARRAY(&b->arena, Value, (size_t)BATCH_ROWS * columns.count),
          *args = NEW_ARRAY(&b->arena, Value, (size_t)BATCH_ROWS * call->args.count), *argument = args;
    b->results = NEW_ARRAY(&b->arena, Value, BATCH_ROWS);
    size_t bytes = 0;
    Step step = STEP_ROW;
    for (b->count = b->next = 0;
         b->count < BATCH_ROWS && bytes < BATCH_BYTES && (step = operator_next(op->inputs.items[0])) == STEP_ROW;
         b->count++) {
        Eval eval = operator_eval(op);
        const Value *given = layout_gather(&b->input);
        for (int i = 0; i < columns.count; i++) {
            *row++ = value_copy(&b->arena, columns.items[i].type, given[i]);
            if (type_holds_text(columns.items[i].type) && !given[i].null) bytes += given[i].text.size;
        }
        FOR_EACH (expr, call->args) {
            TRY(expr_eval(&eval, *expr, argument));
            *argument = value_copy(&b->arena, (*expr)->type, *argument);
            if (type_holds_text((*expr)->type) && !argument->null) bytes += argument->text.size;
            argument++;
        }
    }
    return step && (call->function->run_batch(call, &b->arena, args, b->count, b->results) ||
                    error_locate(op->executor->job->error, call->at));
}

static Step next(Operator *op) {
    Batcher *b = (Batcher *)op;
    Value *slots = op->executor->slots;
    TRY(b->next < b->count || fill(b));
    if (!b->count) return STEP_END;
    const Value *row = b->rows + (size_t)b->next * b->input.columns.count;
    FOR_EACH (column, b->input.columns) slots[column->id] = *row++;
    slots[op->rel->outputs.items[0].id] = b->results[b->next++];
    return STEP_ROW;
}

static void close_batcher(Operator *op) {
    arena_free(&((Batcher *)op)->arena);
}

bool compute_is_batched(const Rel *rel) {
    const Expr *only = rel->outputs.count == 1 ? rel->outputs.items[0].expr : NULL;
    return only && only->kind == EXPR_CALL && only->function->run_batch;
}

const OperatorClass BATCH_OPERATOR = {sizeof(Batcher), start, next, close_batcher};
