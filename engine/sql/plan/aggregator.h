// One call of any aggregate, for one group or one window frame at a time.
#pragma once

#include "sql/plan/frame.h"

typedef enum {
    AGGREGATE_FED,      // each row goes straight to the function's state
    AGGREGATE_SLIDING,  // rows leave too, and the function can merge summaries
    AGGREGATE_REPLAYED, // the rows are kept, and fed anew for each result: sorted, made distinct, or without those that
                        // left
} AggregateMethod;

typedef struct {
    Job *job;
    Expr *call;
    Arena *scratch; // the caller's, which it may reset between calls
    AggregateMethod method;
    Accumulator state;
    Frame frame;
    Arena arena;
    LIST(Value *) rows;
    int first;
    bool stale, settled;
    Value result;
    Arena result_arena;
} Aggregator;

// `deduplicated` says that the caller drops the repeats for a DISTINCT.
Aggregator aggregator_new(Job *job, Expr *call, Arena *scratch, bool deduplicated);
// A row is the call's own arguments, and then the keys of WITHIN GROUP. Rows leave in the order in which they came.
bool aggregator_add(Aggregator *aggregator, Value *row);
bool aggregator_remove(Aggregator *aggregator, Value *row);
bool aggregator_settle(Aggregator *aggregator); // sets `result`, which lasts until the rows change
void aggregator_clear(Aggregator *aggregator);  // and frees its memory
