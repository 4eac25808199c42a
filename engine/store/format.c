// The schema of each format of the store, and how a store is recognised and upgraded.
#include "store/format.h"

#include "store/checksum.h"
#include "store/db.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x4649524e }; // "FIRN"

// Times are nanoseconds since 1970 on the engine's clock. Besides these tables, each user table N has tN and uN,
// which store/table.h describes.
//
// Few columns have a type, and SQLite will not use an index on one that has none to compare it with an INTEGER. So a
// query that follows an `id` into such a column writes `+id`.
static const char FORMAT_1[] =
    // One row. `serial` counts all commits, and `version` those that changed a table.
    "CREATE TABLE state(version, serial, time);"
    "INSERT INTO state VALUES (0, 0, 0);"
    // `dropped` is 0 while the object lives. `session` is 0 unless it is temporary. `names` is Kind.names.
    "CREATE TABLE objects(id INTEGER PRIMARY KEY AUTOINCREMENT, parent, kind, names, name, owner, created, dropped, "
    "session);"
    "CREATE INDEX objects_by_name ON objects(parent, names, name, dropped);"
    // Options have keys in upper case, and the engine's own notes in lower case.
    "CREATE TABLE properties(object, key, value, PRIMARY KEY (object, key)) WITHOUT ROWID;"
    "CREATE TABLE columns(object, id, name, type, not_null, fallback, start, step, next, comment, PRIMARY KEY (object, "
    "id)) WITHOUT ROWID;"
    "CREATE TABLE keys(object, id, kind, name, columns, target, PRIMARY KEY (object, id)) WITHOUT ROWID;"
    "CREATE TABLE marks(object, version, time, wall, last_row, last_undo, row_count, inserted, updated, deleted, nonce,"
    " PRIMARY KEY (object, version)) WITHOUT ROWID;"
    // `append_only` is 2 for INSERT_ONLY.
    "CREATE TABLE streams(object INTEGER PRIMARY KEY, source, append_only, initial, offset, renewed, moved);"
    // What an object stands on: a task's predecessors, or the tables that a stream follows.
    "CREATE TABLE links(object, kind, target, PRIMARY KEY (object, kind, target)) WITHOUT ROWID;"
    "CREATE INDEX links_by_target ON links(target, kind);"
    // `future` is the kind of object that a grant ON FUTURE is for, else 0.
    "CREATE TABLE grants(grantee, object, future, privilege, grantor, grantable, created, PRIMARY KEY (object, future, "
    "privilege, grantee)) WITHOUT ROWID;"
    "CREATE INDEX grants_by_grantee ON grants(grantee);"
    "CREATE TABLE graph_runs(id INTEGER PRIMARY KEY AUTOINCREMENT, root, name, database_name, schema_name, owner, "
    "group_id, attempt,"
    " origin, graph_version, config, state, first_scheduled, scheduled, next_scheduled, completed);"
    "CREATE INDEX graph_runs_by_root ON graph_runs(root);"
    "CREATE INDEX graph_runs_succeeded ON graph_runs(root) WHERE state = 'SUCCEEDED';"
    "CREATE INDEX graph_runs_open ON graph_runs(id) WHERE completed = 0;"
    "CREATE TABLE task_runs(id INTEGER PRIMARY KEY, graph_run, task, name, body, condition, state, query_id, "
    "error_code,"
    " error_message, return_value, size, elapsed, scheduled, started, completed);"
    "CREATE INDEX task_runs_by_task ON task_runs(task);"
    "CREATE INDEX task_runs_by_graph ON task_runs(graph_run);";

// Each later format adds to the one before. `#` stands where TEMP may go.
static const char FORMAT_2[] =
    "CREATE #TABLE memos(object, part, key, value, PRIMARY KEY (object, part, key)) WITHOUT ROWID;"
    // A dynamic table's refreshes, and what it was from one time to another.
    "CREATE #TABLE refreshes(id INTEGER PRIMARY KEY, object, state, code, message, query_id, data_time, ended, target,"
    " statistics, action, reason, origin, lag);"
    "CREATE INDEX refreshes_by_object ON refreshes(object);"
    "CREATE #TABLE descriptions(object, inputs, lag_type, lag, query, valid_from, valid_to, state, origin);"
    "CREATE INDEX descriptions_by_object ON descriptions(object);"
    // Each file that COPY or a pipe has tried. `pipe` is 0 for COPY.
    "CREATE #TABLE loads(id INTEGER PRIMARY KEY, target, pipe, path, location, time, loaded, parsed, size, message, "
    "line,"
    " column, errors, error_limit, status);"
    "CREATE INDEX loads_by_target ON loads(target);"
    // ingest/stage/delivery.h. A removal has no temporary file.
    "CREATE #TABLE deliveries(root, path, temporary, stamp, inode);"
    "CREATE INDEX deliveries_by_path ON deliveries(path);";

