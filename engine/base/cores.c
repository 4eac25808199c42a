// Counts the helpers that are running, and shares out tasks among some.
#include "base/cores.h"

#include "base/waiter.h"

#include <sched.h>

static atomic_int busy_helpers;

int core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

bool helper_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    if (++busy_helpers < core_count() && thread_start(thread, run, argument)) return true;
    helper_done();
    return false;
}

void helper_done(void) {
    busy_helpers--;
}

void helper_resume(void) {
    busy_helpers++;
}

typedef struct {
    void (*run)(void *context, int number);
    void *context;
    int count;
    atomic_int next;
} Tasks;

static void run_tasks(Tasks *tasks) {
    for (int number; (number = tasks->next++) < tasks->count;) tasks->run(tasks->context, number);
}

static void *help(void *tasks) {
    run_tasks(tasks);
    helper_done();
    return NULL;
}

void run_in_parallel(int threads, int count, void (*run)(void *, int), void *context) {
    Tasks tasks = {run, context, count};
    pthread_t helpers[MOST_THREADS];
    int started = 0;
    while (started + 1 < MIN(MIN(threads, count), MOST_THREADS) && helper_start(&helpers[started], help, &tasks))
        started++;
    run_tasks(&tasks);
    while (started) pthread_join(helpers[--started], NULL);
}
