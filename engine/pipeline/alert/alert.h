// Alerts: a condition that is run on a schedule or on new data, and an action for when it gives a row.
// AlertState in store/state.h has what one keeps.
#pragma once

#include "session/execution.h"
#include "sql/plan/function.h"
#include "store/run_history.h"

typedef struct AlertRun {
    int64_t alert, scheduled, last_success;
    RunOrigin origin;
    const char *config;
    RunState state;
    char condition_id[QUERY_ID_SIZE], action_id[QUERY_ID_SIZE];
} AlertRun;

// The job must be writing.
bool alert_check(Job *job, const Object *alert);
bool alert_resume(Job *job, const Object *alert);
bool alert_suspend(Job *job, const Object *alert);
void alert_watch(const Catalog *catalog, int64_t alert, IdList tables);

bool alert_find_watched(Job *job, const Object *alert, IdList *tables); // those that its condition reads now
int64_t alert_next_run(Firn *firn, const Catalog *catalog, const Object *alert, int64_t after); // or NEVER

bool run_execute_alert(Execution *execution);
bool alert_execute(Job *job, const Object *alert); // at once; fails if the run does

// run.c: runs it in a session of its own, and records how that went. `failure` gets the run's error, if any.
bool alert_run(Job *job, AlertRun *run, Error *failure);
// Before a sweep: an alert on new data moves past the old commits that brought it no rows, so that they can be deleted.
bool alerts_release_history(Job *job);

// The timers. Any thread may call.
bool alerts_start(Job *job);
bool alerts_jump(Job *job); // after a jump of the clock, nothing is overdue
void alerts_committed(Firn *firn, const Write *write);

// history.c
Rows *alert_history(Job *job, const Object *alert);
extern const FunctionFamily ALERT_FUNCTIONS;
