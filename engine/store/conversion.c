// Copies the catalog and the histories here. store/old_rows.c converts the tables' rows.
#include "store/conversion.h"

#include "store/old_rows.h"
#include "store/parts.h"
#include "store/private.h"
#include "store/run_history.h"
#include "store/state.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_DATABASE STORE_DATABASE ".new"
#define COPY_PREFIX READ_ONLY_SCRATCH "/.firnfs-converted-"

// Adds to a table of the new database what a query of the old one gives. An older store may lack its `source`.
static void copy(Db *old, Db *db, const char *source, const char *target, const char *values) {
    SCOPED_ARENA(arena);
    if (!DB_RUN(old, "SELECT 1 FROM sqlite_schema WHERE name = ?", STR(source))) return;
    SCOPED_QUERY(rows, old, arena_printf(&arena, "SELECT %s FROM %s", values, source));
    int count = rows.statement ? sqlite3_column_count(rows.statement) : 0;
    SCOPED_BUFFER(sql);
    buffer_printf(&sql, "INSERT INTO %s VALUES (?", target);
    for (int i = 1; i < count; i++) buffer_text(&sql, ", ?");
    buffer_char(&sql, ')');
    SCOPED_QUERY(insert, db, buffer_string(&sql));
    while (insert.statement && db_next(&rows)) {
        for (int i = 0; i < count; i++)
            sqlite3_bind_value(insert.statement, i + 1, sqlite3_column_value(rows.statement, i));
        db_next(&insert);
    }
}

static void copy_catalog(Db *old, Db *db) {
    static const char *const unchanged[] = {"state",       "objects", "properties", "keys",  "links",  "grants",
                                            "attachments", "streams", "marks",      "memos", "rejects"};
    DB_RUN(db, "DELETE FROM state");
    for (int i = 0; i < COUNT_OF(unchanged); i++) copy(old, db, unchanged[i], unchanged[i], "*");
    copy(old, db, "columns", "columns", "*, NULL");
    copy(old, db, "feeds", "feeds", "*, NULL, NULL, NULL, NULL, NULL");
    copy(old, db, "copy_errors", "copy_errors", "rowid, *");
    copy(old, db, "deliveries", "deliveries", "rowid, *");
    copy(old, db, "descriptions", "descriptions",
         "object, rowid, inputs, lag_type, lag, query, valid_from, valid_to, state, origin");
    DB_RUN(db, "DELETE FROM sqlite_sequence");
    copy(old, db, "sqlite_sequence", "sqlite_sequence", "*");
    DB_RUN(db, "DELETE FROM sqlite_sequence WHERE name NOT IN ('objects', 'feeds')");
}

// SQL for the number of the name that a column holds, or 0.
static const char *number_of(Arena *arena, const char *column, const char *const *names, int count) {
    const char *cases = "";
    for (int i = 0; i < count; i++)
        if (names[i]) cases = arena_printf(arena, "%s WHEN '%s' THEN %d", cases, names[i], i);
    return arena_printf(arena, "CASE %s%s ELSE 0 END", column, cases);
}

#define NUMBER_OF(column, names) number_of(&arena, column, names, COUNT_OF(names))
// A count in a refresh's JSON. If it has none, this reads the whole object, which gives 0.
#define STATISTIC(key) "CAST(ltrim(substr(statistics, instr(statistics, '" key "')), '" key "\":') AS INT)"
#define COPY_RUNS(source, ...) copy(old, db, source, "runs", arena_printf(&arena, __VA_ARGS__))

// There were five histories. The details come in the order that store/run_history.c gives them.
static void copy_runs(Db *old, Db *db) {
    static const char *const statuses[] = {
        [RUN_SUCCEEDED] = "Loaded", [RUN_FAILED] = "Load failed", [RUN_PARTIALLY_LOADED] = "Partially loaded"};
    SCOPED_ARENA(arena);
    const char *state = NUMBER_OF("state", RUN_STATES);
    COPY_RUNS(
        "graph_runs",
        "%d, id, root, 0, name, %s, scheduled, 0, %s, completed, NULL, 0, NULL, owner, database_name, schema_name,"
        " group_id, config, attempt, graph_version, first_scheduled, next_scheduled",
        GRAPH_RUN, NUMBER_OF("origin", RUN_ORIGINS[GRAPH_RUN]), state);
    COPY_RUNS(
        "task_runs",
        "%d, id, task, graph_run, name, 0, scheduled, started, %s, completed, query_id, error_code, error_message,"
        " body, condition, size, return_value, elapsed, NULL, NULL, NULL, NULL",
        TASK_RUN, state);
    COPY_RUNS("alert_runs",
              "%d, id, alert, 0, NULL, %s, scheduled, 0, %s, completed, action_id, error_code, error_message,"
              " condition_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL",
              ALERT_RUN, NUMBER_OF("origin", RUN_ORIGINS[ALERT_RUN]), state);
    COPY_RUNS("refreshes",
              "%d, id, object, 0, NULL, %s, data_time, data_time, %s, ended, query_id, CAST(code AS INT), message, %s,"
              " reason, target, lag * 1000000000, %s * 1000000, %s, %s, NULL, NULL",
              REFRESH_RUN, NUMBER_OF("origin", RUN_ORIGINS[REFRESH_RUN]), state, NUMBER_OF("action", REFRESH_ACTIONS),
              STATISTIC("executionTimeMs"), STATISTIC("numInsertedRows"), STATISTIC("numDeletedRows"));
    COPY_RUNS("loads",
              "%d, id, target, pipe, NULL, 0, time, time, %s, time, NULL, 0, message, path, location, size, parsed,"
              " loaded, errors, error_limit, column, line",
              LOAD_RUN, NUMBER_OF("status", statuses));
}

