// Dynamic tables.
//
// A refresh brings a table and those above it up to date in one transaction, so they all stand at one moment, and a
// crash leaves them all as they were. DynamicState in store/state.h has what a table keeps.
#pragma once

#include "session/execution.h"
#include "sql/bind/binder.h"
#include "sql/plan/print.h"

// The job must be writing.
bool dynamic_create(Execution *execution, const Object *table, bool existed);
bool dynamic_alter(Execution *execution, const Object *table); // SET, UNSET, SUSPEND, RESUME and REFRESH
void dynamic_cloned(Job *job, const Object *source, const Object *copy);
bool dynamic_suspend(Job *job, const Object *table);
bool dynamic_resume(Job *job, const Object *table);

bool materialization_create(Job *job, const Object *view); // empty, in the place of any that it has
bool materialization_fill(Job *job, const Object *view);

// Refreshes on request. A failure is recorded and committed before it is reported, with ECANCELED.
bool dynamic_refresh(Execution *execution, const Object *table);

// The timers. Any thread may call.
bool dynamics_start(Job *job, bool jumped); // after a jump of the clock, nothing is overdue
void dynamics_committed(Firn *firn, const Write *write);

// The job must be reading.
int64_t dynamic_lag(const Catalog *catalog, int64_t table);                   // 0 for DOWNSTREAM, or for none
const Object *dynamic_suspender(const Catalog *catalog, const Object *table); // it, or one above it, or NULL
bool dynamic_explain(Job *job, const Object *table, PlanLines *lines);        // the plan of its next refresh
bool dynamic_is_wrong(Job *job, const Object *table); // its rows are not its query's at its data time, if that is known
Rows *dynamic_history(Job *job, const Object *table);

extern const FunctionFamily DYNAMIC_FUNCTIONS;
