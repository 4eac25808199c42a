// Lends out connections that read, and overlays.
#include "store/db.h"
#include "store/format.h"
#include "store/migration.h"
#include "store/parts.h"

enum { IDLE_READERS = 16, READING_KILOBYTES = 10000 };

Db *pool_connect(Store *store, Error *error) {
    return store->options.read_only
               ? format_open_untouched(store->options.directory, store->options.beside_mount, error)
               : db_open(store->path, SQLITE_OPEN_READONLY, error);
}

static Db *take_idle(Store *store) {
    LOCKED(&store->mutex);
    Db *db = store->idle;
    if (db) {
        store->idle = db->next;
        store->idle_count--;
    }
    return db;
}

// One starts at a time. With many tables, reading the schema takes long, and all who came meanwhile would each open a
// connection and read it too.
Db *store_read(Store *store, Error *error) {
    LOCKED(&store->starting);
    Db *db = take_idle(store);
    if (!db) {
        TRY(db = pool_connect(store, error));
        db_script(db, "PRAGMA threads = 1"); // for sorting
        if (store->options.read_only && DB_RUN(db, "PRAGMA user_version") < STORE_FORMAT) {
            format_pretend(db);
            migration_merge_runs(db, true);
            store->options.migrate(store->options.context, db);
        }
    }
    db_size_cache(db, READING_KILOBYTES);
    DB_RUN(db, "BEGIN");
    store_state(db); // the snapshot starts at the first read
    if (db_check(db, error)) return db;
    db_close(db);
    return NULL;
}

static bool keep_idle(Store *store, Db *db) {
    LOCKED(&store->mutex);
    if (db->failure.code || store->idle_count == IDLE_READERS) return false;
    // The pool is a stack, so only its top is likely to need its pages again.
    if (store->idle && store->idle->next) sqlite3_db_release_memory(store->idle->next->handle);
    db->next = store->idle;
    store->idle = db;
    store->idle_count++;
    return true;
}

void store_read_end(Store *store, Db *db) {
    db_end_transaction(db);
    if (!keep_idle(store, db)) db_close(db);
}

static Overlay *take_overlay(Store *store) {
    LOCKED(&store->mutex);
    return store->overlay_count ? store->overlays[--store->overlay_count] : NULL;
}

static bool keep_overlay(Store *store, Overlay *overlay) {
    LOCKED(&store->mutex);
    return store->overlay_count < IDLE_OVERLAYS && (store->overlays[store->overlay_count++] = overlay);
}

void pool_end_overlay(Write *write) {
    Store *store = write->store;
    rows_release(write->db->log);
    write->db->log = NULL;
    if (!overlay_end(write->overlay) || !keep_overlay(store, write->overlay)) overlay_free(write->overlay);
    store_read_end(store, write->guard);
    arena_free(&write->arena);
    free(write);
}

Write *store_write_privately(Store *store, Error *error) {
    if (store->options.read_only) return FAIL_NULL(error, EROFS, NOWHERE, "the store is mounted read-only");
    Overlay *overlay = take_overlay(store);
    TRY(overlay || (overlay = overlay_new(store->scratch, error)));
    Db *guard = store_read(store, error);
    if (!guard) {
        overlay_free(overlay);
        return NULL;
    }
    Write *write = memory_alloc(sizeof *write);
    *write = write_on(store, overlay_begin(overlay, guard));
    write->overlay = overlay;
    write->guard = guard;
    write->db->log = rows_new(store->scratch, (Fields){&(Field){"", type_of(TYPE_BINARY)}, 1});
    if (db_check(write->db, error)) return write;
    pool_end_overlay(write);
    return NULL;
}
