// One SQLite connection, and the statements that the store runs on it.
#pragma once

#include "store/connection.h"

#include <sqlite3.h>

// The tables that a transaction can change without the write lock, in the order in which its commit changes them.
typedef enum {
    OBJECTS,
    PROPERTIES,
    COLUMNS,
    KEYS,
    LINKS,
    GRANTS,
    ATTACHMENTS,
    STREAMS,
    MARKS,
    PIECES,
    RECENT_ROWS,
    LONG_ROWS,
    UNDO_BLOCKS,
    SEGMENTS,
    SEGMENT_PAGES,
    MEMOS,
    RUNS,
    DESCRIPTIONS,
    COPY_ERRORS,
    DELIVERIES,
    RECORD_KIND_COUNT,
} RecordKind;

typedef enum { GET_RECORD, PUT_RECORD, DELETE_RECORD, HIDE_RECORD, KEYED_STATEMENT_COUNT } KeyedStatement;

struct Db {
    sqlite3 *handle;
    struct Store *store; // NULL unless it is the writer, or from the pool
    Map statements;      // prepared, by their text
    sqlite3_stmt *keyed[RECORD_KIND_COUNT][KEYED_STATEMENT_COUNT];
    int open_queries;
    Error failure;
    bool is_damaged;     // the failure is that
    int cache_kilobytes; // 0 on the write connection, whose cache is never changed
    struct Db *next;     // in the pool
    struct Db *pending;  // the scratch database of the transaction that is using this snapshot, or NULL

    // Of a scratch database (store/pending.h).
    bool is_scratch;
    bool changed[RECORD_KIND_COUNT];
    bool has_cleared_memos;
    struct Db *reports_to; // the connection that its failures stick to, if not itself
};

enum { BUSY_MILLISECONDS = 10000 }; // of waiting for another program that has the database locked

Db *db_open(const char *path, int flags, Error *error);
void db_close(Db *db);
void db_end_transaction(Db *db);  // rolls back any that is open, and forgets its failure
void db_fail(Db *db, int status); // records SQLite's last error in a user's words

typedef struct {
    enum { ARGUMENT_END, ARGUMENT_INT, ARGUMENT_TEXT, ARGUMENT_BYTES } kind;
    int64_t n;        // or a size; -1 for text that ends with a NUL
    const char *text; // NULL binds NULL
} DbArgument;

#define INT(value) ((DbArgument){ARGUMENT_INT, (int64_t)(value), NULL})
#define STR(value) ((DbArgument){ARGUMENT_TEXT, -1, (value)})
#define BYTES(value) ((DbArgument){ARGUMENT_BYTES, (int64_t)(value).size, (value).size ? (value).data : ""})
#define DB_ARGUMENTS(...) ((const DbArgument[]){__VA_ARGS__ __VA_OPT__(, ){ARGUMENT_END, 0, NULL}})

// The statement goes back to the cache when it is closed.
DbQuery db_query(Db *db, const char *sql, const DbArgument *arguments);
// It goes back to `home` instead. The SQL is needed only if that has none.
DbQuery db_query_from(Db *db, sqlite3_stmt **home, const char *sql, const DbArgument *arguments);
bool db_next(DbQuery *query); // false at the end, where it rewinds the statement, and on a failure
void db_query_close(DbQuery *query);
int64_t db_int(const DbQuery *query, int column);
const char *db_text(const DbQuery *query, int column, Arena *arena);
Text db_bytes(const DbQuery *query, int column);         // until the next step
const char *db_string(const DbQuery *query, int column); // likewise; NULL for NULL
DbArgument db_value(const DbQuery *query, int column);   // likewise

void db_script(Db *db, const char *sql); // not cached
int64_t db_run(Db *db, const char *sql, const DbArgument *arguments);
IdList db_ids(Db *db, Arena *arena, const char *sql, const DbArgument *arguments);

#define SCOPED_QUERY(name, db, sql, ...)                                                                               \
    CLEANUP(db_query_close) DbQuery name = db_query(db, sql, DB_ARGUMENTS(__VA_ARGS__))

// Runs a statement to its end, and gives the first column of its first row, or 0.
#define DB_RUN(db, sql, ...) db_run(db, sql, DB_ARGUMENTS(__VA_ARGS__))

// The first column of each row.
#define DB_IDS(catalog, sql, ...) db_ids((catalog)->db, (catalog)->arena, sql, DB_ARGUMENTS(__VA_ARGS__))

void db_set_scratch_directory(const char *directory); // for SQLite's own files; no other thread may be using it
const char *db_scratch_directory(void);
