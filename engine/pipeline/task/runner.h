// Decides when graphs run: on their schedules, on commits, and on request. Any thread may call.
#pragma once

#include "session/execution.h"

typedef struct Tasks Tasks;

Tasks *tasks_new(Firn *firn);
bool tasks_start(Job *job); // resumes the schedules, and records the runs that were missed or cut off
void tasks_stop(Tasks *tasks);
void tasks_free(Tasks *tasks);

void tasks_committed(Tasks *tasks, const Write *write);
void tasks_clock_jumped(Tasks *tasks); // the runs in between are not made up
bool tasks_record_jump(Job *job);      // nor does the next mount take them for missed

typedef struct {
    bool retry, wait;
    const char *config;
} RunOptions;

// Queues a run. With `wait` it settles the job first, and fails if the run fails.
bool task_execute(Job *job, const Object *task, RunOptions options);
int task_cancel(Job *job, const Object *task);     // how many runs it cancelled
int64_t task_next_run(Tasks *tasks, int64_t task); // or 0
int tasks_running_on(Tasks *tasks, const char *warehouse);
