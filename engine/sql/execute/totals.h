// The state of one aggregate call for all the groups, which are numbered. Only the operator's thread may call.
#pragma once

#include "sql/execute/operator.h"
#include "sql/plan/aggregator.h"

typedef struct {
    Call call;
    Accumulator accumulator;
    Buffer counts; // by group
    Buffer states; // likewise: an Int128 for an exact sum, nothing for a count, and else the function's `first`
    Arena text;
    Aggregator *large; // in place of those, for a call whose state is not small. There is then only one group.
} Totals;

Totals totals_new(Operator *op, Expr *call);
void totals_grow(Totals *totals, int groups);
size_t totals_memory(const Totals *totals);
void totals_clear(Totals *totals); // and frees its memory

// Adds each row of the arguments to its group. Without `groups`, there is only one.
bool totals_add(Totals *totals, const int *groups, Chunk args);
bool totals_finish(Totals *totals, Selection groups, Vector *out); // in the operator's scratch arena

// Some rows can be totalled apart. A partial total is two vectors: of values, and of how many rows each stands for.
enum { PARTIAL_WIDTH = 2 };
bool totals_can_be_partial(const Expr *call);
Type totals_partial_type(const Expr *call); // of the values
void totals_give_partial(Totals *totals, int groups, Vector *out);
bool totals_add_partial(Totals *totals, const int *groups, Chunk partial);
