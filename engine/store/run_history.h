// The history of runs: of task graphs, tasks, alerts, refreshes and loads. Each run is one record in one table.
// The numbers of these enums are part of the store's format. Failures stick to the connection.
#pragma once

#include "store/catalog.h"

// The runs of queries are only kept in memory (session/client/registry.h).
typedef enum { GRAPH_RUN, TASK_RUN, ALERT_RUN, REFRESH_RUN, LOAD_RUN, QUERY_RUN } RunKind;

typedef enum {
    RUN_NONE, // it is still to come
    RUN_EXECUTING,
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_CANCELLED,
    RUN_SKIPPED,
    RUN_UNREACHED,        // of a task. It is shown as skipped, and never recorded.
    RUN_AUTO_SUSPENDED,   // of a task that failed once too often
    RUN_UPSTREAM_FAILED,  // of a refresh
    RUN_PARTIALLY_LOADED, // of a load
    RUN_CONDITION_FALSE,  // this and the rest are of alerts
    RUN_CONDITION_FAILED,
    RUN_ACTION_FAILED,
    RUN_TRIGGERED,
    RUN_STATE_COUNT,
} RunState;
extern const char *const RUN_STATES[RUN_STATE_COUNT];

// Sets of states.
#define STATE_BIT(state) (1U << (state))
enum {
    RUN_SUCCESSES = STATE_BIT(RUN_SUCCEEDED) | STATE_BIT(RUN_CONDITION_FALSE) | STATE_BIT(RUN_TRIGGERED),
    RUN_FAILURES = STATE_BIT(RUN_FAILED) | STATE_BIT(RUN_AUTO_SUSPENDED) | STATE_BIT(RUN_UPSTREAM_FAILED) |
                   STATE_BIT(RUN_CONDITION_FAILED) | STATE_BIT(RUN_ACTION_FAILED),
    RUN_ERRORS = RUN_FAILURES | STATE_BIT(RUN_CANCELLED),
    RUN_RESULTS = RUN_SUCCESSES | RUN_ERRORS, // it has ended, and was not skipped
};

// What set a run off.
typedef enum {
    BY_UNKNOWN,
    BY_SCHEDULE,
    BY_TRIGGER, // new data
    BY_HAND,
    BY_MANUAL_RETRY,
    BY_AUTOMATIC_RETRY,
    BY_CREATION,
    RUN_ORIGIN_COUNT,
} RunOrigin;
extern const char *const RUN_ORIGINS[QUERY_RUN][RUN_ORIGIN_COUNT]; // each kind has its own words for them

typedef enum {
    ACTION_NONE, // it failed before it chose one
    ACTION_NO_DATA,
    ACTION_INCREMENTAL,
    ACTION_FULL,
    ACTION_REINITIALIZE,
    ACTION_CUSTOM,
    REFRESH_ACTION_COUNT,
} RefreshAction;
extern const char *const REFRESH_ACTIONS[REFRESH_ACTION_COUNT];

// A time, a code or a line that there is none of is 0.
typedef struct {
    RunKind kind;
    int64_t id;
    int64_t object;   // the task, alert or table; for a graph, its root
    int64_t parent;   // for a task, the run of its graph; for a load, its pipe if it has one
    const char *name; // of a task, as it was, since its runs outlive it
    RunOrigin origin;
    int64_t scheduled, started, completed; // the first is a refresh's data time
    RunState state;
    const char *query_id; // for an alert, its action's
    int64_t error_code;
    const char *error_message; // for a load, its first
    union {
        struct {
            int64_t owner; // this and the next two are the root's, as they were
            const char *database, *schema;
            const char *group; // the same for each attempt
            const char *config;
            int64_t attempt, version;
            int64_t first_scheduled; // of the first attempt
            int64_t next_scheduled;
        } graph;
        struct {
            const char *body, *condition, *size, *return_value;
            int64_t elapsed;
        } task;
        struct {
            const char *condition_id;
        } alert;
        struct {
            RefreshAction action;
            const char *reason;
            int64_t target; // when it was due
            int64_t lag, elapsed, inserted, deleted;
        } refresh;
        struct {
            const char *path, *location;
            int64_t size, parsed, loaded, errors, error_limit;
            const char *column; // of the first error
            int64_t line;
        } load;
        struct {
            const char *text, *user, *warehouse, *tag;
            int64_t session;
            int64_t secret_of; // the role that alone may read its text, or 0
            int64_t rows;      // of its result, or that its DML changed
            int64_t elapsed;
        } query;
    };
} RunRecord;

RunRecord run_record_copy(Arena *arena, const RunRecord *run);

// Adds or replaces a record, and gives its id. One that has none gets an id that no other has had since the store was
// opened, even in a transaction that was rolled back.
int64_t run_save(const Catalog *catalog, const RunRecord *run);
int64_t runs_last_id(Db *db);

typedef enum { NEWEST_FIRST, OLDEST_FIRST, LAST_SCHEDULED_FIRST } RunOrder;

// But for the kind, a member that is left out stands for any.
typedef struct {
    RunKind kind;
    int64_t id, object, parent;
    const char *name; // in any case. A record that has no name is found by every one.
    RunOrigin origin;
    unsigned states;
    int64_t start, end; // of the time scheduled
    int64_t completed_since;
    RunOrder order;
} RunSearch;

RecordCursor runs_search(const Catalog *catalog, RunSearch search);
bool runs_next(RecordCursor *cursor, RunRecord *run);
RunRecord runs_find(const Catalog *catalog, RunSearch search); // the first, or else zeros; in the catalog's arena

// The name of the state of the object's last run, to be shown. NULL if it has never run.
const char *runs_last_state_name(const Catalog *catalog, RunKind kind, int64_t object);

// The end of an object's history.
typedef struct {
    int64_t failures;          // since the last success
    int64_t failed, succeeded; // when the last of each ended, or 0
    const char *reason;        // for the last failure
} Streak;
Streak runs_streak(const Catalog *catalog, RunKind kind, int64_t object);

int64_t runs_kept_since(RunKind kind, int64_t now);

// For a sweep. What goes with refreshes and loads expires with them: descriptions, and the errors of COPY.
bool runs_have_expired(const Catalog *catalog, int64_t now);
void runs_delete_expired(const Catalog *catalog, int64_t now);
