// What the files behind store/store.h share. Nothing else includes it. Any thread may call, unless it says otherwise.
#pragma once

#include "store/checksum.h"
#include "store/group_commit.h"
#include "store/overlay.h"
#include "store/space.h"
#include "store/store.h"

enum { IDLE_OVERLAYS = 4 };

struct Store {
    StoreOptions options;
    Arena arena;
    const char *path, *log_path, *scratch;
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

    GroupCommit group;
    Sequences *sequences;
    _Atomic int64_t last_run; // the last id that was given to the record of a run
    Mutex starting;           // a snapshot

    Mutex mutex; // guards what follows
    Db *idle;
    int idle_count;
    Overlay *overlays[IDLE_OVERLAYS];
    int overlay_count;
    int64_t version, serial;
    WaitQueue awaiting;
};

// pool.c
Db *pool_connect(Store *store, Error *error);
void pool_end_overlay(Write *write);

// write.c. The last two are for whoever has the turn.
Write write_on(Store *store, Db *db);
bool turn_take(Store *store, Waiter *waiter, int64_t until, Error *error);
void turn_set_syncing(Store *store, bool syncing);
void turn_leave(Store *store);

// checkpoint.c, for whoever has the turn
void checkpoint_join(Store *store);
bool checkpoint_truncate(Store *store);
void checkpoint_clear_doubt(Store *store);
void checkpoint_after_commit(Store *store); // and leaves the turn, perhaps in the background
