// What the histories of tasks, alerts, refreshes and loads share: their states, their cursor and their expiry.
// Failures stick to the connection.
#pragma once

#include "store/catalog.h"

typedef enum { TASK_RUNS, ALERT_RUNS, REFRESH_RUNS, LOAD_RUNS } RunHistory;

// The store keeps their names.
typedef enum {
    RUN_NONE,
    RUN_EXECUTING,
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_CANCELLED,
    RUN_SKIPPED,
    RUN_UNREACHED,       // of a task. It is recorded as skipped.
    RUN_AUTO_SUSPENDED,  // of a task that failed once too often
    RUN_UPSTREAM_FAILED, // of a refresh
    RUN_CONDITION_FALSE, // this and the rest are of alerts
    RUN_CONDITION_FAILED,
    RUN_ACTION_FAILED,
    RUN_TRIGGERED,
} RunState;
extern const char *const RUN_STATES[]; // RUN_NONE is "SCHEDULED"
RunState run_state_parse(const char *name);

// Goes through the records that a search found. A record's text lasts until the cursor moves.
typedef struct {
    DbQuery query;
} RecordCursor;
void record_cursor_close(RecordCursor *cursor);
#define SCOPED_RECORDS(name, opened) CLEANUP(record_cursor_close) RecordCursor name = opened
// For the store's own use.
#define OPEN_RECORDS(catalog, sql, ...) ((RecordCursor){db_query((catalog)->db, sql, DB_ARGUMENTS(__VA_ARGS__))})

// The name of the state of the object's last run, to be shown. NULL if it has never run.
const char *runs_last_state_name(const Catalog *catalog, RunHistory history, int64_t object);

// The end of the history of a task or an alert.
typedef struct {
    int64_t failures;          // since the last success
    int64_t failed, succeeded; // when the last of each ended, or 0
    const char *reason;        // for the last failure
} Streak;
Streak runs_streak(const Catalog *catalog, RunHistory history, int64_t object);

int64_t runs_kept_since(RunHistory history, int64_t now);

// For a sweep. Alerts are left out: each drops its old runs when it records a new one.
bool runs_have_expired(const Catalog *catalog, int64_t now);
void runs_delete_expired(const Catalog *catalog, int64_t now);
