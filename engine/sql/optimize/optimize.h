// The optimiser: from a bound plan to one that is cheap to run. The job's thread calls, with the job reading.
//
// An optimised plan differs from a bound one in these ways:
// - It is a tree, but for the inputs of REL_SHARED and the queries of subqueries. Each of those is a root of its own.
// - A root, an arm of a union and the keys of a lookup are each a REL_PROJECT of plain columns.
// - A relation's `outputs` are only the columns that it makes. Its `live` columns are those that it hands on.
// - The keys of sorts and groups, and the arguments of aggregates and windows, are columns or constants.
// - No subquery is correlated, and DISTINCT is a REL_AGGREGATE.
// - An aggregate that is not hashed has its input sorted by its keys.
// - A fence is a REL_SORT with no keys and no limit.
// - A scan may have a condition, and after its row id some outputs that are paths into its VARIANT columns.
//
// A rewrite never makes a query fail on a row that it would have left out.
#pragma once

#include "sql/optimize/condition.h"

typedef enum {
    AS_WRITTEN, // only what the executor cannot do without: the form above, and a method for each join
    OPTIMISED,
    ESTIMATED, // likewise, and every relation gets an estimate, not only those that a choice depends on
} Effort;

// Makes the optimised plan in `out`, which has its job and arena. NULL after an error.
Rel *optimize(Plan *out, const Plan *bound, const Rel *root, Effort effort);

// Whether every call has a small state, so that all the groups can be kept at once.
bool aggregate_is_hashed(const Rel *aggregate);

// Adds the keys of a path, and gives what it starts from. Any other expression is its own start.
const Expr *path_start(Arena *arena, const Expr *expr, Texts *keys);
