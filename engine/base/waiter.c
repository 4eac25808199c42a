// Sleeping, waking and cancelling, and the locks that are built on them.
#include "base/waiter.h"

#include <time.h>

static int64_t read_clock(clockid_t id) {
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t time_steady(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t time_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

void waiter_init(Waiter *waiter) {
    *waiter = (Waiter){.deadline = NEVER};
    mutex_init(&waiter->mutex, LOCK_WAITER);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&waiter->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void waiter_destroy(Waiter *waiter) {
    pthread_cond_destroy(&waiter->changed);
    mutex_destroy(&waiter->mutex);
}

void waiter_wake(Waiter *waiter) {
    LOCKED(&waiter->mutex);
    waiter->woken = true;
    pthread_cond_signal(&waiter->changed);
}

void waiter_cancel(Waiter *waiter, const char *reason) {
    const char *none = NULL;
    atomic_compare_exchange_strong(&waiter->cancelled, &none, reason);
    waiter_wake(waiter);
}

bool waiter_stopped(Waiter *waiter) {
    return waiter->cancelled || (waiter->deadline != NEVER && time_steady() >= waiter->deadline);
}

bool waiter_check(Waiter *waiter, Error *error) {
    if (!waiter_stopped(waiter)) return true;
    const char *reason = waiter->cancelled;
    return reason ? FAIL(error, ECANCELED, "%s", reason)
                  : FAIL(error, ETIMEDOUT, "the statement reached its timeout and was cancelled");
}

bool waiter_sleep(Waiter *waiter, int64_t until, Error *error) {
    until = MIN(until, waiter->deadline);
    struct timespec limit = {until / SECOND, until % SECOND};
    LOCKED(&waiter->mutex);
    while (!waiter->woken && !waiter->cancelled && time_steady() < until) {
        if (until == NEVER)
            pthread_cond_wait(&waiter->changed, &waiter->mutex.raw);
        else
            pthread_cond_timedwait(&waiter->changed, &waiter->mutex.raw, &limit);
    }
    waiter->woken = false;
    return waiter_check(waiter, error);
}

static void queue_join(WaitQueue *queue, Waiter *waiter) {
    Waiter **link = &queue->first;
    while (*link) link = &(*link)->next;
    waiter->next = NULL;
    *link = waiter;
}

static void queue_leave(WaitQueue *queue, Waiter *waiter) {
    Waiter **link = &queue->first;
    while (*link != waiter) link = &(*link)->next;
    *link = waiter->next;
}

static bool sleep_unlocked(Mutex *mutex, Waiter *waiter, int64_t until, Error *error) {
    mutex_unlock(mutex);
    bool ok = waiter_sleep(waiter, until, error);
    mutex_lock(mutex);
    return ok;
}

bool wait_queue_sleep(WaitQueue *queue, Mutex *mutex, Waiter *waiter, int64_t until, Error *error) {
    assert(mutex_is_held(mutex));
    queue_join(queue, waiter);
    bool ok = sleep_unlocked(mutex, waiter, until, error);
    queue_leave(queue, waiter);
    return ok;
}

void wait_queue_wake(WaitQueue *queue) {
    for (Waiter *waiter = queue->first; waiter; waiter = waiter->next) waiter_wake(waiter);
}

void turnstile_init(Turnstile *turnstile) {
    *turnstile = (Turnstile){0};
    mutex_init(&turnstile->mutex, LOCK_TURNSTILE);
}

#define LOOK_AGAIN (20 * MILLISECOND) // at a brief holder, who may cease to be one

bool turnstile_enter(Turnstile *turnstile, Waiter *waiter, int64_t until, Error *error) {
    LOCKED(&turnstile->mutex);
    queue_join(&turnstile->queue, waiter);
    bool ok = true;
    while (ok && (turnstile->held || turnstile->queue.first != waiter)) {
        int64_t now = time_steady();
        if (now >= until && turnstile->held && !turnstile->brief)
            ok = FAIL(error, EBUSY, "timed out waiting for a lock");
        else
            ok = sleep_unlocked(&turnstile->mutex, waiter, now < until ? until : now + LOOK_AGAIN, error);
    }
    queue_leave(&turnstile->queue, waiter);
    if (ok) {
        turnstile->held = true;
        turnstile->brief = waiter->chore;
    } else if (!turnstile->held && turnstile->queue.first) {
        waiter_wake(turnstile->queue.first);
    }
    return ok;
}

bool turnstile_try(Turnstile *turnstile) {
    LOCKED(&turnstile->mutex);
    if (turnstile->held || turnstile->queue.first) return false;
    turnstile->held = true;
    return true;
}

void turnstile_set_brief(Turnstile *turnstile, bool brief) {
    LOCKED(&turnstile->mutex);
    assert(turnstile->held);
    turnstile->brief = brief;
}

bool turnstile_is_brief(Turnstile *turnstile) {
    LOCKED(&turnstile->mutex);
    return turnstile->brief;
}

bool turnstile_is_wanted(Turnstile *turnstile) {
    LOCKED(&turnstile->mutex);
    return turnstile->queue.first;
}

bool turnstile_is_held(Turnstile *turnstile) {
    LOCKED(&turnstile->mutex);
    return turnstile->held;
}

void turnstile_leave(Turnstile *turnstile) {
    LOCKED(&turnstile->mutex);
    assert(turnstile->held);
    turnstile->held = turnstile->brief = false;
    if (turnstile->queue.first) waiter_wake(turnstile->queue.first);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)16 << 20);
    bool ok = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return ok;
}
