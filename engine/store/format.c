// The schema of the store, and how a store is recognised and opened.
#include "store/format.h"

#include "store/checksum.h"
#include "store/db.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x4649524e }; // "FIRN"

// Times are nanoseconds since 1970 on the engine's clock. No user's table has a table of its own here.
//
// Few columns have a type, and SQLite will not use an index on one that has none to compare it with an INTEGER. So a
// query that follows an `id` into such a column writes `+id`.
static const char *const SCHEMA[] = {
    // One row. `serial` counts all commits, and `version` those that changed a table.
    "CREATE TABLE state(version, serial, time);"
    "INSERT INTO state VALUES (0, 0, 0);",

    // `dropped` is 0 while the object lives. `session` is 0 unless it is temporary. `names` is Kind.names.
    "CREATE TABLE objects(id INTEGER PRIMARY KEY AUTOINCREMENT, parent, kind, names, name, owner, created, dropped,"
    " session);"
    "CREATE INDEX objects_by_name ON objects(parent, names, name, dropped);"
    "CREATE INDEX materializations ON objects(id) WHERE name = 'MATERIALIZATION';"
    "CREATE INDEX alerts ON objects(id) WHERE kind = 30;",
    // Options have keys in upper case, and the engine's own notes in lower case.
    "CREATE TABLE properties(object, key, value, PRIMARY KEY (object, key)) WITHOUT ROWID;",
    "CREATE TABLE columns(object, id, name, type, not_null, fallback, start, step, next, comment, missing,"
    " PRIMARY KEY (object, id)) WITHOUT ROWID;",
    "CREATE TABLE keys(object, id, kind, name, columns, target, PRIMARY KEY (object, id)) WITHOUT ROWID;",
    // What an object stands on: a task's predecessors, or the tables that a stream follows.
    "CREATE TABLE links(object, kind, target, PRIMARY KEY (object, kind, target)) WITHOUT ROWID;"
    "CREATE INDEX links_by_target ON links(target, kind);",
    // store/grant.h
    "CREATE TABLE grants(grantee, object, future, privilege, grantor, grantable, created,"
    " PRIMARY KEY (object, future, privilege, grantee)) WITHOUT ROWID;"
    "CREATE INDEX grants_by_grantee ON grants(grantee);",
    // store/attachment.h
    "CREATE TABLE attachments(object, column, kind, target, value, PRIMARY KEY (object, column, target)) WITHOUT ROWID;"
    "CREATE INDEX attachments_by_target ON attachments(kind, target);",
    // `append_only` is a ChangeMode.
    "CREATE TABLE streams(object INTEGER PRIMARY KEY, source, append_only, initial, offset, renewed, moved);",

    // store/mark.h
    "CREATE TABLE marks(object, version, time, wall, last_row, last_undo, row_count, inserted, updated, deleted, nonce,"
    " PRIMARY KEY (object, version)) WITHOUT ROWID;",
    // store/piece.h
    "CREATE TABLE pieces(object, last, first, segment, count, size, PRIMARY KEY (object, last)) WITHOUT ROWID;"
    "CREATE INDEX pieces_by_segment ON pieces(segment);"
    "CREATE TABLE recent_rows(object, rid, image, PRIMARY KEY (object, rid)) WITHOUT ROWID;"
    "CREATE TABLE long_rows(object, rid, image, PRIMARY KEY (object, rid));",
    // store/undo.h
    "CREATE TABLE undo_blocks(object, seq, last, first, segment, count, size, images, PRIMARY KEY (object, seq));"
    "CREATE INDEX undo_blocks_by_segment ON undo_blocks(segment) WHERE segment > 0;",
    // store/segment.h
    "CREATE TABLE segments(id INTEGER PRIMARY KEY, directory);"
    "CREATE TABLE segment_pages(id INTEGER PRIMARY KEY, bytes);",
    // store/memo.h
    "CREATE TABLE memos(object, part, key, value, PRIMARY KEY (object, part, key));",

    // store/run_history.h
    "CREATE TABLE runs(kind, id, object, parent, name, origin, scheduled, started, state, completed, query_id,"
    " error_code, error_message, d1, d2, d3, d4, d5, d6, d7, d8, d9, PRIMARY KEY (kind, id)) WITHOUT ROWID;"
    "CREATE INDEX runs_by_object ON runs(object, kind);"
    "CREATE INDEX runs_by_parent ON runs(parent, kind) WHERE parent > 0;"
    "CREATE INDEX runs_open ON runs(kind, state) WHERE kind = 0 AND state = 1;"
    "CREATE INDEX runs_succeeded ON runs(object, kind, state) WHERE kind = 0 AND state = 2;",
    // store/description.h
    "CREATE TABLE descriptions(object, id, inputs, lag_type, lag, query, valid_from, valid_to, state, origin,"
    " PRIMARY KEY (object, id));",
    // store/copy_error.h
    "CREATE TABLE copy_errors(id INTEGER PRIMARY KEY, target, statement, time, error, file, line, offset, category,"
    " code, column, number, record);"
    "CREATE INDEX copy_errors_by_target ON copy_errors(target, statement);",
    // store/delivery_record.h
    "CREATE TABLE deliveries(id INTEGER PRIMARY KEY, root, path, temporary, stamp, inode);"
    "CREATE INDEX deliveries_by_path ON deliveries(path);",
    // store/feed.h
    "CREATE TABLE feeds(id INTEGER PRIMARY KEY AUTOINCREMENT, object, name, created, committed, rows, rejected, error,"
    " lines, bytes, bad_in_a_row, file, header, source, fields, delimiter, date_order, decimal, escape_line,"
    " literal_line, line_end, position, field_columns, column_names, whole_column, UNIQUE (object, name));"
    "CREATE TABLE rejects(feed, line, text, error, PRIMARY KEY (feed, line));",
};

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

void format_stamp(Db *db) {
    SCOPED_ARENA(arena);
    db_script(db, arena_printf(&arena, "PRAGMA user_version = %d", STORE_FORMAT));
}

// The header gets its numbers before any log is turned on, so that it names the format without the log.
void format_create(Db *db) {
    SCOPED_ARENA(arena);
    checksum_reserve(db->handle);
    db_script(db, "PRAGMA secure_delete = ON"); // or a page that is freed as soon as it is added is never written
    db_script(db, "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; BEGIN");
    for (int i = 0; i < COUNT_OF(SCHEMA); i++) db_script(db, SCHEMA[i]);
    db_script(db, arena_printf(&arena, "PRAGMA application_id = %d", APPLICATION_ID));
    format_stamp(db);
    db_script(db, "COMMIT");
}

bool format_is_old(Db *db) {
    return DB_RUN(db, "PRAGMA user_version") < STORE_FORMAT;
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
