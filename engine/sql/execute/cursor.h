// Runs a relation of a bound plan: optimises it, and steps through its rows. Errors go to the job.
#pragma once

#include "sql/plan/print.h"

typedef struct Cursor Cursor;

Cursor *cursor_open(const Plan *plan, const Rel *rel)
    __attribute__((returns_nonnull));         // the first step tells a failure
Step cursor_next(Cursor *cursor, Value *row); // text lasts until the next step
void cursor_close(Cursor *cursor);            // NULL is allowed

static inline void cursor_close_at(Cursor **cursor) {
    cursor_close(*cursor);
}
#define SCOPED_PLAN_CURSOR(name, plan, rel) CLEANUP(cursor_close_at) Cursor *name = cursor_open(plan, rel)

bool plan_run(const Plan *plan, const Rel *rel, Rows *out); // adds all the rows

bool plan_explain(const Plan *plan, const Rel *rel, int depth, PlanLines *lines); // what a cursor would run