// No table is new, but a dropped table may be parked (store/park.h).
static const char FORMAT_3[] = "";

static const char FORMAT_4[] =
    // store/feed.h
    "CREATE #TABLE feeds(id INTEGER PRIMARY KEY AUTOINCREMENT, object, name, created, committed, rows, rejected, error,"
    " lines, bytes, bad_in_a_row, file, header, source, fields, delimiter, date_order, decimal, escape_line, "
    "literal_line,"
    " UNIQUE (object, name));"
    "CREATE #TABLE rejects(feed, line, text, error, PRIMARY KEY (feed, line));"
    // For VALIDATE, a row for each COPY, whose `error` is NULL, and one for each of its errors. `target` is the table
    // or pipe.
    "CREATE #TABLE copy_errors(target, statement, time, error, file, line, offset, category, code, column, number, "
    "record);"
    "CREATE INDEX copy_errors_by_target ON copy_errors(target, statement);";

// A column's type may now be a name (store/table.h), and there are more kinds of object.
static const char FORMAT_5[] =
    // store/attachment.h
    "CREATE #TABLE attachments(object, column, kind, target, value, PRIMARY KEY (object, column, target)) WITHOUT "
    "ROWID;"
    "CREATE INDEX attachments_by_target ON attachments(kind, target);"
    "CREATE #TABLE alert_runs(id INTEGER PRIMARY KEY, alert, origin, scheduled, completed, state, condition_id, "
    "action_id, error_code, error_message);"
    "CREATE INDEX alert_runs_by_alert ON alert_runs(alert);"
    // store/segment.h
    "CREATE #TABLE segments(id INTEGER PRIMARY KEY AUTOINCREMENT, object, after, last, stamp, count, revision, ranges, "
    "paths);"
    "CREATE INDEX segments_by_object ON segments(object, last);"
    "CREATE #TABLE segment_columns(id INTEGER PRIMARY KEY, bytes);"
    "CREATE #TRIGGER segment_deleted AFTER DELETE ON segments BEGIN"
    " DELETE FROM segment_columns WHERE id BETWEEN old.id * 1024 AND old.id * 1024 + 1023; END;";

static const char FORMAT_6[] =
    // store/share.h
    "CREATE #TABLE shares(clone INTEGER PRIMARY KEY, source, last, columns);"
    "CREATE INDEX shares_by_source ON shares(source);"
    "CREATE #TABLE unshared(clone INTEGER, rid INTEGER, PRIMARY KEY (clone, rid)) WITHOUT ROWID;";

// An earlier firnfs would misread the stored definitions and the notes that this one keeps.
static const char FORMAT_7[] =
    // More of each feed's place (store/feed.h). A feed has no row here until it commits.
    "CREATE #TABLE feed_places(feed INTEGER PRIMARY KEY, line_end, position, field_columns, column_names, "
    "whole_column);"
    // store/run_history.h. It takes the place of graph_runs, task_runs, alert_runs, refreshes and loads.
    "CREATE #TABLE runs(kind, id, object, parent, name, origin, scheduled, started, state, completed, query_id,"
    " error_code, error_message, d1, d2, d3, d4, d5, d6, d7, d8, d9, PRIMARY KEY (kind, id)) WITHOUT ROWID;"
    "CREATE INDEX runs_by_object ON runs(object, kind);"
    "CREATE INDEX runs_by_parent ON runs(parent, kind) WHERE parent > 0;"
    "CREATE INDEX runs_open ON runs(kind, state) WHERE kind = 0 AND state = 1;"
    "CREATE INDEX runs_succeeded ON runs(object, kind, state) WHERE kind = 0 AND state = 2;";

// Indexes that later formats put on earlier tables. A store that is only read does without them.
static const char LATER_INDEXES[] =
    "CREATE INDEX IF NOT EXISTS materializations ON objects(id) WHERE name = 'MATERIALIZATION';"
    "CREATE INDEX IF NOT EXISTS alerts ON objects(id) WHERE kind = 30;";

static const char *const FORMATS[STORE_FORMAT] = {FORMAT_1, FORMAT_2, FORMAT_3, FORMAT_4, FORMAT_5, FORMAT_6, FORMAT_7};

static bool check_numbers(int64_t application, int64_t format, Error *error) {
    if (application != APPLICATION_ID)
        return FAIL(error, EINVAL, "%s is not a firnfs store, or is damaged", STORE_DATABASE);
    if (format <= STORE_FORMAT) return true;
    return FAIL(error, EINVAL, "the store has format %lld, which is newer than this firnfs reads (%d)",
                (long long)format, STORE_FORMAT);
}

