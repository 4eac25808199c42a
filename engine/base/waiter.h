// Blocking and cancelling. Each request and each task run has one Waiter, and sleeps on nothing else, so that
// cancelling it ends whatever it waits for. Any thread may wake or cancel; one thread sleeps.
#pragma once

#include "error.h"
#include "mutex.h"

#include <pthread.h>
#include <stdatomic.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define NEVER INT64_MAX

typedef struct Waiter {
    Mutex mutex;
    pthread_cond_t changed;
    bool woken;
    _Atomic(const char *) cancelled; // why, or NULL
    int64_t deadline;                // on time_steady(); passing it cancels. Only the sleeping thread sets it.
    struct Waiter *next;             // in the one queue that it may stand in
    bool chore;                      // nobody asked for its work, so nobody's wait times out on what it holds
} Waiter;

int64_t time_steady(void); // nanoseconds that never go back
int64_t time_wall(void);   // nanoseconds since 1970

void waiter_init(Waiter *waiter);
void waiter_destroy(Waiter *waiter);
void waiter_wake(Waiter *waiter);
void waiter_cancel(Waiter *waiter, const char *reason); // the reason must be a constant
bool waiter_stopped(Waiter *waiter);
bool waiter_check(Waiter *waiter, Error *error); // fails with ECANCELED once stopped

// Sleeps until woken, and no later than `until` on time_steady(). Fails if stopped. It may end early, so callers look
// again at what they wait for.
bool waiter_sleep(Waiter *waiter, int64_t until, Error *error);

// Waiters in order of arrival. The owner guards it with a mutex.
typedef struct {
    Waiter *first;
} WaitQueue;

// Sleeps in the queue with `mutex` released, and leaves the queue again.
bool wait_queue_sleep(WaitQueue *queue, Mutex *mutex, Waiter *waiter, int64_t until, Error *error);
void wait_queue_wake(WaitQueue *queue);

// A lock that is handed over in order of arrival, can be given up on, and may be released by any thread. No wait times
// out on a brief holder: one that will soon leave unasked.
typedef struct Turnstile {
    Mutex mutex;
    WaitQueue queue;
    bool held, brief;
} Turnstile;

void turnstile_init(Turnstile *turnstile);
bool turnstile_enter(Turnstile *turnstile, Waiter *waiter, int64_t until, Error *error); // EBUSY at `until`
bool turnstile_try(Turnstile *turnstile);
void turnstile_set_brief(Turnstile *turnstile, bool brief); // for its holder
bool turnstile_is_brief(Turnstile *turnstile);
bool turnstile_is_wanted(Turnstile *turnstile); // someone is waiting for it
bool turnstile_is_held(Turnstile *turnstile);   // by anyone; for assertions
void turnstile_leave(Turnstile *turnstile);

// Starts a thread with the stack that the deepest allowed SQL needs.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
