// Lends out connections that read.
#include "store/db.h"
#include "store/format.h"
#include "store/migration.h"
#include "store/parts.h"

enum { IDLE_READERS = 16, READING_KILOBYTES = 10000 };

Db *pool_connect(Store *store, Error *error) {
    const StoreOptions *options = &store->options;
    Db *db = store->converted.directory ? format_open_untouched(store->converted.directory, false, error)
             : options->read_only       ? format_open_untouched(options->directory, options->beside_mount, error)
                                        : db_open(store->path, SQLITE_OPEN_READONLY, error);
    if (db) db->store = store;
    return db;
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

Db *store_read(Store *store, Error *error) {
    Db *db = take_idle(store);
    TRY(db || (db = pool_connect(store, error)));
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