static void add_notes(Db *db) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {db, &arena};
    Objects dropped = object_list_dropped(&catalog);
    FOR_EACH (object, dropped) object_freeze_retention(&catalog, *object);
    Objects users = object_list(&catalog, ACCOUNT_ID, KIND_USER, 0);
    FOR_EACH (user, users) STATE_SET(UserState, &catalog, (*user)->id, stage_name, (*user)->name);
}

// The new database needs no journal, since it counts only once it is whole.
static bool convert(Db *old, const char *path, const StoreOptions *options, Error *error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_FILE); // SQLite would let others read it
    if (file < 0) return FAIL_ERRNO(error, "create the converted database");
    close(file);
    Db *db = db_open(path, SQLITE_OPEN_READWRITE, error);
    TRY(db);
    Store store = {.options.segment_rows = options->segment_rows};
    Write write = {&store, db};
    db->store = &store;
    db_script(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    format_create(db);
    db_script(db, "BEGIN");
    db_script(old, "SAVEPOINT conversion");
    copy_catalog(old, db);
    copy_runs(old, db);
    old_rows_convert(old, &write);
    if (options->migrate) options->migrate(options->context, db);
    add_notes(db);
    db_script(old, "RELEASE conversion");
    db_script(db, "COMMIT");
    bool ok = db_check(old, error) && db_check(db, error);
    db_close(db);
    arena_free(&write.arena);
    if (!ok) error_prefix(error, "cannot convert the store to format %d: ", STORE_FORMAT);
    return ok;
}

// The old database's log must be gone for good before the new one has its name, or it would be applied to that.
static bool retire(Db *old, const char *directory, Error *error) {
    SCOPED_ARENA(arena);
    bool is_busy = DB_RUN(old, "PRAGMA wal_checkpoint(TRUNCATE)");
    bool ok =
        db_check(old, error) && (!is_busy || FAIL(error, EBUSY, "another program is reading the store's database"));
    db_close(old);
    TRY(ok && sync_path(arena_printf(&arena, "%s/" STORE_DATABASE, directory), error));
    unlink(arena_printf(&arena, "%s/" STORE_DATABASE "-wal", directory));
    unlink(arena_printf(&arena, "%s/" STORE_DATABASE "-shm", directory));
    return sync_path(directory, error);
}

bool conversion_replace(Db *old, const StoreOptions *options, Error *error) {
    SCOPED_ARENA(arena);
    const char *directory = options->directory;
    const char *path = arena_printf(&arena, "%s/" NEW_DATABASE, directory);
    unlink(path); // of an attempt that was cut short
    bool ok = convert(old, path, options, error) && sync_path(path, error);
    if (ok)
        ok = retire(old, directory, error);
    else
        db_close(old);
    if (ok && rename(path, arena_printf(&arena, "%s/" STORE_DATABASE, directory)) != 0)
        ok = FAIL_ERRNO(error, "put the converted database in place");
    if (!ok) unlink(path);
    return ok && sync_path(directory, error);
}

void conversion_discard(ConvertedCopy *copy) {
    SCOPED_ARENA(arena);
    if (!copy->directory) return;
    if (unlink(arena_printf(&arena, "%s/" STORE_DATABASE, copy->directory)) == 0) rmdir(copy->directory);
    close(copy->lock);
    copy->directory = NULL;
}

// False if another process has it.
static bool lock_copy(const char *directory, int operation, ConvertedCopy *copy) {
    int lock = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    bool ok = lock >= 0 && fstat(lock, &status) == 0 && status.st_uid == geteuid() && flock(lock, operation) == 0;
    if (ok)
        *copy = (ConvertedCopy){directory, lock};
    else if (lock >= 0)
        close(lock);
    return ok;
}

// Those of processes that were killed. A folder has no database until its maker has locked it.
static void discard_abandoned(void) {
    glob_t found;
    if (glob(COPY_PREFIX "??????", GLOB_NOSORT, NULL, &found) != 0) return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ConvertedCopy copy;
        if (lock_copy(found.gl_pathv[i], LOCK_EX | LOCK_NB, &copy)) conversion_discard(&copy);
    }
    globfree(&found);
}

bool conversion_copy(Db *old, const StoreOptions *options, Arena *arena, ConvertedCopy *copy, Error *error) {
    discard_abandoned();
    char *directory = arena_text(arena, COPY_PREFIX "XXXXXX");
    if (!mkdtemp(directory) || !lock_copy(directory, LOCK_EX, copy))
        return FAIL_ERRNO(error, "make a folder in " READ_ONLY_SCRATCH " for a copy of the store in today's format");
    if (convert(old, arena_printf(arena, "%s/" STORE_DATABASE, directory), options, error)) return true;
    conversion_discard(copy);
    return false;
}
