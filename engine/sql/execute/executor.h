// What the operators of one query share. Only the job's thread may use it; a helper has one of its own.
#pragma once

#include "sql/plan/function.h"

typedef struct Operator Operator;
typedef struct Result Result;
typedef LIST(Operator *) Operators;

typedef struct {
    Job *job;
    Arena arena;
    Plan plan;
    Value *slots;          // by column: the row that is being evaluated by itself. A helper has none.
    bool unoptimised;      // it takes no short cut: only table scans, no index or thread, and expressions go row by row
    Result **results;      // by relation: of a root that has been run
    Operators operators;   // each after its reader
    int threads;           // the most that it may use
    size_t budget, memory; // of all the operators
    size_t overhead;       // that it holds of the store's budget, once it is large
    int64_t steps;         // that its operators have taken
} Executor;

// A join's promise to those beneath it: a row is of no use unless its `columns` are those of a row of `keys`.
typedef struct {
    Exprs columns;
    Chunk keys;
} Narrowing;
