// What a size means on one machine: each step up doubles how many runs a warehouse takes at once, and how much
// memory a run's child processes may use.
#include "pipeline/schedule/schedule.h"
#include "pipeline/task/run.h"
#include "session/option.h"

enum { XSMALL_RUNS = 8, XSMALL_MEMORY = 512 << 20, RUNS_JUDGED = 3, RUNS_SEARCHED = 100 };

typedef struct {
    int running;
    WaitQueue queue;
} Slots;

struct Compute {
    Mutex mutex;
    Map warehouses;
};

Compute *compute_new(void) {
    Compute *compute = memory_alloc(sizeof *compute);
    mutex_init(&compute->mutex, LOCK_WAREHOUSES);
    return compute;
}

void compute_free(Compute *compute) {
    map_free_with(&compute->warehouses, free);
    free(compute);
}

static Slots *slots_of(Compute *compute, const char *warehouse) {
    void **slot = map_slot(&compute->warehouses, text_of(warehouse));
    return *slot ? *slot : (*slot = memory_alloc(sizeof(Slots)));
}

bool compute_acquire(Compute *compute, const char *warehouse, int concurrency, Waiter *waiter, Error *error) {
    LOCKED(&compute->mutex);
    Slots *slots = slots_of(compute, warehouse);
    while (slots->running >= concurrency) TRY(wait_queue_sleep(&slots->queue, &compute->mutex, waiter, NEVER, error));
    slots->running++;
    return true;
}

void compute_release(Compute *compute, const char *warehouse) {
    LOCKED(&compute->mutex);
    slots_of(compute, warehouse)->running--;
    wait_queue_wake(&slots_of(compute, warehouse)->queue);
}

int compute_running(Compute *compute, const char *warehouse) {
    LOCKED(&compute->mutex);
    return slots_of(compute, warehouse)->running;
}

static int warehouse_size(Job *job, const char *name) {
    const Object *warehouse = name ? object_find(&job->catalog, ACCOUNT_ID, KIND_WAREHOUSE, name, 0) : NULL;
    return warehouse ? size_index(STATE_OPTION(WarehouseState, &job->catalog, warehouse, WAREHOUSE_SIZE)) : 0;
}

int compute_concurrency(Job *job, const char *name) {
    const Object *warehouse = object_find(&job->catalog, ACCOUNT_ID, KIND_WAREHOUSE, name, 0);
    return (int)STATE_GET_OR(WarehouseState, &job->catalog, warehouse ? warehouse->id : 0, MAX_CONCURRENCY_LEVEL,
                             XSMALL_RUNS << warehouse_size(job, name));
}

int64_t compute_memory(Job *job) {
    return (int64_t)XSMALL_MEMORY << (job->session->run ? job->session->run->size
                                                        : warehouse_size(job, job->session->warehouse));
}

static int64_t target_of(Job *job, const Object *task) {
    const char *text = STATE_GET(TaskState, &job->catalog, task->id, TARGET_COMPLETION_INTERVAL);
    int64_t target;
    if (!text) text = STATE_GET(TaskState, &job->catalog, task->id, SCHEDULE);
    return text && duration_parse(text_of(text), &target) ? target : HOUR;
}

// A serverless task goes up a size after a run that took most of its target, and down after three quick ones.
int compute_size(Job *job, const Object *task) {
    const Catalog *catalog = &job->catalog;
    if (job->session->warehouse) return warehouse_size(job, job->session->warehouse);
    int size = size_index(STATE_OPTION(TaskState, catalog, task, USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE)),
        last = size, seen = 0, quick = 0;
    int64_t target = target_of(job, task);
    SCOPED_RECORDS(runs, runs_search(catalog, (RunSearch){TASK_RUN, .object = task->id}));
    RunRecord run;
    for (int i = 0; i < RUNS_SEARCHED && seen < RUNS_JUDGED && runs_next(&runs, &run); i++) {
        if (!run.task.size || !run.completed) continue;
        int used = size_index(run.task.size);
        if (!seen++) {
            last = used;
            size = used + (run.task.elapsed > target / 5 * 4);
        }
        quick += used == last && run.task.elapsed < target / 5;
    }
    size -= quick == RUNS_JUDGED;
    int least = size_index(STATE_OPTION(TaskState, catalog, task, SERVERLESS_TASK_MIN_STATEMENT_SIZE)),
        most = size_index(STATE_OPTION(TaskState, catalog, task, SERVERLESS_TASK_MAX_STATEMENT_SIZE));
    return MIN(MAX(size, least), most);
}
