// Timers on the engine's clock, and the threads that run what falls due. Nothing polls. Any thread may call.
#pragma once

#include "base/clock.h"

typedef struct Scheduler Scheduler;

// One timer exists for each `fire` and `id`. It fires once, on a worker thread.
typedef struct {
    void (*fire)(void *context, int64_t id, int64_t due);
    int64_t id;
} TimerKey;

Scheduler *scheduler_start(Clock *clock, void *context);
void scheduler_stop(Scheduler *scheduler); // drops the timers, and waits for the work under way
void scheduler_free(Scheduler *scheduler);

void scheduler_set(Scheduler *scheduler, TimerKey key, int64_t due); // NEVER removes it
void scheduler_spawn(Scheduler *scheduler, void (*work)(void *argument), void *argument);

// Returns when no work is running or due.
bool scheduler_settle(Scheduler *scheduler, Waiter *waiter, Error *error);

// Moves the manual clock to the next timer, but not past `limit`. Returns whether it reached a timer.
bool scheduler_step(Scheduler *scheduler, int64_t limit);
