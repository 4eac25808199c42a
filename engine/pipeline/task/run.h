// One run of a graph, and of each task in it.
// The runner's threads and the workers share a run, under its mutex.
#pragma once

#include "pipeline/task/graph.h"
#include "session/execution.h"
#include "store/run_history.h"

static inline bool run_has_ended(RunState state) {
    return state != RUN_NONE && state != RUN_EXECUTING;
}

static inline bool run_was_passed_over(RunState state) {
    return state == RUN_SKIPPED || state == RUN_UNREACHED;
}

// A stream that had data when a triggered root's WHEN held.
typedef struct {
    int64_t id, moved; // as Stream has it
} PendingStream;

typedef enum { NOT_CANCELLED, CANCELLED_BY_USER, CANCELLED_BY_UNMOUNT } Cancellation;

typedef struct GraphRun GraphRun;

typedef struct TaskRun {
    GraphRun *graph;
    const Task *task;
    Condition condition;
    int64_t row, scheduled, started;
    RunState state; // guarded by the graph's mutex
    int size;
    Waiter waiter;
    char *return_value;
    char query_id[QUERY_ID_SIZE];
    Error error;
} TaskRun;

struct GraphRun {
    Firn *firn;
    struct Compute *compute;
    void (*root_finished)(GraphRun *run); // tells the runner, for which the next run may overlap from then on
    Arena arena;
    int64_t root, scheduled, next_scheduled;
    RunOrigin origin;
    const char *config;
    int64_t owner;           // of the root when the run was asked for by hand, or else 0
    bool retry, triggered;   // how it began; `origin` is that of its latest attempt
    const char *why_skipped; // set if the run is only to be recorded
    int64_t recovering;      // the row of a run that a crash cut off

    Graph graph;
    const char *database, *schema, *group;
    int64_t row, first_scheduled, version, attempt;
    const char *last_group; // of the last run that succeeded
    int64_t last_scheduled;
    LIST(PendingStream) pending;
    bool branching; // a WHEN asks about other tasks' states, so every task is considered whatever they were

    Mutex mutex; // guards what follows, and the tasks' states
    pthread_cond_t changed;
    TaskRun *runs;
    Cancellation cancelled;
    int running;

    atomic_bool root_done;
    bool ran, left_unconsumed;
    RunState outcome;
    Error error;

    // The runner's own.
    GraphRun *next;
    bool launched, finished;
    int holders;
    WaitQueue watchers;
};

// A suspended child is left out, also as a predecessor. A suspended root can be run by hand.
static inline bool graph_run_includes(const GraphRun *run, int index) {
    return index == 0 || run->graph.tasks.items[index].started;
}

void graph_run_drive(GraphRun *run); // to its end, on a worker thread
void graph_run_cancel(GraphRun *run, Cancellation cause);
// Makes a task due again, and with it every task that came after it. Call with the run's mutex held.
void graph_run_forget(GraphRun *run, int index);

// Evaluates WHEN, runs the body and records the outcome. `verdict` is RUN_NONE, or an outcome to record instead.
RunState task_run_execute(TaskRun *run, RunState verdict);

// The history. The job must be writing.
void record_task(Job *job, TaskRun *run, RunState state);
void record_graph_state(Job *job, int64_t row, RunState state); // that it ended in
bool record_graph_end(Job *job, GraphRun *run, bool will_retry);

// Fills a run with the last one of its root, or with the one that it recovers. The job must be reading.
bool record_recall(Job *job, GraphRun *run);
bool record_can_retry(Job *job, const Object *root);
void record_recall_success(Job *job, GraphRun *run);
int64_t record_known_until(Job *job, int64_t root); // every scheduled run up to then is accounted for

// Warehouses and sizes. The functions that take a job need it to be reading.
typedef struct Compute Compute;
Compute *compute_new(void);
void compute_free(Compute *compute);
int compute_size(Job *job, const Object *task);
int compute_concurrency(Job *job, const char *warehouse);
int compute_running(Compute *compute, const char *warehouse);
bool compute_acquire(Compute *compute, const char *warehouse, int concurrency, Waiter *waiter, Error *error);
void compute_release(Compute *compute, const char *warehouse);
int64_t compute_memory(Job *job); // in bytes, for the job's child processes
