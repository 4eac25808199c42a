// A connection, its cache of prepared statements, and its first failure.
#include "store/db.h"

#include "store/checksum.h"

enum { CACHE_LIMIT = 256 };

void db_initialize(void) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); // its mutex would be taken for every allocation
}

Db *db_open(const char *path, int flags, Error *error) {
    checksum_register();
    Db *db = memory_alloc(sizeof *db);
    int status = sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, NULL);
    if (status != SQLITE_OK) {
        db_fail(db, status);
        db_check(db, error);
        db_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    // Or a statement whose values might suit a partial index is prepared again at each use.
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    return db;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

void db_close(Db *db) {
    if (!db) return;
    map_free_with(&db->statements, finalize);
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        for (int i = 0; i < KEYED_STATEMENT_COUNT; i++) sqlite3_finalize(db->keyed[kind][i]);
    sqlite3_close(db->handle);
    free(db);
}

void db_end_transaction(Db *db) {
    assert(!db->open_queries); // another thread is about to have the connection
    if (db->pending) db->pending->reports_to = NULL;
    db->pending = NULL;
    db_clear_failure(db);
    if (!sqlite3_get_autocommit(db->handle)) DB_RUN(db, "ROLLBACK");
}

void db_size_cache(Db *db, int kilobytes) {
    if (db->cache_kilobytes == kilobytes) return;
    SCOPED_ARENA(arena);
    db_script(db, arena_printf(&arena, "PRAGMA cache_size = -%d", db->cache_kilobytes = kilobytes));
}

bool db_check(const Db *db, Error *error) {
    if (db->failure.code) *error = db->failure;
    return !db->failure.code;
}

int db_failure_code(const Db *db) {
    return db->failure.code;
}

void db_set_failure(Db *db, const Error *error) {
    db->failure = *error;
}

void db_clear_failure(Db *db) {
    db->failure.code = 0;
    db->is_damaged = false;
}

void db_set_scratch_directory(const char *directory) {
    sqlite3_free(sqlite3_temp_directory);
    sqlite3_temp_directory = sqlite3_mprintf("%s", directory);
}

const char *db_scratch_directory(void) {
    return sqlite3_temp_directory ? sqlite3_temp_directory : READ_ONLY_SCRATCH;
}

// The connection whose failure stops this one.
static Db *reported(Db *db) {
    return db->reports_to ? db->reports_to : db;
}

static void describe(Db *db, int status, Error *error) {
    // SQLite does not record the cause of a commit's failure.
    int cause =
        errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO ? errno : sqlite3_system_errno(db->handle);
    const char *said = sqlite3_errmsg(db->handle);
    char reason[128];
    if (status == SQLITE_IOERR && sqlite3_extended_errcode(db->handle) == SQLITE_IOERR_DATA)
        error_set(error, EIO, NOWHERE, DAMAGED_PAGE);
    else if (status == SQLITE_FULL || (status == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT)))
        error_set(error, ENOSPC, NOWHERE, DISK_FULL);
    else if (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
        error_set(error, EIO, NOWHERE, "cannot read or write the store: %s",
                  strerror_r(cause ? cause : EIO, reason, sizeof reason));
    else if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        error_set(error, EIO, NOWHERE, "the store is damaged, or is not a firnfs store");
    else if (status == SQLITE_READONLY)
        error_set(error, EROFS, NOWHERE, "the store is read-only");
    else if (status == SQLITE_BUSY || status == SQLITE_LOCKED)
        error_set(error, EBUSY, NOWHERE, "another program has the store's database locked");
    else if (status == SQLITE_INTERRUPT)
        error_set(error, ECANCELED, NOWHERE, "cancelled");
    else if (status == SQLITE_TOOBIG || status == SQLITE_NOMEM)
        error_set(error, EFBIG, NOWHERE, "a value or row is too large");
    else
        error_set(error, EIO, NOWHERE, "internal error, please report it: %s", said);
}

void db_fail(Db *db, int status) {
    if (reported(db)->failure.code) return;
    describe(db, status & 0xff, &reported(db)->failure);
    reported(db)->is_damaged = (status & 0xff) == SQLITE_CORRUPT || status == SQLITE_IOERR_DATA;
}

static void bind(sqlite3_stmt *statement, int index, const DbArgument *argument) {
    if (argument->kind == ARGUMENT_INT)
        sqlite3_bind_int64(statement, index, argument->n);
    else if (argument->kind == ARGUMENT_BYTES)
        sqlite3_bind_blob(statement, index, argument->text, (int)argument->n, SQLITE_STATIC);
    else
        sqlite3_bind_text(statement, index, argument->text, (int)argument->n, SQLITE_STATIC);
}

DbQuery db_query_from(Db *db, sqlite3_stmt **home, const char *sql, const DbArgument *arguments) {
    DbQuery query = {db, NULL, home};
    if (reported(db)->failure.code) return query;
    query.statement = home ? *home : map_remove(&db->statements, text_of(sql));
    if (home) *home = NULL;
    int status = query.statement
                     ? SQLITE_OK
                     : sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &query.statement, NULL);
    if (status != SQLITE_OK) db_fail(db, status);
    db->open_queries += query.statement != NULL;
    int count = query.statement ? sqlite3_bind_parameter_count(query.statement) : 0;
    for (int i = 0; i < count && arguments && arguments[i].kind; i++) bind(query.statement, i + 1, &arguments[i]);
    return query;
}

