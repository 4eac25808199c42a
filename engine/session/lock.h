// Locks on tables and streams, which a session holds until its transaction ends. Any thread may call.
//
// They are granted in order of arrival, but sharing waits only for an owner that already has its lock. A request that
// would close a circle of waits fails with EDEADLK.
#pragma once

#include "base/waiter.h"

typedef enum {
    TO_SHARE,  // to append to a table: it keeps out only DDL
    TO_CHANGE, // to update or delete in a table, or to consume a stream: one session at a time
    TO_OWN,    // nobody else has any lock on it
} LockMode;

// Every transaction with an overlay shares this. One that keeps the write lock between its statements owns it.
enum { WHOLE_STORE = 0 };
// The lock on the record of the files that COPY has loaded into a table.
static inline int64_t load_history_of(int64_t table) {
    return -table;
}

typedef struct Locks Locks;

Locks *locks_new(void);
void locks_free(Locks *locks);

typedef struct {
    int64_t session, object;
    LockMode mode;
} LockRequest;

bool locks_have(Locks *locks, LockRequest request);
bool locks_take(Locks *locks, LockRequest request, Waiter *waiter, int64_t until, Error *error); // EBUSY at `until`
void locks_release(Locks *locks, int64_t session);
bool locks_are_awaited(Locks *locks, int64_t session);                       // another waits for one of its locks
IdList locks_of_others(Locks *locks, int64_t session, Arena *arena);         // the objects
bool locks_stand_in_way(Locks *locks, int64_t session, LockRequest request); // the session's, of another's request
