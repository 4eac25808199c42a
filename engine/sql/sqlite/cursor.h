// Runs a relation of a plan on its job's connection. Errors go to the job.
// Only the job's thread may call.
#pragma once

#include "sql/plan/plan.h"

typedef struct Cursor Cursor;

Cursor *cursor_open(const Plan *plan, const Rel *rel) __attribute__((returns_nonnull));
Step cursor_next(Cursor *cursor, Value *row); // text lasts until the next step
void cursor_close(Cursor *cursor);            // NULL is allowed

static inline void cursor_close_at(Cursor **cursor) {
    cursor_close(*cursor);
}
#define SCOPED_PLAN_CURSOR(name, plan, rel) CLEANUP(cursor_close_at) Cursor *name = cursor_open(plan, rel)

// Adds all the rows to `out`. The second form gives values to columns from outside the relation.
bool plan_run(const Plan *plan, const Rel *rel, Rows *out);
bool plan_run_with(const Plan *plan, const Rel *rel, Exprs outer, const Value *values, Rows *out);