DbQuery db_query(Db *db, const char *sql, const DbArgument *arguments) {
    return db_query_from(db, NULL, sql, arguments);
}

bool db_next(DbQuery *query) {
    if (!query->statement || reported(query->db)->failure.code) return false;
    int status = sqlite3_step(query->statement);
    if (status == SQLITE_ROW) return true;
    if (status != SQLITE_DONE) db_fail(query->db, status);
    sqlite3_reset(query->statement);
    return false;
}

static void cache(Db *db, sqlite3_stmt *statement) {
    Text sql = text_of(sqlite3_sql(statement));
    if (db->statements.count >= CACHE_LIMIT) map_free_with(&db->statements, finalize);
    void **slot = map_slot(&db->statements, sql);
    sqlite3_finalize(*slot);
    *slot = statement;
}

void db_query_close(DbQuery *query) {
    sqlite3_stmt *statement = query->statement;
    if (!statement) return;
    query->statement = NULL;
    query->db->open_queries--;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    if (!query->home) return cache(query->db, statement);
    sqlite3_finalize(*query->home);
    *query->home = statement;
}

int64_t db_int(const DbQuery *query, int column) {
    return sqlite3_column_int64(query->statement, column);
}

const char *db_string(const DbQuery *query, int column) {
    return (const char *)sqlite3_column_text(query->statement, column);
}

const char *db_text(const DbQuery *query, int column, Arena *arena) {
    return arena_text(arena, db_string(query, column));
}

Text db_bytes(const DbQuery *query, int column) {
    const char *bytes = sqlite3_column_blob(query->statement, column);
    return bytes ? (Text){bytes, (size_t)sqlite3_column_bytes(query->statement, column)} : text_of("");
}

DbArgument db_value(const DbQuery *query, int column) {
    int type = sqlite3_column_type(query->statement, column);
    if (type == SQLITE_NULL) return STR(NULL);
    if (type == SQLITE_INTEGER) return INT(db_int(query, column));
    Text bytes = db_bytes(query, column);
    return (DbArgument){type == SQLITE_BLOB ? ARGUMENT_BYTES : ARGUMENT_TEXT, (int64_t)bytes.size, bytes.data};
}

void db_script(Db *db, const char *sql) {
    int status = reported(db)->failure.code ? SQLITE_OK : sqlite3_exec(db->handle, sql, NULL, NULL, NULL);
    if (status != SQLITE_OK) db_fail(db, status);
}

int64_t db_run(Db *db, const char *sql, const DbArgument *arguments) {
    CLEANUP(db_query_close) DbQuery query = db_query(db, sql, arguments);
    if (!db_next(&query)) return 0;
    int64_t first = sqlite3_column_count(query.statement) ? db_int(&query, 0) : 0;
    while (db_next(&query)) continue;
    return first;
}

IdList db_ids(Db *db, Arena *arena, const char *sql, const DbArgument *arguments) {
    IdList ids = {0};
    CLEANUP(db_query_close) DbQuery query = db_query(db, sql, arguments);
    while (db_next(&query)) PUSH(arena, ids, db_int(&query, 0));
    return ids;
}

bool db_back_up(Db *from, const char *path, Waiter *waiter, Error *error) {
    enum { PAGES_AT_ONCE = 1024 };
    Db *to = db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    TRY(to);
    checksum_reserve(to->handle);
    db_script(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    sqlite3_backup *backup = sqlite3_backup_init(to->handle, "main", from->handle, "main");
    int status = backup ? SQLITE_OK : sqlite3_errcode(to->handle);
    while (status == SQLITE_OK && !waiter_stopped(waiter)) status = sqlite3_backup_step(backup, PAGES_AT_ONCE);
    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE && status != SQLITE_OK) db_fail(to, status);
    bool ok = waiter_check(waiter, error) && db_check(to, error);
    db_close(to);
    return ok;
}
