// The calls of an aggregate, for groups that are numbered. Only the operator's thread may call.
#pragma once

#include "sql/execute/evaluator.h"
#include "sql/execute/spilling_keys.h"
#include "sql/execute/totals.h"

typedef struct {
    Totals totals;
    int place, width;  // of its arguments, or its partial totals, in a chunk
    SpillingKeys seen; // for DISTINCT: a group's number, and the arguments
} AggregateCall;

typedef struct {
    Operator *op;
    Evaluator evaluator; // of the keys, and then each call's arguments
    SpillingKeys groups; // if they are hashed
    LIST(AggregateCall) calls;
    bool of_partials; // its rows are partial totals
    bool spills;      // beyond the operator's part of the budget
} Aggregation;

Aggregation aggregation_new(Operator *op, bool of_partials, bool spills);
size_t aggregation_memory(const Aggregation *a);
void aggregation_free(Aggregation *a);

// The keys, and then what each call takes, for some of the input's rows.
Chunk aggregation_arguments(Aggregation *a, Chunk input, Selection rows);

// Each takes such rows, or partial totals.
bool aggregation_add_by_keys(Aggregation *a, Chunk rows); // those of new groups may have to wait for a later pass
bool aggregation_add_to_one(Aggregation *a, Chunk rows);  // to the group 0

void aggregation_restart(Aggregation *a, int groups); // with that many, which have no rows
bool aggregation_finish(Aggregation *a);              // before the totals are read
