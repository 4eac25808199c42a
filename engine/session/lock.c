// The locks that are held, and one queue of the requests that wait.
//
// Whoever frees a lock grants the requests that can then go on, and wakes those alone.
//
// A request waits for the holders of conflicting locks, and also for conflicting requests that came before it. Waits of
// the second sort are only for fairness, so a circle that has one is no deadlock. Say that A has appended to a table, a
// DROP waits for A, and A now wants to update the table: it would queue behind the DROP, which waits for it. So A
// overtakes the DROP. Only a new request can close a circle, so that is when they are looked for.
#include "session/lock.h"

#include <errno.h>
#include <stdlib.h>
#include <xxhash.h>

typedef struct Lock {
    LockRequest request;
    struct Lock *next;
    int64_t brief_until; // see locks_promise_release()
} Lock;

// It lies on the stack of the thread that waits.
typedef struct Wait {
    LockOwner owner;
    IdList objects;
    LockMode mode;
    Waiter *waiter;
    bool overtakes; // it waits for holders alone
    bool granted;
    int64_t search; // the last that reached it
    struct Wait *next;
} Wait;

struct Locks {
    Mutex mutex; // guards what follows
    Lock *held;
    Wait *queue; // in order of arrival; a session has at most one
    int64_t searches;
};

int64_t lock_on_name(Text name) {
    return (INT64_C(1) << 61) + (int64_t)(XXH3_64bits(name.data, name.size) >> 4);
}

Locks *locks_new(void) {
    Locks *locks = memory_alloc(sizeof *locks);
    mutex_init(&locks->mutex, LOCK_TABLE_LOCKS);
    return locks;
}

void locks_free(Locks *locks) {
    assert(!locks->held && !locks->queue);
    free(locks);
}

static bool same_owner(LockOwner a, LockOwner b) {
    return a.session == b.session && a.depth == b.depth;
}

static bool modes_conflict(LockMode a, LockMode b) {
    return a == TO_OWN || b == TO_OWN || (a == TO_CHANGE && b == TO_CHANGE);
}

static bool lock_blocks(const Lock *lock, const Wait *wait) {
    const LockRequest *held = &lock->request;
    return modes_conflict(held->mode, wait->mode) && !same_owner(held->owner, wait->owner) &&
           ids_contain(wait->objects, held->object);
}

static bool goes_first(const Wait *earlier, const Wait *wait) {
    if (wait->overtakes || !modes_conflict(earlier->mode, wait->mode)) return false;
    FOR_EACH (object, wait->objects)
        if (ids_contain(earlier->objects, *object)) return true;
    return false;
}

// The queue comes first, since in a long one nearly every request is blocked by the very first.
static bool is_blocked(const Locks *locks, const Wait *wait) {
    for (const Wait *earlier = locks->queue; earlier != wait; earlier = earlier->next)
        if (goes_first(earlier, wait)) return true;
    for (const Lock *lock = locks->held; lock; lock = lock->next)
        if (lock_blocks(lock, wait)) return true;
    return false;
}

static Wait **link_to(Locks *locks, const Wait *wait) {
    Wait **link = &locks->queue;
    while (*link != wait) link = &(*link)->next;
    return link;
}

static void grant(Locks *locks, Wait *wait) {
    *link_to(locks, wait) = wait->next;
    int64_t brief_until = wait->waiter && wait->waiter->chore ? time_steady() + MINUTE : 0;
    FOR_EACH (object, wait->objects) {
        Lock *lock = memory_alloc(sizeof *lock);
        *lock = (Lock){{wait->owner, *object, wait->mode}, locks->held, brief_until};
        locks->held = lock;
    }
    wait->granted = true;
}

static void grant_unblocked(Locks *locks) {
    for (Wait *wait = locks->queue; wait; wait = wait->next) {
        if (is_blocked(locks, wait)) continue;
        grant(locks, wait);
        if (wait->waiter) waiter_wake(wait->waiter);
    }
}

static bool is_awaited(const Locks *locks, int64_t session) {
    for (const Lock *lock = locks->held; lock; lock = lock->next) {
        if (lock->request.owner.session != session) continue;
        for (const Wait *wait = locks->queue; wait; wait = wait->next)
            if (lock_blocks(lock, wait)) return true;
    }
    return false;
}

static Wait *wait_of(const Locks *locks, int64_t session) {
    Wait *wait = locks->queue;
    while (wait && wait->owner.session != session) wait = wait->next;
    return wait;
}