static int64_t big_endian(const unsigned char *at) {
    return (int64_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

// SQLite would recover a foreign database's log on opening it, so the header is read by hand first.
static bool check_header(int descriptor, bool *fresh, Error *error) {
    enum { HEADER = 100, FORMAT_AT = 60, APPLICATION_AT = 68 };
    unsigned char header[HEADER] = {0};
    ssize_t size = read(descriptor, header, sizeof header);
    if (size < 0) return FAIL_ERRNO(error, "read " STORE_DATABASE);
    *fresh = size == 0;
    bool sqlite = size == HEADER && memcmp(header, "SQLite format 3", 16) == 0;
    return *fresh ||
           check_numbers(sqlite ? big_endian(header + APPLICATION_AT) : 0, big_endian(header + FORMAT_AT), error);
}

bool format_check_directory(const char *directory, bool *fresh, Error *error) {
    DIR *listing = opendir(directory);
    if (!listing) return FAIL_ERRNO(error, "open the store's directory");
    int database = openat(dirfd(listing), STORE_DATABASE, O_RDONLY | O_CLOEXEC);
    bool ok = true;
    *fresh = true;
    if (database >= 0) {
        ok = check_header(database, fresh, error);
        close(database);
    } else if (errno != ENOENT) {
        ok = FAIL_ERRNO(error, "open " STORE_DATABASE);
    }
    for (struct dirent *entry; ok && database < 0 && (entry = readdir(listing));)
        if (!word_in(". .. lost+found " STORE_RESERVE " " STORE_LOCK, entry->d_name))
            ok = FAIL(error, EINVAL, "the directory is not a firnfs store, and is not empty (it holds '%s')",
                      entry->d_name);
    closedir(listing);
    return ok;
}

bool format_check_database(Db *db, bool *fresh, Error *error) {
    int64_t application = DB_RUN(db, "PRAGMA application_id"), format = DB_RUN(db, "PRAGMA user_version");
    *fresh = !DB_RUN(db, "SELECT count(*) FROM sqlite_schema");
    return db_check(db, error) && (*fresh || check_numbers(application, format, error));
}

static void add_missing(Db *db, const char *modifier) {
    for (int64_t format = DB_RUN(db, "PRAGMA user_version"); format < STORE_FORMAT; format++) {
        SCOPED_BUFFER(sql);
        for (const char *at = FORMATS[MAX(format, 0)]; *at; at++)
            buffer_add(&sql, *at == '#' ? modifier : at, *at == '#' ? strlen(modifier) : 1);
        db_script(db, buffer_string(&sql));
    }
}

void format_stamp(Db *db) {
    SCOPED_ARENA(arena);
    db_script(db, arena_printf(&arena, "PRAGMA user_version = %d", STORE_FORMAT));
}

void format_upgrade(Db *db) {
    SCOPED_ARENA(arena);
    add_missing(db, "");
    db_script(db, LATER_INDEXES);
    db_script(db, arena_printf(&arena, "PRAGMA application_id = %d", APPLICATION_ID));
    format_stamp(db);
}

void format_pretend(Db *db) {
    add_missing(db, "TEMP ");
}

// With no log, SQLite can be told that the file never changes. With one and no writer, it can keep the log's index in
// memory, as it does for a connection that is alone; the store's own lock stands in for SQLite's.
Db *format_open_untouched(const char *directory, bool beside_mount, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(uri);
    buffer_text(&uri, "file:");
    for (const char *at = directory; *at; at++)
        buffer_printf(&uri, strchr("%?#", *at) || (*at == '/' && at[1] == '/') ? "%%%02X" : "%c", *at);
    bool logged = access(arena_printf(&arena, "%s/" STORE_DATABASE "-wal", directory), F_OK) == 0;
    buffer_printf(&uri, "/" STORE_DATABASE "%s", !logged ? "?immutable=1" : beside_mount ? "" : "?vfs=" UNLOCKED_VFS);
    Db *db = db_open(buffer_string(&uri), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error);
    TRY(db);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (logged && !beside_mount) db_script(db, "PRAGMA locking_mode = EXCLUSIVE");
    return db;
}

int format_lock(const char *directory, bool read_only, Error *error) {
    SCOPED_ARENA(arena);
    const char *path = arena_printf(&arena, "%s/" STORE_LOCK, directory);
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0 && read_only) {
        lock.l_type = F_RDLCK;
        descriptor = open(path, O_RDONLY | O_CLOEXEC);
        // A copy of a store may have no lock file, and where none can be made, nobody can be writing.
        if (descriptor < 0 && errno == ENOENT) descriptor = open(directory, O_RDONLY | O_CLOEXEC);
    }
    if (descriptor < 0) {
        error_from_errno(error, "open the store's lock file");
        return -1;
    }
    if (fcntl(descriptor, F_SETLK, &lock) == 0) return descriptor;
    fcntl(descriptor, F_GETLK, &lock);
    error_set(error, EBUSY, NOWHERE, "the store is already mounted, by process %d", lock.l_pid);
    close(descriptor);
    return -1;
}
