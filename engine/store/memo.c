#include "store/memo.h"

#define AT_KEY " WHERE object = ? AND part = ? AND key = ?"
#define FIND_ALL "SELECT value, b.rowid FROM batch(?1) b CROSS JOIN memos ON object = ?2 AND part = ?3 AND key = b0"
#define OR_OVERWRITE " ON CONFLICT DO UPDATE SET value = excluded.value" // in place, unlike REPLACE

Memo memo_open(Db *db, int64_t object, int part) {
    return (Memo){.db = db, .object = object, .part = part};
}

void memo_close(Memo *memo) {
    db_query_close(&memo->get);
    db_query_close(&memo->put);
    db_query_close(&memo->remove);
}

static void bind_bytes(sqlite3_stmt *statement, int index, Text bytes) {
    sqlite3_bind_blob(statement, index, bytes.size ? bytes.data : "", (int)bytes.size, SQLITE_STATIC);
}

static Text column_bytes(const DbQuery *query, int column) {
    const char *bytes = sqlite3_column_blob(query->statement, column);
    return (Text){bytes, (size_t)sqlite3_column_bytes(query->statement, column)};
}

static sqlite3_stmt *at_key(Memo *memo, DbQuery *query, const char *sql, Text key) {
    if (!query->db) *query = db_query(memo->db, sql, DB_ARGUMENTS(INT(memo->object), INT(memo->part)));
    if (query->statement) bind_bytes(query->statement, 3, key);
    return query->statement;
}

static bool find(Memo *memo, Text key) {
    return at_key(memo, &memo->get, "SELECT value FROM memos" AT_KEY, key) && db_next(&memo->get);
}

bool memo_get(Memo *memo, Text key, Arena *arena, Text *value) {
    TRY(find(memo, key));
    *value = text_copy(arena, column_bytes(&memo->get, 0));
    sqlite3_reset(memo->get.statement);
    return true;
}

int64_t memo_get_int(Memo *memo, Text key) {
    TRY(find(memo, key));
    int64_t value = db_int(&memo->get, 0);
    sqlite3_reset(memo->get.statement);
    return value;
}

static sqlite3_stmt *start_put(Memo *memo, Text key) {
    return at_key(memo, &memo->put, "INSERT INTO memos VALUES (?, ?, ?, ?)" OR_OVERWRITE, key);
}

void memo_put(Memo *memo, Text key, Text value) {
    if (start_put(memo, key)) bind_bytes(memo->put.statement, 4, value);
    db_next(&memo->put);
}

void memo_put_int(Memo *memo, Text key, int64_t value) {
    if (start_put(memo, key)) sqlite3_bind_int64(memo->put.statement, 4, value);
    db_next(&memo->put);
}

void memo_remove(Memo *memo, Text key) {
    at_key(memo, &memo->remove, "DELETE FROM memos" AT_KEY, key);
    db_next(&memo->remove);
}

Batch memo_batch(int columns) {
    static const Field BYTES[] = {{"key", {TYPE_BINARY}}, {"value", {TYPE_BINARY}}};
    return (Batch){.fields = {(Field *)BYTES, columns}};
}

static DbQuery over_batch(const Memo *memo, const Batch *batch, const char *sql) {
    DbQuery query = db_query(memo->db, sql, DB_ARGUMENTS(INT(0), INT(memo->object), INT(memo->part)));
    batch_bind(batch, &query);
    return query;
}

const Text *memo_get_all(const Memo *memo, const Batch *keys, Arena *arena) {
    Text *values = NEW_ARRAY(arena, Text, keys->count);
    CLEANUP(db_query_close) DbQuery found = over_batch(memo, keys, FIND_ALL);
    while (db_next(&found)) values[db_int(&found, 1)] = text_copy(arena, column_bytes(&found, 0));
    return values;
}

const int64_t *memo_get_ints(const Memo *memo, const Batch *keys, Arena *arena) {
    int64_t *values = NEW_ARRAY(arena, int64_t, keys->count);
    CLEANUP(db_query_close) DbQuery found = over_batch(memo, keys, FIND_ALL);
    while (db_next(&found)) values[db_int(&found, 1)] = db_int(&found, 0);
    return values;
}

void memo_put_all(const Memo *memo, Batch *entries) {
    CLEANUP(db_query_close)
    DbQuery put = over_batch(memo, entries,
                             "INSERT OR FAIL INTO memos SELECT ?2, ?3, b0, b1 FROM batch(?1) WHERE true" OR_OVERWRITE);
    db_next(&put);
    batch_clear(entries);
}

// SQLite allows a scan to delete the row that it stands on.
void memo_prune(Memo *memo, bool (*is_unwanted)(int64_t, void *), void *context) {
    SCOPED_QUERY(scan, memo->db, "SELECT value, key FROM memos WHERE object = ? AND part = ?", INT(memo->object),
                 INT(memo->part));
    while (db_next(&scan))
        if (is_unwanted(db_int(&scan, 0), context)) memo_remove(memo, column_bytes(&scan, 1));
}

void memos_clear(Db *db, int64_t object, int first_part) {
    DB_RUN(db, "DELETE FROM memos WHERE object = ? AND part >= ?", INT(object), INT(first_part));
}

TextList memo_keys(const Memo *memo, Arena *arena) {
    TextList keys = {0};
    SCOPED_QUERY(query, memo->db, "SELECT key FROM memos WHERE object = ? AND part = ?", INT(memo->object),
                 INT(memo->part));
    while (db_next(&query)) PUSH(arena, keys, db_text(&query, 0, arena));
    return keys;
}
