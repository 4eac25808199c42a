// Opens and closes the store, and tells of its commits.
#include "store/batch.h"
#include "store/catalog.h"
#include "store/checksum.h"
#include "store/db.h"
#include "store/format.h"
#include "store/migration.h"
#include "store/parts.h"
#include "store/private.h"
#include "store/run_history.h"
#include "store/state.h"
#include "store/watermark.h"

#include <sys/stat.h>
#include <unistd.h>

static int note_log_size(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle;
    (void)name;
    ((Store *)context)->log_pages = pages;
    return SQLITE_OK;
}

static void upgrade(Store *store, Db *db) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {db, &arena};
    db_script(db, "BEGIN IMMEDIATE");
    store->options.migrate(store->options.context, db);
    format_upgrade(db);
    migration_merge_runs(db, false);
    Objects dropped = object_list_dropped(&catalog);
    FOR_EACH (object, dropped) object_freeze_retention(&catalog, *object);
    Objects users = object_list(&catalog, ACCOUNT_ID, KIND_USER, 0);
    FOR_EACH (user, users) STATE_SET(UserState, &catalog, (*user)->id, stage_name, (*user)->name);
    db_script(db, "COMMIT; PRAGMA wal_checkpoint");
}

static bool open_writer(Store *store, Error *error) {
    bool fresh, read_only = store->options.read_only;
    if (!read_only) {
        space_open(&store->space, store->options.directory);
        space_lend_reserve(&store->space);
    }
    Db *db = store->writer = read_only ? pool_connect(store, error)
                                       : db_open(store->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    TRY(db && format_check_database(db, &fresh, error));
    TRY(watermark_check(store->options.directory, db, fresh, error));
    batch_register(db);
    if (fresh && read_only) return FAIL(error, ENOENT, "there is no store to mount read-only");
    if (fresh) {
        checksum_reserve(db->handle);
        db_script(db, "PRAGMA secure_delete = ON"); // or a page that is freed as soon as it is added is never written
        // The header gets its numbers before the log is turned on, so that it names the format without the log.
        db_script(db, "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; BEGIN");
        format_upgrade(db);
        migration_merge_runs(db, false);
        db_script(db, "COMMIT");
        TRY(sync_path(arena_printf(&store->arena, "%s/..", store->options.directory), error));
    }
    if (!read_only)
        db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                      "PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 16777216;");
    if (!read_only && DB_RUN(db, "PRAGMA user_version") < STORE_FORMAT) upgrade(store, db);
    if (!read_only) store->group.watermark = watermark_open(store->options.directory);
    sqlite3_wal_hook(db->handle, note_log_size, store);
    space_restore_reserve(&store->space);
    if (!read_only) store->last_run = runs_last_id(db);
    store->version = store_state(db).version;
    store->serial = store_state(db).serial;
    bool manual = store->options.manual_clock;
    clock_start(store->clock, manual, DB_RUN(db, "SELECT time FROM state"),
                manual ? DB_RUN(db, "SELECT max(time) FROM marks") : 0);
    return db_check(db, error);
}

Store *store_open(const StoreOptions *options, Clock *clock, Error *error) {
    bool fresh;
    if (!options->read_only && mkdir(options->directory, PRIVATE_FOLDER) != 0 && errno != EEXIST) {
        error_from_errno(error, "create the store's directory");
        return NULL;
    }
    TRY(format_check_directory(options->directory, &fresh, error));
    if (fresh && options->read_only) return FAIL_NULL(error, ENOENT, NOWHERE, "there is no store to mount read-only");
    TRY(options->read_only || tree_make_private(options->directory, error));
    Store *store = memory_alloc(sizeof *store);
    store->options = *options;
    store->options.directory = arena_text(&store->arena, options->directory);
    store->path = arena_printf(&store->arena, "%s/" STORE_DATABASE, options->directory);
    store->log_path = arena_printf(&store->arena, "%s-wal", store->path);
    store->scratch = options->read_only ? "/var/tmp" : store->options.directory;
    store->clock = clock;
    store->space.database = store->space.reserve = -1;
    group_commit_init(&store->group, store->log_path);
    turnstile_init(&store->turn);
    mutex_init(&store->mutex, LOCK_STORE);
    mutex_init(&store->starting, LOCK_SNAPSHOT);
    assert(options->read_only || !options->unlocked);
    store->lock = options->unlocked ? -1 : format_lock(options->directory, options->read_only, error);
    if ((options->unlocked || store->lock >= 0) && open_writer(store, error))
        store->sequences = sequences_open(options->directory, options->read_only, options->relaxed_sync, error);
    if (store->sequences) return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (store->checkpointing) pthread_join(store->checkpointer, NULL);
    for (Db *db = store->idle, *next; db; db = next) {
        next = db->next;
        db_close(db);
    }
    while (store->overlay_count) overlay_free(store->overlays[--store->overlay_count]);
    if (store->sequences) sequences_close(store->sequences, store->writer, store->log_path);
    sequences_free(store->sequences);
    db_close(store->writer); // last, so that it is the one to checkpoint
    space_close(&store->space);
    if (store->group.watermark >= 0) close(store->group.watermark);
    if (store->lock >= 0) close(store->lock);
    arena_free(&store->arena);
    free(store);
}

const char *store_scratch(const Store *store) {
    return store->scratch;
}

Sequences *store_sequences(const Store *store) {
    return store->sequences;
}

int64_t store_size(const Store *store, bool log) {
    struct stat status;
    return stat(log ? store->log_path : store->path, &status) == 0 ? status.st_size : 0;
}

StoreState store_state(Db *db) {
    SCOPED_QUERY(query, db, "SELECT version, serial FROM state");
    return db_next(&query) ? (StoreState){db_int(&query, 0), db_int(&query, 1)} : (StoreState){0};
}

int64_t store_version(Store *store) {
    LOCKED(&store->mutex);
    return store->version;
}

int64_t store_serial(Store *store) {
    LOCKED(&store->mutex);
    return store->serial;
}

bool store_await(Store *store, int64_t serial, Waiter *waiter, int64_t until, Error *error) {
    LOCKED(&store->mutex);
    while (store->serial <= serial && time_steady() < until)
        TRY(wait_queue_sleep(&store->awaiting, &store->mutex, waiter, until, error));
    return true;
}
