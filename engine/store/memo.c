// Reads and writes the records `memos`.
#include "store/memo.h"

#include "store/records.h"

enum { KEY = 2, VALUE };

#define KEY_OF_MEMO(memo, key) INT((memo)->object), INT((memo)->part), BYTES(key)

Memo memo_open(Db *db, int64_t object, int part) {
    return (Memo){db, object, part};
}

bool memo_get(const Memo *memo, Text key, Arena *arena, Text *value) {
    SCOPED_RECORD(record, memo->db, MEMOS, KEY_OF_MEMO(memo, key));
    if (record.statement) *value = text_copy(arena, db_bytes(&record, VALUE));
    return record.statement;
}

bool memo_read(const Memo *memo, Text key, Buffer *out) {
    SCOPED_RECORD(record, memo->db, MEMOS, KEY_OF_MEMO(memo, key));
    if (!record.statement) return false;
    Text value = db_bytes(&record, VALUE);
    buffer_add(out, value.data, value.size);
    return true;
}

void memo_put(const Memo *memo, Text key, Text value) {
    RECORD_PUT(memo->db, MEMOS, KEY_OF_MEMO(memo, key), BYTES(value));
}

bool memo_remove(const Memo *memo, Text key) {
    return RECORD_REMOVE(memo->db, MEMOS, KEY_OF_MEMO(memo, key));
}

static bool is_cleared(const Memo *memo) {
    Db *own = own_records(memo->db, MEMOS);
    return own && memos_are_cleared(own, memo->object, memo->part);
}

// What was committed in a part that has been cleared is not even read.
static MemoCursor memos_where(const Memo *memo, RecordOrder order, const char *condition, const DbArgument *arguments) {
    MemoCursor cursor = {records_where(memo->db, MEMOS, order, condition, arguments)};
    if (is_cleared(memo)) db_query_close(&cursor.records.committed);
    return cursor;
}

MemoCursor memo_scan(const Memo *memo) {
    return memos_where(memo, BY_KEY, "object = ? AND part = ?", DB_ARGUMENTS(INT(memo->object), INT(memo->part)));
}

MemoCursor memo_range(const Memo *memo, Text from, Text before, bool descending) {
    return memos_where(memo, descending ? BY_KEY_DESCENDING : BY_KEY,
                       "object = ? AND part = ? AND key >= ? AND key < ?",
                       DB_ARGUMENTS(KEY_OF_MEMO(memo, from), BYTES(before)));
}

bool memo_cursor_next(MemoCursor *cursor, Text *value) {
    const DbQuery *record = records_next(&cursor->records);
    if (!record) return false;
    cursor->key = db_bytes(record, KEY);
    *value = db_bytes(record, VALUE);
    return true;
}

void memo_cursor_close(MemoCursor *cursor) {
    record_cursor_close(&cursor->records);
}

void memo_clear(const Memo *memo) {
    Db *scratch = memo->db->pending;
    const DbArgument *part = DB_ARGUMENTS(INT(memo->object), INT(memo->part));
    db_run(scratch ? scratch : memo->db, "DELETE FROM memos WHERE object = ? AND part = ?", part);
    if (!scratch || !db_run(memo->db, "SELECT 1 FROM memos WHERE object = ? AND part = ? LIMIT 1", part)) return;
    db_run(scratch, "REPLACE INTO cleared_memos VALUES (?, ?)", part);
    scratch->changed[MEMOS] = true;
    scratch->has_cleared_memos = true;
}

static void clear_parts_in(Db *source, Db *db, int64_t object, int first_part) {
    for (int part = first_part;; part++) {
        SCOPED_QUERY(next, source, "SELECT part FROM memos WHERE object = ? AND part >= ? ORDER BY part LIMIT 1",
                     INT(object), INT(part));
        if (!db_next(&next)) return;
        part = (int)db_int(&next, 0);
        db_query_close(&next);
        memo_clear(&(Memo){db, object, part});
    }
}

void memos_clear(Db *db, int64_t object, int first_part) {
    clear_parts_in(db, db, object, first_part);
    if (db->pending) clear_parts_in(db->pending, db, object, first_part);
}

TextList memo_keys(const Memo *memo, Arena *arena) {
    TextList keys = {0};
    CLEANUP(memo_cursor_close) MemoCursor memos = memo_scan(memo);
    for (Text value; memo_cursor_next(&memos, &value);) PUSH(arena, keys, text_copy(arena, memos.key).data);
    return keys;
}

void memo_copy(Db *db, int64_t from, int64_t to, int part) {
    CLEANUP(memo_cursor_close) MemoCursor memos = memo_scan(&(Memo){db, from, part});
    for (Text value; memo_cursor_next(&memos, &value);) memo_put(&(Memo){db, to, part}, memos.key, value);
}
