// What the optimiser knows of conditions, for its passes and for others who move them.
#pragma once

#include "sql/plan/function.h"

// Whether the relation's reader can see the column.
bool rel_provides(const Rel *rel, int column);
// Whether evaluating it may raise an error for some rows and not for others.
bool expr_may_fail(const Expr *expr);
// Whether evaluating it shows nothing but its value, so that it may see rows beneath a fence.
bool expr_is_leakproof(const Expr *expr);
// Adds the conjuncts of a condition, with what all the branches of an OR have in common taken out of it.
void factor_conjuncts(const Plan *plan, Expr *condition, Exprs *out);

// A form of a condition that is safe to test on rows that the query would not have come to. It lets through those
// for which the condition fails, so the condition must still be tested where it was.
Expr *true_or_fails(Arena *arena, Expr *condition);
