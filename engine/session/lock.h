// Locks on objects and names, which a transaction holds until it ends. Any thread may call.
//
// They are granted in order of arrival, so DDL that waits for a table is not passed by the transactions that come after
// it. A request goes ahead of an earlier one only if that one cannot be granted before it anyway. A request that would
// close a circle of waits for locks that are held fails with EDEADLK.
#pragma once

#include "base/text.h"
#include "base/waiter.h"

// Each mode allows all that those before it allow.
typedef enum {
    TO_SHARE,  // to append to a table: it keeps out only DDL
    TO_CHANGE, // to update or delete in a table, or to consume a stream: one transaction at a time
    TO_OWN,    // nobody else has any lock on it
} LockMode;

// The lock on the record of the files that COPY has loaded into a table.
static inline int64_t load_history_of(int64_t table) {
    return -table;
}
// The lock on what the catalog says of an object, as against its rows.
static inline int64_t definition_of(int64_t object) {
    return (INT64_C(1) << 60) + object;
}
// The lock that tells of an object that a transaction has made, and has not committed yet.
static inline int64_t creation_of(int64_t object) {
    return (INT64_C(1) << 59) + object;
}
int64_t lock_on_name(Text name); // which need not be any object's yet. Two names seldom share one.

typedef struct Locks Locks;

Locks *locks_new(void);
void locks_free(Locks *locks);

// A transaction. Those of one session have separate locks, and only the deepest of them can wait or end.
typedef struct {
    int64_t session;
    int depth; // how many transactions it has set aside
} LockOwner;

typedef struct {
    LockOwner owner;
    int64_t object;
    LockMode mode;
} LockRequest;

bool locks_have(Locks *locks, LockRequest request);
bool locks_are_held(Locks *locks, int64_t object); // by anyone
// Takes all the objects at one moment, and has none of them while it waits. Fails with EBUSY at `until`.
bool locks_take(Locks *locks, LockOwner owner, IdList objects, LockMode mode, Waiter *waiter, int64_t until,
                Error *error);
void locks_release(Locks *locks, LockOwner owner);
// Its locks are meant to be gone by then, on time_steady(), so until then no wait times out on them.
void locks_promise_release(Locks *locks, LockOwner owner, int64_t by);
int locks_hand_over(Locks *locks, LockOwner from, LockOwner to, int64_t object); // gives how many it had on that

bool locks_are_awaited(Locks *locks, int64_t session); // another waits for one of its locks
