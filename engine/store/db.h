// One SQLite connection, and the statements that the store runs on it.
#pragma once

#include "store/connection.h"

#include <sqlite3.h>

struct Db {
    sqlite3 *handle;
    Map statements; // prepared, by their text
    int open_queries;
    Error failure;
    Waiter *watched;     // while a user's query steps: cancelling it interrupts the query
    int cache_kilobytes; // 0 on the write connection, whose cache is never changed
    struct Db *next;     // in the pool
    Rows *log; // of an overlay: each statement that has changed the catalog or a memo, to be run again. Else NULL.
    bool wanted_lock; // an overlay was asked for what only the holder of the write lock can do
};

enum { BUSY_MILLISECONDS = 10000 }; // of waiting for another program that has the database locked

Db *db_open(const char *path, int flags, Error *error);
void db_close(Db *db);
void db_end_transaction(Db *db);  // rolls back any that is open, and forgets its failure
void db_fail(Db *db, int status); // records SQLite's last error in a user's words

// Writes a copy that has checksums, and no log, to a new file. Outside a transaction. The caller syncs the file.
bool checksum_copy(Db *from, const char *path, Error *error);

typedef struct {
    enum { ARGUMENT_END, ARGUMENT_INT, ARGUMENT_TEXT, ARGUMENT_BYTES } kind;
    int64_t n;
    const char *text; // NULL binds NULL
} DbArgument;

#define INT(value) ((DbArgument){ARGUMENT_INT, (int64_t)(value), NULL})
#define STR(value) ((DbArgument){ARGUMENT_TEXT, 0, (value)})
#define BYTES(value) ((DbArgument){ARGUMENT_BYTES, (int64_t)(value).size, (value).size ? (value).data : ""})
#define DB_ARGUMENTS(...) ((const DbArgument[]){__VA_ARGS__ __VA_OPT__(, ){ARGUMENT_END, 0, NULL}})

// The statement goes back to the cache when it is closed.
DbQuery db_query(Db *db, const char *sql, const DbArgument *arguments);
bool db_next(DbQuery *query);                    // false at the end, where it rewinds the statement, and on a failure
bool db_change_row(DbQuery *query, int64_t rid); // runs it with that as ?1, and tells whether it changed anything
void db_query_close(DbQuery *query);
int64_t db_int(const DbQuery *query, int column);
const char *db_text(const DbQuery *query, int column, Arena *arena);
Text db_bytes(const DbQuery *query, int column);         // until the next step
const char *db_string(const DbQuery *query, int column); // likewise; NULL for NULL

void db_script(Db *db, const char *sql); // not cached
int64_t db_run(Db *db, const char *sql, const DbArgument *arguments);
IdList db_ids(Db *db, Arena *arena, const char *sql, const DbArgument *arguments);

#define SCOPED_QUERY(name, db, sql, ...)                                                                               \
    CLEANUP(db_query_close) DbQuery name = db_query(db, sql, DB_ARGUMENTS(__VA_ARGS__))

// Runs a statement to its end, and gives the first column of its first row, or 0.
#define DB_RUN(db, sql, ...) db_run(db, sql, DB_ARGUMENTS(__VA_ARGS__))

// The first column of each row.
#define DB_IDS(catalog, sql, ...) db_ids((catalog)->db, (catalog)->arena, sql, DB_ARGUMENTS(__VA_ARGS__))

// For the statements that change the catalog and do not go through db_run(). It does nothing but on an overlay.
void db_log(Db *db, const char *sql, const DbArgument *arguments);
bool db_replay(Db *db, const Rows *log, int64_t count, Error *error); // its first entries

// SQL being put together, with its bound values. No text of a user's goes into `text`.
typedef struct {
    Type type;
    Value value;
} Parameter;

struct SqlText {
    Arena *arena;
    Buffer text;
    LIST(Parameter) parameters;
};

static inline void sql_text_free(SqlText *sql) {
    buffer_free(&sql->text);
}
#define SCOPED_SQL(name, in) CLEANUP(sql_text_free) SqlText name = {.arena = (in)}

void sql_add(SqlText *sql, const char *format, ...) PRINTF(2, 3);
int sql_parameter(SqlText *sql, Parameter parameter); // its number, for "?%d"
int sql_int(SqlText *sql, int64_t n);
DbQuery db_query_sql(Db *db, SqlText *sql);
