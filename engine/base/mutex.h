// Mutexes, and the order in which a thread may take them. docs/concurrency.md has the whole picture.
#pragma once

#include "memory.h"

#include <pthread.h>

// A thread takes only a mutex that comes later here than all that it holds, so no two threads can wait for each other.
// Builds with assertions check that at every lock.
typedef enum {
    LOCK_KERNEL,        // fs/server.h: the right to read the next request
    LOCK_HANDLE,        // fs/handle.h: one open file
    LOCK_READER,        // frontends/file/reader.c: one open row file
    LOCK_FEED,          // frontends/file/feed_writer.c: one open feed
    LOCK_PLANNING,      // ingest/source/follow.c: working out which folders to watch
    LOCK_DELIVERIES,    // ingest/stage/delivery.h: moving committed files into place
    LOCK_UPLOADS,       // frontends/file/upload.c
    LOCK_SESSION_DIRS,  // frontends/file/session_dir.c: the table of them
    LOCK_SESSION_DIR,   // and one of them
    LOCK_TASKS,         // pipeline/task/runner.c
    LOCK_GRAPH_RUN,     // pipeline/task/run.h
    LOCK_WAREHOUSES,    // pipeline/task/compute.c
    LOCK_WATCHES,       // ingest/stage/watch.c
    LOCK_EVENTS,        // pipeline/event/event.c
    LOCK_ENGINE,        // session/firn.h: the sessions and the account's parameters
    LOCK_SCHEDULER,     // base/scheduler.c
    LOCK_HOUSEKEEPER,   // session/housekeeper.c
    LOCK_STORE,         // store/pool.c: the pool of connections
    LOCK_GROUP_COMMIT,  // store/group_commit.h
    LOCK_SEQUENCES,     // store/sequences.c
    LOCK_TABLE_LOCKS,   // session/lock.c
    LOCK_GATHER,        // sql/execute/gather.c
    LOCK_SHARED_TEXTS,  // frontends/file/shared_text.c
    LOCK_SIZES,         // frontends/file/size.c
    LOCK_OPEN_FEEDS,    // frontends/file/feed_claim.c
    LOCK_CONNECTIONS,   // frontends/server/connection.c
    LOCK_QUERIES,       // frontends/server/query.c
    LOCK_REGISTRY,      // session/client/registry.c
    LOCK_FAILED_CLOSES, // frontends/file/failed_close.c
    LOCK_JOURNAL,       // session/journal.h
    LOCK_ZONES,         // base/zone.h
    LOCK_TREE,          // fs/tree.h: the nodes that the kernel knows
    LOCK_LINEAGES,      // fs/lineage.h
    LOCK_SERVER,        // fs/server.h: the threads and the requests in progress
    LOCK_PAGE_CACHE,    // store/page_cache.c
    LOCK_TYPES,         // base/value/type_detail.c
    LOCK_TURNSTILE,     // base/waiter.h
    LOCK_WAITER,        // base/waiter.h
} LockRank;

typedef struct {
    pthread_mutex_t raw;
    LockRank rank;
} Mutex;

void mutex_init(Mutex *mutex, LockRank rank);
void mutex_destroy(Mutex *mutex);
void mutex_lock(Mutex *mutex);
bool mutex_try(Mutex *mutex); // cannot wait, so it may be taken in any order
void mutex_unlock(Mutex *mutex);
bool mutex_is_held(const Mutex *mutex); // by this thread; for assertions

static inline void mutex_release(Mutex **mutex) {
    mutex_unlock(*mutex);
}
static inline Mutex *mutex_hold(Mutex *mutex) {
    mutex_lock(mutex);
    return mutex;
}

// Holds a mutex to the end of the block.
#define LOCKED(mutex) CLEANUP(mutex_release) __attribute__((unused)) Mutex *held_ = mutex_hold(mutex)
