// An operator's expressions, evaluated for a chunk: by a program if they can be, and otherwise row by row.
// Only the operator's thread may call. On a helper, whatever would go row by row fails instead.
#pragma once

#include "sql/execute/operator.h"
#include "sql/plan/program.h"

typedef struct {
    Operator *op;
    Exprs exprs;
    Outputs columns;  // that they read
    Indexes places;   // of those among the input's
    Program *program; // or NULL
    int declines;
} Evaluator;
typedef LIST(Evaluator) Evaluators;

Evaluator evaluator_new(Operator *op, Exprs exprs, Outputs input);
bool evaluator_fork(const Evaluator *evaluator, Operator *op, Evaluator *copy);   // false if it has no program
Evaluators evaluators_of_condition(Operator *op, Expr *condition, Outputs input); // to be tested in turn
bool evaluators_fork(Evaluators evaluators, Operator *op, Evaluators *copies);

// The rest take a chunk of the evaluator's own `columns`, and make their results in the operator's scratch arena.
static inline Chunk evaluator_columns(const Evaluator *evaluator, Chunk input, Selection rows) {
    return chunk_pick(&evaluator->op->scratch, input, evaluator->places, rows);
}

bool evaluate_at_once(Evaluator *evaluator, Chunk columns, Chunk *out); // false, with no error, if it cannot
bool may_evaluate_rows(const Evaluator *evaluator);                     // fails on a helper

// `out` may have only the first rows: those before a failure, or as many as there was room for.
bool evaluate(Evaluator *evaluator, Chunk columns, Chunk *out);

// Of one condition. `columns` has a row for each of `*rows`, and those are kept for which it holds. After a failure,
// only rows before that one are.
bool evaluator_filter(Evaluator *evaluator, Chunk columns, Selection *rows);
bool evaluator_test_row(Evaluator *evaluator, Chunk columns, int row, bool *holds);
