// Opens the store, lends out connections, and commits and checkpoints.
#include "store/store.h"

#include "base/spool.h"
#include "store/batch.h"
#include "store/format.h"
#include "store/group_commit.h"
#include "store/overlay.h"
#include "store/space.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PAGE_SIZE = 8192,
    CHECKPOINT_PAGES = 1000,
    BULK_PAGES = 4000,
    CROWDED_PAGES = 4000,
    IDLE_READERS = 16,
    IDLE_OVERLAYS = 4,
    READING_KILOBYTES = 10000
};

#define LOOK_AGAIN (20 * MILLISECOND)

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
    bool syncing, sharing; // the transaction syncs by itself; or it leaves that to `log`
    int log_pages;
    bool crowded, checkpointing;
    pthread_t checkpointer;

    atomic_bool yielding; // whoever has the turn will soon give it up unasked
    GroupCommit group;
    Identities identities;
    Mutex starting; // a snapshot

    Mutex mutex; // guards what follows
    Db *idle;
    int idle_count;
    Overlay *overlays[IDLE_OVERLAYS];
    int overlay_count;
    int64_t serial;
    WaitQueue awaiting;
};

static int note_log_size(void *context, sqlite3 *handle, const char *name, int pages) {
    (void)handle, (void)name;
    ((Store *)context)->log_pages = pages;
    return SQLITE_OK;
}

static Db *open_reader(Store *store, Error *error) {
    return store->options.read_only ? format_open_untouched(store->options.directory, false, error)
                                    : db_open(store->path, SQLITE_OPEN_READONLY, error);
}

static bool open_writer(Store *store, Error *error) {
    bool fresh, read_only = store->options.read_only;
    if (!read_only) space_open(&store->space, store->options.directory), space_lend_reserve(&store->space);
    Db *db = store->writer =
        read_only ? open_reader(store, error) : db_open(store->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    TRY(db && format_check_database(db, &fresh, error));
    batch_register(db->handle);
    if (fresh && read_only) return FAIL(error, ENOENT, "there is no store to mount read-only");
    if (fresh) {
        // The header gets its numbers before the log is turned on, so that it names the format without the log.
        db_script(db, "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; BEGIN");
        format_upgrade(db);
        db_script(db, "COMMIT");
        TRY(sync_path(arena_printf(&store->arena, "%s/..", store->options.directory), error));
    }
    if (!read_only)
        db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                      "PRAGMA cache_size = -16000; PRAGMA journal_size_limit = 16777216;");
    if (!read_only && DB_RUN(db, "PRAGMA user_version") < STORE_FORMAT) {
        db_script(db, "BEGIN IMMEDIATE");
        format_upgrade(db);
        db_script(db, "COMMIT; PRAGMA wal_checkpoint");
    }
    sqlite3_wal_hook(db->handle, note_log_size, store);
    space_restore_reserve(&store->space);
    store->serial = store_state(db).serial;
    clock_start(store->clock, store->options.manual_clock, DB_RUN(db, "SELECT time FROM state"));
    return db_check(db, error);
}

Store *store_open(const StoreOptions *options, Clock *clock, Error *error) {
    bool fresh;
    if (!options->read_only && mkdir(options->directory, 0700) != 0 && errno != EEXIST) {
        error_from_errno(error, "create the store's directory");
        return NULL;
    }
    TRY(format_check_directory(options->directory, &fresh, error));
    if (fresh && options->read_only) return FAIL_NULL(error, ENOENT, NOWHERE, "there is no store to mount read-only");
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
    identities_init(&store->identities);
    mutex_init(&store->mutex, LOCK_STORE);
    mutex_init(&store->starting, LOCK_SNAPSHOT);
    store->lock = format_lock(options->directory, options->read_only, error);
    if (store->lock >= 0 && open_writer(store, error)) return store;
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
    db_close(store->writer); // last, so that it is the one to checkpoint
    space_close(&store->space);
    if (store->lock >= 0) close(store->lock);
    arena_free(&store->arena);
    free(store);
}

const char *store_scratch(const Store *store) {
    return store->scratch;
}

