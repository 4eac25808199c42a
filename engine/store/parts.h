// What the files behind store/store.h share. Nothing else includes it. Any thread may call, unless it says otherwise.
#pragma once

#include "store/checksum.h"
#include "store/db.h"
#include "store/group_commit.h"
#include "store/page_cache.h"
#include "store/space.h"
#include "store/store.h"

enum { IDLE_SCRATCH = 16 };

struct Store {
    StoreOptions options;
    Arena arena;
    const char *path, *log_path, *scratch;
    ConvertedCopy converted;
    int lock;
    Clock *clock;

    Turnstile turn; // guards what follows
    Db *writer;
    Write write;
    Space space;
    bool syncing, sharing; // the transaction syncs by itself; or it leaves that to `group`
    int log_pages;
    bool crowded, checkpointing;
    pthread_t checkpointer;

    PageCache *pages;
    GroupCommit group;
    Sequences *sequences;
    _Atomic int64_t last_ids[RECORD_KIND_COUNT]; // see store_next_id()

    Mutex mutex; // guards what follows
    Db *idle;
    int idle_count;
    Db *idle_scratch[IDLE_SCRATCH];
    int idle_scratch_count;
    int64_t version, serial;
    WaitQueue awaiting;
};

// pool.c
Db *pool_connect(Store *store, Error *error);

// An id for a new record, which no other of its kind has had since the store was opened. It is not given back by a
// rollback, so transactions need not wait for each other.
static inline int64_t store_next_id(Store *store, RecordKind kind) {
    return ++store->last_ids[kind];
}

// store.c
Write write_new(Store *store, Db *db, StoreState last);

// checkpoint.c. All but the first are for whoever has the turn.
bool turn_take(Store *store, Waiter *waiter, int64_t until, Error *error);
void turn_set_syncing(Store *store, bool syncing);
void turn_leave(Store *store);
bool checkpoint_truncate(Store *store);
void checkpoint_clear_doubt(Store *store);
void checkpoint_after_commit(Store *store); // and leaves the turn, perhaps in the background