// Whether the request waits, directly or through others, for a lock of the session. If so, `queued` is the first
// request on the way that waits behind another request, and is left alone if there is none.
static bool leads_to(Locks *locks, Wait *wait, int64_t session, Wait **queued) {
    if (!wait || wait->search == locks->searches) return false;
    wait->search = locks->searches;
    for (const Lock *lock = locks->held; lock; lock = lock->next) {
        if (!lock_blocks(lock, wait)) continue;
        int64_t holder = lock->request.owner.session;
        if (holder == session || leads_to(locks, wait_of(locks, holder), session, queued)) return true;
    }
    for (Wait *earlier = locks->queue; earlier != wait; earlier = earlier->next) {
        if (!goes_first(earlier, wait) || !leads_to(locks, earlier, session, queued)) continue;
        *queued = wait;
        return true;
    }
    return false;
}

static bool fail_deadlock(const Locks *locks, const Wait *wait, Error *error) {
    for (const Lock *lock = locks->held; lock; lock = lock->next)
        if (lock->request.owner.session == wait->owner.session && lock_blocks(lock, wait))
            return FAIL(error, EDEADLK, "deadlock: a procedure's transaction needs a lock that its caller's holds");
    return FAIL(
        error, EDEADLK,
        "deadlock: this statement needs a lock of a transaction that waits for this one; ROLLBACK lets it go on");
}

// Breaks each circle that a new request closes, or fails if one is a deadlock.
static bool break_circles(Locks *locks, Wait *wait, Error *error) {
    int64_t session = wait->owner.session;
    while (!wait->granted && is_awaited(locks, session)) {
        Wait *queued = NULL;
        locks->searches++;
        if (!leads_to(locks, wait, session, &queued)) break;
        if (!queued) return fail_deadlock(locks, wait, error);
        queued->overtakes = true;
        grant_unblocked(locks);
    }
    return true;
}

// When all the locks that stand in its way will have gone, if each has been promised; else 0.
static int64_t promised_time(const Locks *locks, const Wait *wait) {
    int64_t latest = 0;
    for (const Lock *lock = locks->held; lock; lock = lock->next) {
        if (!lock_blocks(lock, wait)) continue;
        if (!lock->brief_until) return 0;
        latest = MAX(latest, lock->brief_until);
    }
    return latest;
}

static bool await_grant(Locks *locks, const Wait *wait, int64_t until, Error *error) {
    while (!wait->granted) {
        if (wait->waiter && time_steady() >= until) until = promised_time(locks, wait);
        if (time_steady() >= until)
            return FAIL(error, EBUSY,
                        "timed out waiting for a lock: another transaction is writing (see LOCK_TIMEOUT)");
        mutex_unlock(&locks->mutex);
        bool ok = waiter_sleep(wait->waiter, until, error);
        mutex_lock(&locks->mutex);
        if (!ok) break;
    }
    return wait->granted;
}

bool locks_take(Locks *locks, LockOwner owner, IdList objects, LockMode mode, Waiter *waiter, int64_t until,
                Error *error) {
    Wait wait = {owner, objects, mode, waiter};
    LOCKED(&locks->mutex);
    assert(!wait_of(locks, owner.session));
    *link_to(locks, NULL) = &wait;
    if (!is_blocked(locks, &wait)) grant(locks, &wait);
    if (break_circles(locks, &wait, error) && await_grant(locks, &wait, until, error)) return true;
    *link_to(locks, &wait) = wait.next;
    grant_unblocked(locks);
    return false;
}

bool locks_have(Locks *locks, LockRequest request) {
    LOCKED(&locks->mutex);
    for (const Lock *lock = locks->held; lock; lock = lock->next) {
        const LockRequest *held = &lock->request;
        if (same_owner(held->owner, request.owner) && held->object == request.object && held->mode >= request.mode)
            return true;
    }
    return false;
}

bool locks_are_held(Locks *locks, int64_t object) {
    LOCKED(&locks->mutex);
    for (const Lock *lock = locks->held; lock; lock = lock->next)
        if (lock->request.object == object) return true;
    return false;
}

void locks_release(Locks *locks, LockOwner owner) {
    LOCKED(&locks->mutex);
    for (Lock **link = &locks->held; *link;) {
        Lock *lock = *link;
        if (same_owner(lock->request.owner, owner)) {
            *link = lock->next;
            free(lock);
        } else {
            link = &lock->next;
        }
    }
    grant_unblocked(locks);
}

void locks_promise_release(Locks *locks, LockOwner owner, int64_t by) {
    LOCKED(&locks->mutex);
    for (Lock *lock = locks->held; lock; lock = lock->next)
        if (same_owner(lock->request.owner, owner)) lock->brief_until = by;
}

int locks_hand_over(Locks *locks, LockOwner from, LockOwner to, int64_t object) {
    assert(from.session == to.session); // so nobody's wait changes
    int count = 0;
    LOCKED(&locks->mutex);
    for (Lock *lock = locks->held; lock; lock = lock->next) {
        if (!same_owner(lock->request.owner, from) || lock->request.object != object) continue;
        lock->request.owner = to;
        count++;
    }
    return count;
}

bool locks_are_awaited(Locks *locks, int64_t session) {
    LOCKED(&locks->mutex);
    return is_awaited(locks, session);
}
