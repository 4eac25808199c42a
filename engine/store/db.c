// A connection, its cache of prepared statements, and its first failure.
#include "store/db.h"

#include "store/cell.h"
#include "store/checksum.h"

enum { CACHE_LIMIT = 256, LONGEST_CACHED = 1 << 16, STEPS_BETWEEN_CHECKS = 20000 };

static int should_interrupt(void *context) {
    Db *db = context;
    return db->watched && waiter_stopped(db->watched);
}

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
    sqlite3_progress_handler(db->handle, STEPS_BETWEEN_CHECKS, should_interrupt, db);
    cell_register(db->handle);
    return db;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

void db_close(Db *db) {
    if (!db) return;
    map_free_with(&db->statements, finalize);
    sqlite3_close(db->handle);
    free(db);
}

void db_end_transaction(Db *db) {
    assert(!db->open_queries); // another thread is about to have the connection
    db->failure.code = 0;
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
}

bool db_wanted_lock(const Db *db) {
    return db->wanted_lock;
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
    else if (strstr(said, "too many") || strstr(said, "too large") || strstr(said, "overflow") ||
             strstr(said, "at most"))
        error_set(error, EFBIG, NOWHERE, "the query is past a limit on its columns, joins, values or nesting");
    else
        error_set(error, EIO, NOWHERE, "internal error, please report it: %s", said);
}

void db_fail(Db *db, int status) {
    if (!db->failure.code) describe(db, status & 0xff, &db->failure);
}

static sqlite3_stmt *prepare(Db *db, const char *sql) {
    if (db->failure.code) return NULL;
    sqlite3_stmt *statement = map_remove(&db->statements, text_of(sql));
    int status =
        statement ? SQLITE_OK : sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
    if (status != SQLITE_OK) db_fail(db, status);
    return statement;
}

DbQuery db_query(Db *db, const char *sql, const DbArgument *arguments) {
    DbQuery query = {db, prepare(db, sql)};
    db->open_queries += query.statement != NULL;
    for (int i = 0; query.statement && arguments && arguments[i].kind; i++) {
        if (arguments[i].kind == ARGUMENT_INT)
            sqlite3_bind_int64(query.statement, i + 1, arguments[i].n);
        else if (arguments[i].kind == ARGUMENT_BYTES)
            sqlite3_bind_blob(query.statement, i + 1, arguments[i].text, (int)arguments[i].n, SQLITE_STATIC);
        else
            sqlite3_bind_text(query.statement, i + 1, arguments[i].text, -1, SQLITE_STATIC);
    }
    return query;
}

bool db_next(DbQuery *query) {
    if (!query->statement || query->db->failure.code) return false;
    int status = sqlite3_step(query->statement);
    if (status == SQLITE_ROW) return true;
    if (status != SQLITE_DONE) db_fail(query->db, status);
    sqlite3_reset(query->statement);
    return false;
}

bool db_change_row(DbQuery *query, int64_t rid) {
    if (query->statement) sqlite3_bind_int64(query->statement, 1, rid);
    db_next(query);
    return !query->db->failure.code && sqlite3_changes(query->db->handle);
}

void db_query_close(DbQuery *query) {
    sqlite3_stmt *statement = query->statement;
    if (!statement) return;
    query->statement = NULL;
    query->db->open_queries--;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    Map *cache = &query->db->statements;
    Text sql = text_of(sqlite3_sql(statement));
    if (cache->count >= CACHE_LIMIT) map_free_with(cache, finalize);
    if (sql.size > LONGEST_CACHED || map_get(cache, sql))
        sqlite3_finalize(statement);
    else
        *map_slot(cache, sql) = statement;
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

void db_script(Db *db, const char *sql) {
    int status = db->failure.code ? SQLITE_OK : sqlite3_exec(db->handle, sql, NULL, NULL, NULL);
    if (status != SQLITE_OK) db_fail(db, status);
}

bool db_require_shared(Db *db) {
    if (!db->log) return true;
    db->wanted_lock = true;
    if (!db->failure.code)
        error_set(&db->failure, EIO, NOWHERE, "internal error, please report it: DDL without the write lock");
    return false;
}

// An entry is the SQL with its NUL. Then each argument has its kind, a number or a size, and that many bytes.
void db_log(Db *db, const char *sql, const DbArgument *arguments) {
    if (!db->log || db->failure.code) return;
    SCOPED_BUFFER(entry);
    buffer_add(&entry, sql, strlen(sql) + 1);
    for (const DbArgument *argument = arguments; argument->kind; argument++) {
        int64_t n =
            argument->kind == ARGUMENT_TEXT && argument->text ? (int64_t)strlen(argument->text) + 1 : argument->n;
        buffer_char(&entry, (char)argument->kind);
        buffer_add(&entry, &n, sizeof n);
        if (argument->text) buffer_add(&entry, argument->text, (size_t)n);
    }
    rows_add(db->log, (Value[]){value_text(text_in(&entry))}, &db->failure);
}

bool db_replay(Db *db, const Rows *log, int64_t count, Error *error) {
    enum { MOST_ARGUMENTS = 32 };
    SCOPED_CURSOR(cursor, log);
    Value entry;
    Step step = STEP_END;
    while (count-- && (step = row_cursor_next(&cursor, &entry, error)) == STEP_ROW) {
        DbArgument arguments[MOST_ARGUMENTS], *argument = arguments;
        const char *sql = entry.text.data;
        for (const char *at = sql + strlen(sql) + 1; at < sql + entry.text.size; argument++) {
            assert(argument < arguments + MOST_ARGUMENTS - 1);
            *argument = (DbArgument){(unsigned char)*at++};
            memcpy(&argument->n, at, sizeof argument->n);
            at += sizeof argument->n;
            if (argument->kind == ARGUMENT_BYTES || (argument->kind == ARGUMENT_TEXT && argument->n)) {
                argument->text = at;
                at += argument->n;
            }
        }
        argument->kind = ARGUMENT_END;
        db_run(db, sql, arguments);
    }
    return step && db_check(db, error);
}

int64_t db_run(Db *db, const char *sql, const DbArgument *arguments) {
    CLEANUP(db_query_close) DbQuery query = db_query(db, sql, arguments);
    if (db->log && query.statement && !sqlite3_stmt_readonly(query.statement)) db_log(db, sql, arguments);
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
    checksum_follow(to->handle, from->handle);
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

bool checksum_copy(Db *from, const char *path, Error *error) {
    checksum_reserve(from->handle);
    DB_RUN(from, "VACUUM INTO ?", STR(path));
    return db_check(from, error);
}

void sql_add(SqlText *sql, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(&sql->text, format, args);
    va_end(args);
}

int sql_parameter(SqlText *sql, Parameter parameter) {
    PUSH(sql->arena, sql->parameters, parameter);
    return sql->parameters.count;
}

int sql_int(SqlText *sql, int64_t n) {
    return sql_parameter(sql, (Parameter){.type = type_of(TYPE_NUMBER), .value.n = n});
}

DbQuery db_query_sql(Db *db, SqlText *sql) {
    DbQuery query = db_query(db, buffer_string(&sql->text), NULL);
    for (int i = 0; query.statement && i < sql->parameters.count; i++) {
        const Parameter *parameter = &sql->parameters.items[i];
        cell_bind(query.statement, i + 1, parameter->type, &parameter->value);
    }
    return query;
}