int64_t store_size(const Store *store, bool log) {
    struct stat status;
    return stat(log ? store->log_path : store->path, &status) == 0 ? status.st_size : 0;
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
        TRY(db = open_reader(store, error));
        db_script(db, "PRAGMA threads = 1"); // for sorting
        if (store->options.read_only) format_pretend(db);
    }
    db_size_cache(db, READING_KILOBYTES);
    DB_RUN(db, "BEGIN");
    store_state(db); // the snapshot starts at the first read
    if (db_check(db, error)) return db;
    db_close(db);
    return NULL;
}

static void end_transaction(Db *db) {
    assert(!db->open_queries); // another thread is about to have the connection
    db->failure.code = 0;
    if (!sqlite3_get_autocommit(db->handle)) DB_RUN(db, "ROLLBACK");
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
    end_transaction(db);
    if (!keep_idle(store, db)) db_close(db);
}

StoreState store_state(Db *db) {
    SCOPED_QUERY(query, db, "SELECT version, serial FROM state");
    return db_next(&query) ? (StoreState){db_int(&query, 0), db_int(&query, 1)} : (StoreState){0};
}

int64_t store_serial(Store *store) {
    LOCKED(&store->mutex);
    return store->serial;
}

static void join_checkpointer(Store *store) {
    LOCKED(&store->mutex);
    if (store->checkpointing) pthread_join(store->checkpointer, NULL);
    store->checkpointing = false;
}

void write_set_yielding(Write *write, bool yielding) {
    write->store->yielding = yielding;
}

