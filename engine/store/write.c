// The turn to write, and the transaction of whoever has it.
#include "store/db.h"
#include "store/parts.h"
#include "store/watermark.h"

void write_stop_yielding(Write *write) {
    turnstile_set_brief(&write->store->turn, false);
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

bool store_is_in_doubt(Store *store) {
    return store->group.doubtful;
}

void turn_set_syncing(Store *store, bool syncing) {
    if (syncing == store->syncing) return;
    db_script(store->writer, syncing ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    if (!store->writer->failure.code) store->syncing = syncing;
}

Write write_on(Store *store, Db *db) {
    StoreState state = store_state(db);
    return (Write){.store = store,
                   .db = db,
                   .version = state.version + 1,
                   .serial = state.serial + 1,
                   .first_version = state.version + 1,
                   .nonce = (int64_t)(random_bits() >> 32),
                   .changes_before = sqlite3_total_changes64(db->handle),
                   .sequences = store->sequences};
}

// The caller has its turn.
static Write *begin_write(Store *store, bool durable, Error *error) {
    Db *db = store->writer;
    space_lend_reserve(&store->space);
    checkpoint_clear_doubt(store);
    durable &= !store->options.relaxed_sync;
    store->sharing = durable && (store_is_wanted(store) || group_commit_is_behind(&store->group));
    turn_set_syncing(store, durable && !store->sharing);
    DB_RUN(db, "BEGIN IMMEDIATE");
    store->write = write_on(store, db);
    if (db_check(db, error)) return &store->write;
    turn_leave(store);
    return NULL;
}

Write *store_write(Store *store, Waiter *waiter, int64_t until, bool durable, Error *error) {
    return turn_take(store, waiter, until, error) ? begin_write(store, durable, error) : NULL;
}

Write *store_write_if_free(Store *store) {
    if (store->options.read_only || !turnstile_try_briefly(&store->turn)) return NULL;
    checkpoint_join(store);
    return begin_write(store, false, &(Error){0});
}

bool store_yield(Store *store, Waiter *waiter, int64_t from) {
    bool yielded = waiter->yielded;
    waiter->yields_to = from == NEVER ? NULL : &store->turn;
    waiter->yields_from = from;
    waiter->yielded = false;
    return yielded;
}

static void announce(Store *store, int64_t version, int64_t serial) {
    LOCKED(&store->mutex);
    assert(serial >= store->serial); // commits are announced in order
    store->version = version;
    store->serial = serial;
    wait_queue_wake(&store->awaiting);
}

bool write_commit(Write *write, Error *error) {
    Store *store = write->store;
    assert(write == &store->write && turnstile_is_held(&store->turn));
    store->options.committing(store->options.context, write);
    sequences_record(store->sequences, write->db);
    int64_t size = DB_RUN(write->db, "PRAGMA page_count") * PAGE_SIZE;
    if (!write->db->failure.code) space_claim(&store->space, size, write->tables.count, &write->db->failure);
    int64_t now = clock_begin_commit(store->clock), wall = time_wall();
    FOR_EACH (table, write->tables)
        DB_RUN(write->db, "UPDATE marks SET time = ?, wall = ? WHERE object = ? AND version >= ?", INT(now), INT(wall),
               INT(*table), INT(write->first_version));
    int64_t version = write->tables.count ? write->version : write->version - 1;
    int64_t serial = write->serial;
    DB_RUN(write->db, "UPDATE state SET version = ?, serial = ?, time = ?", INT(version), INT(serial), INT(now));
    bool sharing = store->sharing;
    if (sharing) group_commit_promise(&store->group, serial);
    DB_RUN(write->db, "COMMIT");
    clock_end_commit(store->clock, write->tables.count && !write->db->failure.code);
    if (!db_check(write->db, error)) {
        turn_leave(store);
        return false;
    }
    if (store->syncing) watermark_set(store->group.watermark, serial);
    sequences_committed(store->sequences);
    announce(store, version, serial);
    store->options.committed(store->options.context, write, store->crowded);
    checkpoint_after_commit(store);
    if (!sharing || group_commit_await(&store->group, serial, error)) return true;
    error_append(error, "; the transaction is committed, but a loss of power may undo it");
    return false;
}

void store_await_durable(Store *store, int64_t serial) {
    group_commit_await(&store->group, serial, &(Error){0});
}

void write_rollback(Write *write) {
    if (write->overlay)
        pool_end_overlay(write);
    else
        turn_leave(write->store);
}

void write_next_version(Write *write) {
    assert(!write->overlay && write->tables.count); // a write set has one version
    write->version++;
}

Savepoint write_save(Write *write) {
    Savepoint savepoint = {write->version, write->tables.count,
                           write->db->log ? rows_mark(write->db->log) : (RowsMark){0},
                           sqlite3_total_changes64(write->db->handle) == write->changes_before};
    if (!savepoint.at_start) DB_RUN(write->db, "SAVEPOINT step");
    return savepoint;
}

void write_keep(Write *write, Savepoint savepoint) {
    if (!savepoint.at_start) DB_RUN(write->db, "RELEASE step");
}

bool write_undo(Write *write, Savepoint savepoint) {
    if (sqlite3_get_autocommit(write->db->handle)) return false; // SQLite has undone it all, and the failure says why
    write->db->failure.code = 0;
    write->version = savepoint.version;
    write->tables.count = savepoint.tables;
    if (write->db->log) rows_truncate(write->db->log, savepoint.logged, &write->db->failure);
    db_script(write->db, savepoint.at_start ? "ROLLBACK; BEGIN IMMEDIATE" : "ROLLBACK TO step; RELEASE step");
    return !write->db->failure.code;
}

bool store_sync(Store *store, Error *error) {
    if (store->options.relaxed_sync) return true;
    int64_t serial = store_serial(store);
    group_commit_promise(&store->group, serial);
    return group_commit_await(&store->group, serial, error);
}
