// The history of task graphs' runs, and of each task in them.
// Failures stick to the connection.
#pragma once

#include "store/run_history.h"

typedef struct {
    int64_t id, root, owner;
    const char *name, *database, *schema; // of the root, as they were
    const char *group;                    // the same for each attempt
    const char *origin, *config;
    int64_t attempt, version;
    RunState state;
    int64_t first_scheduled; // of the first attempt
    int64_t scheduled, next_scheduled, completed;
} GraphRecord;

typedef struct {
    int64_t id, graph_run, task;
    const char *name, *body, *condition, *size;
    int64_t scheduled, started;

    RunState state; // this and what follows change when the task ends
    const char *query_id, *error_message, *return_value;
    int64_t error_code, elapsed, completed;
} TaskRecord;

// Each adds the record unless it has the id of one that is stored, and gives the id.
int64_t graph_record_start(const Catalog *catalog, const GraphRecord *graph);
int64_t task_record_save(const Catalog *catalog, const TaskRecord *task);
void graph_record_end(const Catalog *catalog, int64_t id, RunState state, int64_t now);
void graph_record_auto_suspend(const Catalog *catalog, int64_t id); // marks its tasks that failed

typedef enum { LAST_STARTED, LAST_ENDED, LAST_SUCCEEDED } LastRun; // a skipped run does not count as ended

// Where there is none, these give a record of zeros. Its text is in the catalog's arena.
GraphRecord graph_record_get(const Catalog *catalog, int64_t id);
GraphRecord graph_record_last(const Catalog *catalog, int64_t root, LastRun which);
TaskRecord graph_record_first_failure(const Catalog *catalog, int64_t id); // only its name and its error

int64_t graph_record_started(const Catalog *catalog, int64_t id);          // when its first task did, or 0
int64_t graph_record_last_scheduled(const Catalog *catalog, int64_t root); // by its SCHEDULE

typedef struct {
    int64_t start, end;                   // of the time scheduled
    const char *name, *database, *schema; // NULL for any
    bool errors_only;
} TaskFilter;

// These two go by the filter's name and `errors_only`. The newest comes first.
RecordCursor graph_records_running(const Catalog *catalog, const TaskFilter *filter);
RecordCursor graph_records_completed(const Catalog *catalog, const TaskFilter *filter, int64_t since);
IdList graph_records_unfinished(const Catalog *catalog, IdList *roots); // the oldest first
bool graph_record_next(RecordCursor *cursor, GraphRecord *graph);

// The newest comes first, but for the attempts of a group.
RecordCursor task_records_search(const Catalog *catalog, const TaskFilter *filter);
RecordCursor task_records_completed(const Catalog *catalog, int64_t scheduled_since);
RecordCursor task_records_of_task(const Catalog *catalog, int64_t task);
RecordCursor task_records_of_group(const Catalog *catalog, int64_t root, const char *group);
bool task_record_next(RecordCursor *cursor, TaskRecord *task, GraphRecord *graph); // `graph` may be NULL
