// Finds the right rows of a join that lie within a left row's bounds, in time that follows how many do.
//
// The rows are sorted by the first bound's right side, so all bounds on that expression give one stretch of them. A
// bound on a second expression, such as the other end of an interval, is answered by a tree of its highest values.
// Any others are left to the join's condition.
#pragma once

#include "sql/plan/function.h"

typedef struct RangeIndex RangeIndex;

RangeIndex *range_index_new(Arena *arena, JoinPairs bounds, int most_rows);
bool range_index_add(RangeIndex *index, const Eval *eval, int row, Buffer *scratch); // false if a bound fails for it
void range_index_finish(RangeIndex *index);

typedef struct {
    const RangeIndex *index;
    int next, end;
    Buffer wanted; // the least that the second expression may be
} RangeSearch;

bool range_search_start(RangeSearch *search, const RangeIndex *index, const Eval *eval); // false if a bound fails
int range_search_next(RangeSearch *search);                                              // -1 at the end
