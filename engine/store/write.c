// The transaction of whoever has the turn to write.
#include "store/compaction.h"
#include "store/db.h"
#include "store/parts.h"
#include "store/pending.h"
#include "store/purge.h"
#include "store/segment.h"
#include "store/watermark.h"

// The caller has its turn.
static Write *begin_write(Store *store, bool durable, Error *error) {
    Db *db = store->writer;
    space_lend_reserve(&store->space);
    checkpoint_clear_doubt(store);
    durable &= !store->options.relaxed_sync;
    store->sharing = durable && (store_is_wanted(store) || group_commit_is_behind(&store->group));
    turn_set_syncing(store, durable && !store->sharing);
    DB_RUN(db, "BEGIN IMMEDIATE");
    store->write = write_new(store, db, store_state(db));
    if (db_check(db, error)) return &store->write;
    turn_leave(store);
    return NULL;
}

Write *store_write(Store *store, Waiter *waiter, int64_t until, bool durable, Error *error) {
    return turn_take(store, waiter, until, error) ? begin_write(store, durable, error) : NULL;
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
    purges_finish(write);
    segments_collect(write->db, write->released);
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
    compaction_note_commit(write);
    checkpoint_after_commit(store);
    if (!sharing || group_commit_await(&store->group, serial, error)) return true;
    error_append(error, "; the transaction is committed, but a loss of power may undo it");
    return false;
}

void store_await_durable(Store *store, int64_t serial) {
    group_commit_await(&store->group, serial, &(Error){0});
}

void write_rollback(Write *write) {
    if (write->scratch)
        pending_end(write);
    else
        turn_leave(write->store);
}

void write_next_version(Write *write) {
    assert(write->tables.count);
    write->version++;
}

// The database whose savepoints are the transaction's.
static Db *written(const Write *write) {
    return write->scratch ? write->scratch : write->db;
}

Savepoint write_save(Write *write) {
    Db *db = written(write);
    Savepoint savepoint = {write->version, write->tables.count, write->reliances.count,
                           sqlite3_total_changes64(db->handle) == write->changes_before};
    if (!savepoint.at_start) DB_RUN(db, "SAVEPOINT step");
    return savepoint;
}

void write_keep(Write *write, Savepoint savepoint) {
    if (!savepoint.at_start) DB_RUN(written(write), "RELEASE step");
}

bool write_undo(Write *write, Savepoint savepoint) {
    Db *db = written(write);
    Db *reported = db->reports_to ? db->reports_to : db;
    if (sqlite3_get_autocommit(db->handle)) return false; // SQLite has undone it all, and the failure says why
    db_clear_failure(reported);
    write->version = savepoint.version;
    write->tables.count = savepoint.tables;
    write->reliances.count = savepoint.reliances;
    db_script(db, savepoint.at_start ? "ROLLBACK; BEGIN IMMEDIATE" : "ROLLBACK TO step; RELEASE step");
    return !reported->failure.code;
}

bool store_sync(Store *store, Error *error) {
    if (store->options.relaxed_sync) return true;
    int64_t serial = store_serial(store);
    group_commit_promise(&store->group, serial);
    return group_commit_await(&store->group, serial, error);
}
