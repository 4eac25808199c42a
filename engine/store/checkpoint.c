// The turn to write, and the checkpoints with which whoever has it keeps the log and the database small.
#include "store/db.h"
#include "store/format.h"
#include "store/parts.h"

#include <inttypes.h>

enum { CHECKPOINT_PAGES = 1000, BULK_PAGES = 4000, CROWDED_PAGES = 4000 };

static void checkpoint_join(Store *store) {
    LOCKED(&store->mutex);
    if (store->checkpointing) pthread_join(store->checkpointer, NULL);
    store->checkpointing = false;
}

// A checkpoint syncs the log first, and the kernel reports a failed sync only once. So those who are owed a sync get
// theirs beforehand, and a failure here puts the log in doubt. Otherwise it loses nothing, and is tried again.
static int run_checkpoint(Store *store, int mode, int *pages_left) {
    enum { PATIENCE_MILLISECONDS = 50 };
    Db *db = store->writer;
    int pages = 0, copied = 0;
    group_commit_await(&store->group, store_serial(store), &(Error){0});
    sqlite3_busy_timeout(db->handle, PATIENCE_MILLISECONDS);
    int status = sqlite3_wal_checkpoint_v2(db->handle, NULL, mode, &pages, &copied);
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    if ((status & 0xff) == SQLITE_IOERR && sqlite3_extended_errcode(db->handle) == SQLITE_IOERR_FSYNC) {
        db_fail(db, status);
        group_commit_doubt(&store->group, &db->failure);
        db->failure.code = 0;
    }
    *pages_left = pages - copied;
    return status;
}

bool checkpoint_truncate(Store *store) {
    return run_checkpoint(store, SQLITE_CHECKPOINT_TRUNCATE, &(int){0}) == SQLITE_OK;
}

bool turn_take(Store *store, Waiter *waiter, int64_t until, Error *error) {
    if (store->options.read_only) return FAIL(error, EROFS, "the store is mounted read-only");
    if (turnstile_enter(&store->turn, waiter, until, error)) {
        checkpoint_join(store);
        return true;
    }
    if (error->code == EBUSY) error_append(error, ": another transaction is writing (see LOCK_TIMEOUT)");
    return false;
}

void turn_leave(Store *store) {
    assert(turnstile_is_held(&store->turn));
    Db *db = store->writer;
    bool full = db->failure.code == ENOSPC || space_is_short(&store->space);
    db_end_transaction(db);
    if (store->write.deleting) db_script(db, "PRAGMA secure_delete = ON");
    db->failure.code = 0;
    if (full) {
        checkpoint_truncate(store);
        space_restore_reserve(&store->space);
    }
    arena_free(&store->write.arena);
    store->write.deleting = false;

    turnstile_leave(&store->turn);
}

bool store_is_wanted(Store *store) {
    return turnstile_is_wanted(&store->turn);
}

bool store_is_yielding(Store *store) {
    return turnstile_is_brief(&store->turn);
}

void turn_set_syncing(Store *store, bool syncing) {
    if (syncing == store->syncing) return;
    db_script(store->writer, syncing ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    if (!store->writer->failure.code) store->syncing = syncing;
}

// After a failed sync the kernel may hold pages of the log that it will never write. A checkpoint writes them anew.
void checkpoint_clear_doubt(Store *store) {
    if (!store->group.doubtful) return;
    int status = sqlite3_wal_checkpoint_v2(store->writer->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (status == SQLITE_OK)
        store->group.doubtful = false;
    else
        db_fail(store->writer, status);
}

// Whether it has emptied the log; readers may keep pages there.
static bool checkpoint(Store *store) {
    int left;
    int status = run_checkpoint(store, SQLITE_CHECKPOINT_PASSIVE, &left);
    store->crowded = left >= CROWDED_PAGES;
    return status == SQLITE_OK && !left;
}

// The first commit to an emptied log has its header to sync as well. If nobody is waiting, one that changes nothing
// goes first.
static void *restart_log_and_leave(void *context) {
    Store *store = context;
    if (!store_is_wanted(store)) {
        turn_set_syncing(store, false);
        format_stamp(store->writer);
    }
    turn_leave(store);
    return NULL;
}

static void *checkpoint_and_leave(void *store) {
    if (checkpoint(store)) return restart_log_and_leave(store);
    turn_leave(store);
    return NULL;
}

static void in_background(Store *store, void *(*work)(void *)) {
    mutex_lock(&store->mutex); // until the thread's id is there to be joined
    bool started = store->checkpointing = thread_start(&store->checkpointer, work, store);
    mutex_unlock(&store->mutex);
    if (!started) work(store);
}

// A bulk write is acknowledged before its long checkpoint. Any other does its own, so as not to delay the next.
void checkpoint_after_commit(Store *store) {
    bool due = store->log_pages >= CHECKPOINT_PAGES;
    if (due) turnstile_set_brief(&store->turn, true);
    store->crowded = false;
    if (store->log_pages >= BULK_PAGES)
        in_background(store, checkpoint_and_leave);
    else if (due && checkpoint(store))
        in_background(store, restart_log_and_leave);
    else
        turn_leave(store);
}

int64_t write_start_deleting(Write *write) {
    if (!write->deleting) db_script(write->db, "PRAGMA secure_delete = FAST");
    write->deleting = true;
    return store_free_pages(write->db) + space_for_step(&write->store->space) / PAGE_SIZE;
}

bool store_is_sparse(Db *db) {
    return store_free_pages(db) > DB_RUN(db, "PRAGMA page_count") / 2 + CHECKPOINT_PAGES;
}

// Moving a page also changes the page that points at it, and the map of those pointers.
static bool compact_step(Store *store, bool *more, Error *error) {
    enum { WRITES_PER_MOVE = 3 };
    SCOPED_ARENA(arena);
    Db *db = store->writer;
    space_lend_reserve(&store->space);
    bool emptied = checkpoint_truncate(store);
    int64_t pages = space_for_step(&store->space) / PAGE_SIZE / WRITES_PER_MOVE, before = store_free_pages(db);
    // While a reader keeps the log, it grows with every step.
    *more = before && (emptied || disk_room(store->scratch) > 2 * store_size(store, true));
    turn_set_syncing(store, false);
    if (*more) db_script(db, arena_printf(&arena, "PRAGMA incremental_vacuum(%" PRId64 ")", pages));
    *more &= store_free_pages(db) < before;
    return db_check(db, error);
}

bool store_compact(Store *store, Waiter *waiter, int64_t lock_wait, Error *error) {
    for (bool more = true; more;) {
        TRY(waiter_check(waiter, error) &&
            turn_take(store, waiter, lock_wait ? time_steady() + lock_wait : NEVER, error));
        turnstile_set_brief(&store->turn, true);
        bool ok = compact_step(store, &more, error);
        turn_leave(store);
        TRY(ok);
    }
    return true;
}

int64_t store_free_pages(Db *db) {
    return DB_RUN(db, "PRAGMA freelist_count");
}
