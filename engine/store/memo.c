// Reads and writes the table `memos`.
#include "store/memo.h"

#include "store/db.h"

#define AT_KEY " WHERE object = ? AND part = ? AND key = ?"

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

static sqlite3_stmt *at_key(Memo *memo, DbQuery *query, const char *sql, Text key) {
    if (!query->db) *query = db_query(memo->db, sql, DB_ARGUMENTS(INT(memo->object), INT(memo->part)));
    if (query->statement) bind_bytes(query->statement, 3, key);
    return query->statement;
}

static bool find(Memo *memo, Text key) {
    return at_key(memo, &memo->get, "SELECT value FROM memos" AT_KEY, key) && db_next(&memo->get);
}

bool memo_get(Memo *memo, Text key, Arena *arena, Text *value) {
    if (!find(memo, key)) return false;
    *value = text_copy(arena, db_bytes(&memo->get, 0));
    sqlite3_reset(memo->get.statement);
    return true;
}

bool memo_read(Memo *memo, Text key, Buffer *out) {
    if (!find(memo, key)) return false;
    Text value = db_bytes(&memo->get, 0);
    buffer_add(out, value.data, value.size);
    sqlite3_reset(memo->get.statement);
    return true;
}

// Unlike REPLACE, an upsert overwrites in place.
void memo_put(Memo *memo, Text key, Text value) {
    const char *sql = "INSERT INTO memos VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
    if (memo->db->log)
        db_log(memo->db, sql, DB_ARGUMENTS(INT(memo->object), INT(memo->part), BYTES(key), BYTES(value)));
    if (at_key(memo, &memo->put, sql, key)) bind_bytes(memo->put.statement, 4, value);
    db_next(&memo->put);
}

bool memo_remove(Memo *memo, Text key) {
    const char *sql = "DELETE FROM memos" AT_KEY;
    if (memo->db->log) db_log(memo->db, sql, DB_ARGUMENTS(INT(memo->object), INT(memo->part), BYTES(key)));
    at_key(memo, &memo->remove, sql, key);
    db_next(&memo->remove);
    return sqlite3_changes(memo->db->handle) > 0;
}

DbQuery memo_scan(const Memo *memo) {
    return db_query(memo->db, "SELECT key, value FROM memos WHERE object = ? AND part = ?",
                    DB_ARGUMENTS(INT(memo->object), INT(memo->part)));
}

#define IN_RANGE "SELECT key, value FROM memos WHERE object = ? AND part = ? AND key >= ? AND key < ? ORDER BY key"

MemoCursor memo_range(const Memo *memo, Text from, Text before, bool descending) {
    return (MemoCursor){db_query(memo->db, descending ? IN_RANGE " DESC" : IN_RANGE,
                                 DB_ARGUMENTS(INT(memo->object), INT(memo->part), BYTES(from), BYTES(before)))};
}

bool memo_cursor_next(MemoCursor *cursor, Text *value) {
    if (!db_next(&cursor->query)) return false;
    *value = db_bytes(&cursor->query, 1);
    return true;
}

void memo_cursor_close(MemoCursor *cursor) {
    db_query_close(&cursor->query);
}

void memo_clear(const Memo *memo) {
    DB_RUN(memo->db, "DELETE FROM memos WHERE object = ? AND part = ?", INT(memo->object), INT(memo->part));
}

void memos_clear(Db *db, int64_t object, int first_part) {
    DB_RUN(db, "DELETE FROM memos WHERE object = ? AND part >= ?", INT(object), INT(first_part));
}

TextList memo_keys(const Memo *memo, Arena *arena) {
    TextList keys = {0};
    CLEANUP(db_query_close) DbQuery query = memo_scan(memo);
    while (db_next(&query)) PUSH(arena, keys, db_text(&query, 0, arena));
    return keys;
}

void memo_copy(Db *db, int64_t from, int64_t to, int part) {
    DB_RUN(db, "INSERT INTO memos SELECT ?, part, key, value FROM memos WHERE object = ? AND part = ?", INT(to),
           INT(from), INT(part));
}
