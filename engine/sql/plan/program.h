// Evaluates expressions for many rows at once, a call at a time.
//
// A function has one definition, its `run`, which is called for each row. Those that are used most also have a `loop`
// for the common forms of their arguments, which must give what `run` gives. A program never reports an error: it
// declines the rows, and its caller gives them to expr_eval() one by one. So it may compute what a row did not need.
//
// A program has its own copies of the calls. The job's thread makes it, and then any one thread may run it.
#pragma once

#include "base/value/vector.h"
#include "sql/plan/function.h"

typedef struct Program Program;

// `columns` are all that the expressions read. NULL if one of them must be evaluated by the job's thread, in order.
Program *program_new(Job *job, Arena *arena, Exprs exprs, Exprs columns);

// `columns` has a vector for each of the program's. False if it declines.
bool program_run(Program *program, Job *job, Arena *arena, Chunk columns, Vector *out);
enum { MOST_RESULT_BYTES = 16 << 20 }; // it declines once its arena has more

// A call being evaluated for some rows. Its result and its arguments have an item for each of them.
struct Loop {
    Program *program;
    struct Instruction *instruction;
    Arena *arena;
    const Expr *expr;
    int tag, count;
    Selection rows; // of the program's columns
    Vector *args;   // those that have been evaluated
    Vector *result;
};

const Vector *loop_argument(Loop *loop, int index);                         // NULL if it declines
bool loop_argument_for(Loop *loop, int index, Selection rows, Vector *out); // for some of the loop's rows only
// Makes the result, with NULL wherever an argument that has been evaluated has it, and gives its items to be set.
void *loop_start_result(Loop *loop, VectorForm form);
bool loop_each_row(Loop *loop); // by the function's `run`

// The value of an argument that is a constant and not NULL; otherwise NULL.
static inline const Value *loop_constant(const Loop *loop, int index) {
    const Expr *argument = loop->expr->args.items[index];
    return argument->kind == EXPR_CONSTANT && !argument->value.null ? &argument->value : NULL;
}
static inline Type loop_type(const Loop *loop, int index) {
    return loop->expr->args.items[index]->type;
}
