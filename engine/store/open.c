// Opens and closes the store.
#include "store/catalog.h"
#include "store/conversion.h"
#include "store/db.h"
#include "store/format.h"
#include "store/parts.h"
#include "store/private.h"
#include "store/run_history.h"
#include "store/watermark.h"

#include <sys/stat.h>
#include <unistd.h>

static int note_log_size(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle;
    (void)name;
    ((Store *)context)->log_pages = pages;
    return SQLITE_OK;
}

static void find_last_ids(Store *store, Db *db) {
    // An object that was rolled back may have left a counter, so its id is not used again.
    int64_t last_object = DB_RUN(db, "SELECT seq FROM sqlite_sequence WHERE name = 'objects'");
    store->last_ids[OBJECTS] = MAX(last_object, sequences_last_object(store->sequences));
    store->last_ids[SEGMENTS] = DB_RUN(db, "SELECT max(id) FROM segments");
    store->last_ids[RUNS] = runs_last_id(db);
    store->last_ids[DESCRIPTIONS] = DB_RUN(db, "SELECT max(id) FROM descriptions");
    store->last_ids[COPY_ERRORS] = DB_RUN(db, "SELECT max(id) FROM copy_errors");
    store->last_ids[DELIVERIES] = DB_RUN(db, "SELECT max(id) FROM deliveries");
}

static bool connect_writer(Store *store, bool *fresh, Error *error) {
    store->writer = store->options.read_only ? pool_connect(store, error)
                                             : db_open(store->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    TRY(store->writer);
    store->writer->store = store;
    return format_check_database(store->writer, fresh, error) &&
           watermark_check(store->options.directory, store->writer, *fresh, error);
}

static bool convert(Store *store, Error *error) {
    Db *old = store->writer;
    store->writer = NULL;
    if (!store->options.read_only) return conversion_replace(old, &store->options, error);
    bool ok = conversion_copy(old, &store->options, &store->arena, &store->converted, error);
    db_close(old);
    return ok;
}

static bool open_writer(Store *store, Error *error) {
    bool fresh, read_only = store->options.read_only;
    if (!read_only) {
        space_open(&store->space, store->options.directory);
        space_lend_reserve(&store->space);
    }
    TRY(connect_writer(store, &fresh, error));
    if (fresh && read_only) return FAIL(error, ENOENT, "there is no store to mount read-only");
    if (!fresh && format_is_old(store->writer)) {
        TRY(convert(store, error));
        if (!read_only) { // it has the old file open
            space_close(&store->space);
            space_open(&store->space, store->options.directory);
        }
        TRY(connect_writer(store, &fresh, error));
    }
    Db *db = store->writer;
    if (fresh) {
        format_create(db);
        TRY(sync_path(arena_printf(&store->arena, "%s/..", store->options.directory), error));
    }
    if (!read_only)
        db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                      "PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 16777216;");
    if (!read_only) store->group.watermark = watermark_open(store->options.directory);
    sqlite3_wal_hook(db->handle, note_log_size, store);
    space_restore_reserve(&store->space);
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
    store->scratch = options->read_only ? READ_ONLY_SCRATCH : store->options.directory;
    db_set_scratch_directory(store->scratch);
    store->clock = clock;
    store->pages = page_cache_new(options->memory);
    store->space.database = store->space.reserve = -1;
    group_commit_init(&store->group, store->log_path);
    turnstile_init(&store->turn);
    mutex_init(&store->mutex, LOCK_STORE);
    assert(options->read_only || !options->unlocked);
    store->lock = options->unlocked ? -1 : format_lock(options->directory, options->read_only, error);
    if ((options->unlocked || store->lock >= 0) && open_writer(store, error))
        store->sequences = sequences_open(options->directory, options->read_only, options->relaxed_sync, error);
    if (store->sequences) find_last_ids(store, store->writer);
    if (store->sequences && db_check(store->writer, error)) return store;
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (store->checkpointing) pthread_join(store->checkpointer, NULL);
    for (Db *db = store->idle, *next; db; db = next) {
        next = db->next;
        db_close(db);
    }
    while (store->idle_scratch_count) db_close(store->idle_scratch[--store->idle_scratch_count]);
    if (store->sequences) sequences_close(store->sequences, store->writer, store->log_path);
    sequences_free(store->sequences);
    db_close(store->writer); // last, so that it is the one to checkpoint
    conversion_discard(&store->converted);
    page_cache_free(store->pages);
    space_close(&store->space);
    if (store->group.watermark >= 0) close(store->group.watermark);
    if (store->lock >= 0) close(store->lock);
    arena_free(&store->arena);
    free(store);
}
