// One list of the locks that are held or awaited, in order of arrival.
#include "session/lock.h"

#include <errno.h>
#include <stdlib.h>

typedef struct Lock {
    LockRequest request;
    bool granted;
    int64_t search; // the last that reached it
    struct Lock *next;
} Lock;

struct Locks {
    Mutex mutex; // guards what follows
    Lock *first;
    WaitQueue waiting;
    int64_t searches;
};

Locks *locks_new(void) {
    Locks *locks = memory_alloc(sizeof *locks);
    mutex_init(&locks->mutex, LOCK_TABLE_LOCKS);
    return locks;
}

void locks_free(Locks *locks) {
    assert(!locks->first);
    free(locks);
}

// `earlier` says that the other came first.
static bool holds_up(const Lock *other, const Lock *lock, bool earlier) {
    LockRequest a = other->request, b = lock->request;
    TRY(a.object == b.object && a.session != b.session);
    bool both_change = a.mode == TO_CHANGE && b.mode == TO_CHANGE;
    return other->granted ? both_change || a.mode == TO_OWN || b.mode == TO_OWN : both_change && earlier;
}

static bool is_blocked(const Locks *locks, const Lock *lock) {
    bool earlier = true;
    for (const Lock *other = locks->first; other; other = other->next)
        if (earlier &= other != lock, holds_up(other, lock, earlier)) return true;
    return false;
}

// Whether the lock waits, directly or through others, for the session.
static bool waits_for(Locks *locks, Lock *lock, int64_t session) {
    bool earlier = true;
    TRY(lock->search != locks->searches);
    lock->search = locks->searches;
    for (const Lock *other = locks->first; other; other = other->next) {
        earlier &= other != lock;
        if (!holds_up(other, lock, earlier)) continue;
        if (other->request.session == session) return true;
        for (Lock *wanted = locks->first; wanted; wanted = wanted->next)
            if (!wanted->granted && wanted->request.session == other->request.session &&
                waits_for(locks, wanted, session))
                return true;
    }
    return false;
}

static Lock **link_to(Locks *locks, const Lock *lock) {
    Lock **link = &locks->first;
    while (*link != lock) link = &(*link)->next;
    return link;
}

bool locks_have(Locks *locks, LockRequest request) {
    LOCKED(&locks->mutex);
    for (const Lock *lock = locks->first; lock; lock = lock->next)
        if (lock->request.session == request.session && lock->request.object == request.object &&
            (lock->request.mode == request.mode || request.mode == TO_SHARE))
            return true;
    return false;
}

static bool await(Locks *locks, Lock *lock, Waiter *waiter, int64_t until, Error *error) {
    while (is_blocked(locks, lock)) {
        locks->searches++;
        if (waits_for(locks, lock, lock->request.session))
            return FAIL(error, EDEADLK,
                        "deadlock: this statement needs a lock of a transaction that waits for this one; ROLLBACK lets "
                        "it go on");
        if (time_steady() >= until)
            return FAIL(error, EBUSY,
                        "timed out waiting for a lock: another transaction is writing (see LOCK_TIMEOUT)");
        TRY(wait_queue_sleep(&locks->waiting, &locks->mutex, waiter, until, error));
    }
    return true;
}

bool locks_take(Locks *locks, LockRequest request, Waiter *waiter, int64_t until, Error *error) {
    LOCKED(&locks->mutex);
    Lock *lock = *link_to(locks, NULL) = memory_alloc(sizeof *lock);
    lock->request = request;
    if (await(locks, lock, waiter, until, error)) return lock->granted = true;
    *link_to(locks, lock) = lock->next;
    free(lock);
    wait_queue_wake(&locks->waiting);
    return false;
}

bool locks_stand_in_way(Locks *locks, int64_t session, LockRequest request) {
    LOCKED(&locks->mutex);
    for (const Lock *lock = locks->first; lock; lock = lock->next)
        if (lock->request.session == session && holds_up(lock, &(Lock){request}, true)) return true;
    return false;
}

void locks_release(Locks *locks, int64_t session) {
    LOCKED(&locks->mutex);
    for (Lock **link = &locks->first, *lock; (lock = *link);) {
        if (lock->request.session == session)
            *link = lock->next, free(lock);
        else
            link = &lock->next;
    }
    wait_queue_wake(&locks->waiting);
}

bool locks_are_awaited(Locks *locks, int64_t session) {
    LOCKED(&locks->mutex);
    locks->searches++;
    for (Lock *lock = locks->first; lock; lock = lock->next)
        if (!lock->granted && waits_for(locks, lock, session)) return true;
    return false;
}

IdList locks_of_others(Locks *locks, int64_t session, Arena *arena) {
    IdList objects = {0};
    LOCKED(&locks->mutex);
    for (const Lock *lock = locks->first; lock; lock = lock->next)
        if (lock->granted && lock->request.session != session && lock->request.object > WHOLE_STORE)
            ids_add(arena, &objects, lock->request.object);
    return objects;
}