// No wait times out on work that is not another transaction.
static bool take_turn(Store *store, Waiter *waiter, int64_t until, Error *error) {
    if (store->options.read_only) return FAIL(error, EROFS, "the store is mounted read-only");
    for (bool again = true; again; until = time_steady() + LOOK_AGAIN) {
        again = store->yielding;
        if (turnstile_enter(&store->turn, waiter, until, error)) return join_checkpointer(store), true;
        again = (again || store->yielding) && error->code == EBUSY;
    }
    if (error->code == EBUSY) error_append(error, ": another transaction is writing (see LOCK_TIMEOUT)");
    return false;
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

static bool truncate_log(Store *store) {
    return run_checkpoint(store, SQLITE_CHECKPOINT_TRUNCATE, &(int){0}) == SQLITE_OK;
}

static void leave_turn(Store *store) {
    assert(turnstile_is_held(&store->turn));
    Db *db = store->writer;
    bool full = db->failure.code == ENOSPC || space_is_short(&store->space);
    end_transaction(db);
    if (store->write.deleting) db_script(db, "PRAGMA secure_delete = ON");
    db->failure.code = 0;
    if (full) truncate_log(store), space_restore_reserve(&store->space);
    arena_free(&store->write.arena);
    if (store->write.identities) identities_release(&store->identities);
    store->write.identities = NULL;
    store->write.deleting = false;
    store->yielding = false;
    turnstile_leave(&store->turn);
}

bool store_is_wanted(Store *store) {
    return turnstile_is_wanted(&store->turn);
}

bool store_is_yielding(Store *store) {
    return store->yielding;
}

bool store_is_in_doubt(Store *store) {
    return store->group.doubtful;
}

// After a failed sync the kernel may hold pages of the log that it will never write. A checkpoint writes them anew.
static void clear_doubt(Store *store) {
    if (!store->group.doubtful) return;
    int status = sqlite3_wal_checkpoint_v2(store->writer->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (status == SQLITE_OK)
        store->group.doubtful = false;
    else
        db_fail(store->writer, status);
}

static void set_syncing(Store *store, bool syncing) {
    if (syncing == store->syncing) return;
    db_script(store->writer, syncing ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    if (!store->writer->failure.code) store->syncing = syncing;
}

static Write write_on(Store *store, Db *db) {
    StoreState state = store_state(db);
    return (Write){.store = store,
                   .db = db,
                   .version = state.version + 1,
                   .serial = state.serial + 1,
                   .nonce = (int64_t)(random_bits() >> 32),
                   .changes_before = sqlite3_total_changes64(db->handle),
                   .identities = &store->identities};
}

// The caller has its turn.
static Write *begin_write(Store *store, bool durable, Error *error) {
    Db *db = store->writer;
    space_lend_reserve(&store->space);
    clear_doubt(store);
    durable &= !store->options.relaxed_sync;
    store->sharing = durable && (store_is_wanted(store) || group_commit_is_behind(&store->group));
    set_syncing(store, durable && !store->sharing);
    DB_RUN(db, "BEGIN IMMEDIATE");
    identities_hold(&store->identities);
    store->write = write_on(store, db);
    if (db_check(db, error)) return &store->write;
    leave_turn(store);
    return NULL;
}

Write *store_write(Store *store, Waiter *waiter, int64_t until, bool durable, Error *error) {
    return take_turn(store, waiter, until, error) ? begin_write(store, durable, error) : NULL;
}

Write *store_write_if_free(Store *store) {
    TRY(!store->options.read_only && turnstile_try(&store->turn));
    join_checkpointer(store);
    return begin_write(store, false, &(Error){0});
}

static Overlay *take_overlay(Store *store) {
    LOCKED(&store->mutex);
    return store->overlay_count ? store->overlays[--store->overlay_count] : NULL;
}

static bool keep_overlay(Store *store, Overlay *overlay) {
    LOCKED(&store->mutex);
    return store->overlay_count < IDLE_OVERLAYS && (store->overlays[store->overlay_count++] = overlay);
}

static void end_privately(Write *write) {
    Store *store = write->store;
    rows_release(write->db->log);
    write->db->log = NULL;
    if (!overlay_end(write->overlay) || !keep_overlay(store, write->overlay)) overlay_free(write->overlay);
    store_read_end(store, write->guard);
    identities_release(&store->identities);
    arena_free(&write->arena);
    free(write);
}

Write *store_write_privately(Store *store, Error *error) {
    if (store->options.read_only) return FAIL_NULL(error, EROFS, NOWHERE, "the store is mounted read-only");
    Overlay *overlay = take_overlay(store);
    TRY(overlay || (overlay = overlay_new(store->scratch, error)));
    Db *guard = store_read(store, error);
    if (!guard) return overlay_free(overlay), NULL;
    identities_hold(&store->identities);
    Write *write = memory_alloc(sizeof *write);
    *write = write_on(store, overlay_begin(overlay, guard));
    write->overlay = overlay, write->guard = guard;
    write->db->log = rows_new(store->scratch, (Fields){&(Field){"", type_of(TYPE_BINARY)}, 1});
    return db_check(write->db, error) ? write : (end_privately(write), NULL);
}

bool store_yield(Store *store, Waiter *waiter, int64_t from) {
    bool yielded = waiter->yielded;
    waiter->yields_to = from == NEVER ? NULL : &store->turn;
    waiter->yields_from = from;
    waiter->yielded = false;
    return yielded;
}

static void announce(Store *store, int64_t serial) {
    LOCKED(&store->mutex);
    assert(serial >= store->serial); // commits are announced in order
    store->serial = serial;
    wait_queue_wake(&store->awaiting);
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
        set_syncing(store, false);
        format_stamp(store->writer);
    }
    leave_turn(store);
    return NULL;
}

static void *checkpoint_and_leave(void *store) {
    return checkpoint(store) ? restart_log_and_leave(store) : (leave_turn(store), NULL);
}

static void in_background(Store *store, void *(*work)(void *)) {
    mutex_lock(&store->mutex); // until the thread's id is there to be joined
    bool started = store->checkpointing = thread_start(&store->checkpointer, work, store);
    mutex_unlock(&store->mutex);
    if (!started) work(store);
}

// A bulk write is acknowledged before its long checkpoint. Any other does its own, so as not to delay the next.
static void leave_after_commit(Store *store) {
    store->yielding = store->log_pages >= CHECKPOINT_PAGES;
    store->crowded = false;
    if (store->log_pages >= BULK_PAGES)
        in_background(store, checkpoint_and_leave);
    else if (store->yielding && checkpoint(store))
        in_background(store, restart_log_and_leave);
    else
        leave_turn(store);
}

bool write_commit(Write *write, Error *error) {
    Store *store = write->store;
    assert(write == &store->write && turnstile_is_held(&store->turn));
    store->options.committing(store->options.context, write);
    int64_t size = DB_RUN(write->db, "PRAGMA page_count") * PAGE_SIZE;
    if (!write->db->failure.code) space_claim(&store->space, size, write->tables.count, &write->db->failure);
    int64_t now = clock_begin_commit(store->clock), wall = time_wall();
    FOR_EACH (table, write->tables)
        DB_RUN(write->db, "UPDATE marks SET time = ?, wall = ? WHERE object = ? AND version = ?", INT(now), INT(wall),
               INT(*table), INT(write->version));
    DB_RUN(write->db, "UPDATE state SET version = ?, serial = ?, time = ?", INT(write->version - !write->tables.count),
           INT(write->serial), INT(now));
    int64_t serial = write->serial;
    bool sharing = store->sharing;
    if (sharing) group_commit_promise(&store->group, serial);
    DB_RUN(write->db, "COMMIT");
    clock_end_commit(store->clock);
    if (!db_check(write->db, error)) return leave_turn(store), false;
    announce(store, serial);
    store->options.committed(store->options.context, write, store->crowded);
    leave_after_commit(store);
    if (!sharing || group_commit_await(&store->group, serial, error)) return true;
    return error_append(error, "; the transaction is committed, but a loss of power may undo it"), false;
}

// It does not wait, so a failure is left for the commit's sync to report.
void write_flush_early(Write *write) {
    int log = write->store->options.relaxed_sync ? -1 : open(write->store->log_path, O_RDONLY | O_CLOEXEC);
    if (log < 0) return;
    sync_file_range(log, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(log);
}

void store_await_durable(Store *store, int64_t serial) {
    group_commit_await(&store->group, serial, &(Error){0});
}

void write_rollback(Write *write) {
    if (write->overlay)
        end_privately(write);
    else
        leave_turn(write->store);
}

Savepoint write_save(Write *write) {
    Savepoint savepoint = {write->tables.count, write->db->log ? rows_mark(write->db->log) : (RowsMark){0},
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

int64_t write_start_deleting(Write *write) {
    if (!write->deleting) db_script(write->db, "PRAGMA secure_delete = FAST");
    write->deleting = true;
    return DB_RUN(write->db, "PRAGMA freelist_count") + space_for_step(&write->store->space) / PAGE_SIZE;
}

bool store_is_sparse(Db *db) {
    return DB_RUN(db, "PRAGMA freelist_count") > DB_RUN(db, "PRAGMA page_count") / 2 + CHECKPOINT_PAGES;
}

// Moving a page also changes the page that points at it, and the map of those pointers.
static bool compact_step(Store *store, bool *more, Error *error) {
    enum { WRITES_PER_MOVE = 3 };
    SCOPED_ARENA(arena);
    Db *db = store->writer;
    space_lend_reserve(&store->space);
    bool emptied = truncate_log(store);
    int64_t pages = space_for_step(&store->space) / PAGE_SIZE / WRITES_PER_MOVE,
            before = DB_RUN(db, "PRAGMA freelist_count");
    // While a reader keeps the log, it grows with every step.
    *more = before && (emptied || disk_room(store->scratch) > 2 * store_size(store, true));
    set_syncing(store, false);
    if (*more) db_script(db, arena_printf(&arena, "PRAGMA incremental_vacuum(%" PRId64 ")", pages));
    *more &= DB_RUN(db, "PRAGMA freelist_count") < before;
    return db_check(db, error);
}

bool store_compact(Store *store, Waiter *waiter, int64_t lock_wait, Error *error) {
    for (bool more = true; more;) {
        TRY(waiter_check(waiter, error) &&
            take_turn(store, waiter, lock_wait ? time_steady() + lock_wait : NEVER, error));
        store->yielding = true;
        bool ok = compact_step(store, &more, error);
        leave_turn(store);
        TRY(ok);
    }
    return true;
}

bool store_await(Store *store, int64_t serial, Waiter *waiter, int64_t until, Error *error) {
    LOCKED(&store->mutex);
    while (store->serial <= serial && time_steady() < until)
        TRY(wait_queue_sleep(&store->awaiting, &store->mutex, waiter, until, error));
    return true;
}
