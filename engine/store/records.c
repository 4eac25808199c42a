// A scratch database has a table for each kind of record, with one more column. `gone` is true in the stand-in for a
// committed record that has been removed. A committed record is hidden by any row there with its key.
#include "store/records.h"

#include <stdio.h>

const RecordTable RECORD_TABLES[RECORD_KIND_COUNT] = {
    [OBJECTS] = {"objects", "id", "parent, kind, names, name, owner, created, dropped, session"},
    [PROPERTIES] = {"properties", "object, key", "value"},
    [COLUMNS] = {"columns", "object, id", "name, type, not_null, fallback, start, step, next, comment, missing"},
    [KEYS] = {"keys", "object, id", "kind, name, columns, target"},
    [LINKS] = {"links", "object, kind, target", ""},
    [GRANTS] = {"grants", "object, future, privilege, grantee", "grantor, grantable, created"},
    [ATTACHMENTS] = {"attachments", "object, column, target", "kind, value"},
    [STREAMS] = {"streams", "object", "source, append_only, initial, offset, renewed, moved"},
    [MARKS] = {"marks", "object, version",
               "time, wall, last_row, last_undo, row_count, inserted, updated, deleted, nonce"},
    [PIECES] = {"pieces", "object, last", "first, segment, count, size"},
    [RECENT_ROWS] = {"recent_rows", "object, rid", "image"},
    [LONG_ROWS] = {"long_rows", "object, rid", "image", .large = true},
    [UNDO_BLOCKS] = {"undo_blocks", "object, seq", "last, first, segment, count, size, images", .large = true},
    [SEGMENTS] = {"segments", "id", "directory", .large = true},
    [SEGMENT_PAGES] = {"segment_pages", "id", "bytes", .large = true},
    [MEMOS] = {"memos", "object, part, key", "value", .large = true},
    [RUNS] = {"runs", "kind, id",
              "object, parent, name, origin, scheduled, started, state, completed, query_id, error_code, error_message,"
              " d1, d2, d3, d4, d5, d6, d7, d8, d9"},
    [DESCRIPTIONS] = {"descriptions", "object, id",
                      "inputs, lag_type, lag, query, valid_from, valid_to, state, origin"},
    [COPY_ERRORS] = {"copy_errors", "id",
                     "target, statement, time, error, file, line, offset, category, code, column, number, record"},
    [DELIVERIES] = {"deliveries", "id", "root, path, temporary, stamp, inode"},
};

enum { MOST_COLUMNS = 24, LONGEST_SQL = 1024 };

static int count_of(const char *list) {
    int count = *list != 0;
    for (; *list; list++) count += *list == ',';
    return count;
}

// What comes between the key and the rest.
static const char *comma_of(const RecordTable *table) {
    return *table->rest ? ", " : "";
}

// Appends `format` for each column of the list, with `between` between them. Each # in it is the column's name.
static void add_each(Buffer *sql, const char *list, const char *format, const char *between) {
    while (*list) {
        size_t size = strcspn(list, ",");
        for (const char *at = format; *at; at++) buffer_add(sql, *at == '#' ? list : at, *at == '#' ? size : 1);
        list += size + strspn(list + size, ", ");
        if (*list) buffer_text(sql, between);
    }
}

// Unlike REPLACE, an upsert overwrites in place.
static void add_put(Buffer *sql, const RecordTable *table, bool scratch) {
    buffer_printf(sql, "INSERT INTO %s(%s%s%s) VALUES (", table->name, table->key, comma_of(table), table->rest);
    add_each(sql, table->key, "?", ", ");
    add_each(sql, table->rest, ", ?", "");
    buffer_text(sql, scratch || *table->rest ? ") ON CONFLICT DO UPDATE SET " : ") ON CONFLICT DO NOTHING");
    add_each(sql, table->rest, "# = excluded.#", ", ");
    if (scratch) buffer_printf(sql, "%sgone = false", comma_of(table));
}

static void add_keyed(Buffer *sql, const RecordTable *table, KeyedStatement statement, bool scratch) {
    if (statement == PUT_RECORD) return add_put(sql, table, scratch);
    if (statement == HIDE_RECORD) {
        buffer_printf(sql, "REPLACE INTO %s(gone, %s) VALUES (true", table->name, table->key);
        add_each(sql, table->key, ", ?", "");
        buffer_char(sql, ')');
        return;
    }
    if (statement == GET_RECORD)
        buffer_printf(sql, "SELECT %s%s%s%s", table->key, comma_of(table), table->rest, scratch ? ", gone" : "");
    else
        buffer_text(sql, "DELETE");
    buffer_printf(sql, " FROM %s WHERE ", table->name);
    add_each(sql, table->key, "# = ?", " AND ");
}

static DbQuery keyed(Db *db, RecordKind kind, KeyedStatement statement, const DbArgument *arguments) {
    sqlite3_stmt **home = &db->keyed[kind][statement];
    SCOPED_BUFFER(sql);
    if (!*home) add_keyed(&sql, &RECORD_TABLES[kind], statement, db->is_scratch);
    return db_query_from(db, home, sql.size ? buffer_string(&sql) : NULL, arguments);
}

static void run_keyed(Db *db, RecordKind kind, KeyedStatement statement, const DbArgument *arguments) {
    CLEANUP(db_query_close) DbQuery query = keyed(db, kind, statement, arguments);
    db_next(&query);
}

static DbQuery find(Db *db, RecordKind kind, const DbArgument *key) {
    DbQuery query = keyed(db, kind, GET_RECORD, key);
    if (!db_next(&query)) db_query_close(&query);
    return query;
}

static bool is_gone(const DbQuery *own) {
    return db_int(own, sqlite3_column_count(own->statement) - 1);
}

// The first `count` values of a record. Their text lasts as long as the query stays there.
static void arguments_of(const DbQuery *record, int count, DbArgument *out) {
    assert(count < MOST_COLUMNS);
    for (int i = 0; i < count; i++) out[i] = db_value(record, i);
    out[count] = (DbArgument){ARGUMENT_END};
}

bool memos_are_cleared(Db *scratch, int64_t object, int64_t part) {
    return scratch->has_cleared_memos &&
           DB_RUN(scratch, "SELECT 1 FROM cleared_memos WHERE object = ? AND part = ?", INT(object), INT(part));
}

DbQuery record_get(Db *db, RecordKind kind, const DbArgument *key) {
    Db *own = own_records(db, kind);
    if (!own) return find(db, kind, key);
    DbQuery query = find(own, kind, key);
    if (!query.statement)
        return kind == MEMOS && memos_are_cleared(own, key[0].n, key[1].n) ? query : find(db, kind, key);
    if (is_gone(&query)) db_query_close(&query);
    return query;
}

static DbQuery select_where(Db *db, RecordKind kind, RecordOrder order, const char *condition,
                            const DbArgument *arguments) {
    const RecordTable *table = &RECORD_TABLES[kind];
    SCOPED_BUFFER(sql);
    buffer_reserve(&sql, LONGEST_SQL);
    const char *parts[] = {"SELECT ",
                           table->key,
                           comma_of(table),
                           table->rest,
                           " FROM ",
                           table->name,
                           " WHERE (",
                           condition,
                           db->is_scratch ? ") AND NOT gone" : ")",
                           order == ANY_ORDER ? "" : " ORDER BY "};
    for (int i = 0; i < COUNT_OF(parts); i++) buffer_text(&sql, parts[i]);
    if (order != ANY_ORDER) add_each(&sql, table->key, order == BY_KEY ? "#" : "# DESC", ", ");
    return db_query(db, buffer_string(&sql), arguments);
}

RecordCursor records_where(Db *db, RecordKind kind, RecordOrder order, const char *condition,
                           const DbArgument *arguments) {
    Db *own = own_records(db, kind);
    RecordCursor records = {.kind = kind, .order = order};
    records.committed = select_where(db, kind, order, condition, arguments);
    if (own) records.own = select_where(own, kind, order, condition, arguments);
    return records;
}

static bool is_hidden(const RecordCursor *records) {
    DbArgument key[MOST_COLUMNS];
    arguments_of(&records->committed, count_of(RECORD_TABLES[records->kind].key), key);
    CLEANUP(db_query_close) DbQuery own = find(records->own.db, records->kind, key);
    return own.statement;
}

static bool step_committed(RecordCursor *records) {
    while (db_next(&records->committed))
        if (!is_hidden(records)) return true;
    return false;
}

// A column of a key has only numbers, only text or only bytes.
static int compare_keys(const DbQuery *a, const DbQuery *b, int width) {
    int order = 0;
    for (int i = 0; i < width && !order; i++) {
        bool numbers = sqlite3_column_type(a->statement, i) == SQLITE_INTEGER;
        order = numbers ? ORDER_OF(db_int(a, i), db_int(b, i)) : text_compare(db_bytes(a, i), db_bytes(b, i));
    }
    return order;
}

const DbQuery *records_next(RecordCursor *records) {
    if (!records->own.db) return db_next(&records->committed) ? &records->committed : NULL;
    if (records->given != &records->own) records->has_committed = step_committed(records);
    if (records->given != &records->committed) records->has_own = db_next(&records->own);
    bool own_first = !records->has_committed;
    if (records->has_committed && records->has_own && records->order != ANY_ORDER) {
        int order = compare_keys(&records->own, &records->committed, count_of(RECORD_TABLES[records->kind].key));
        own_first = (order < 0) == (records->order == BY_KEY);
    }
    records->given = own_first ? &records->own : &records->committed;
    return records->has_committed || records->has_own ? records->given : NULL;
}

void record_cursor_close(RecordCursor *records) {
    db_query_close(&records->committed);
    db_query_close(&records->own);
}

bool records_exist(Db *db, RecordKind kind, const char *condition, const DbArgument *arguments) {
    CLEANUP(record_cursor_close) RecordCursor records = records_where(db, kind, ANY_ORDER, condition, arguments);
    return records_next(&records);
}

IdList records_ids(Db *db, Arena *arena, RecordKind kind, int column, const char *condition,
                   const DbArgument *arguments) {
    IdList ids = {0};
    CLEANUP(record_cursor_close) RecordCursor records = records_where(db, kind, BY_KEY, condition, arguments);
    EACH_RECORD (record, records) PUSH(arena, ids, db_int(record, column));
    return ids;
}

void record_put(Db *db, RecordKind kind, const DbArgument *values) {
    if (db->pending) db->pending->changed[kind] = true;
    run_keyed(db->pending ? db->pending : db, kind, PUT_RECORD, values);
}

static bool has_record(DbQuery query) {
    bool found = query.statement;
    db_query_close(&query);
    return found;
}

bool record_remove(Db *db, RecordKind kind, const DbArgument *key) {
    if (!db->pending) {
        run_keyed(db, kind, DELETE_RECORD, key);
        return sqlite3_changes(db->handle) > 0;
    }
    if (!has_record(record_get(db, kind, key))) return false;
    bool is_committed = !own_records(db, kind) || has_record(find(db, kind, key));
    db->pending->changed[kind] = true;
    run_keyed(db->pending, kind, is_committed ? HIDE_RECORD : DELETE_RECORD, key);
    return true;
}

static void delete_where(Db *db, RecordKind kind, const char *condition, const DbArgument *arguments) {
    SCOPED_ARENA(arena);
    db_run(db, arena_printf(&arena, "DELETE FROM %s WHERE %s", RECORD_TABLES[kind].name, condition), arguments);
}

void records_remove(Db *db, RecordKind kind, const char *condition, const DbArgument *arguments) {
    if (!db->pending) return delete_where(db, kind, condition, arguments);
    SCOPED_ARENA(arena);
    LIST(DbArgument *) keys = {0};
    int width = count_of(RECORD_TABLES[kind].key);
    RecordCursor records = records_where(db, kind, ANY_ORDER, condition, arguments);
    EACH_RECORD (record, records) {
        DbArgument *key = NEW_ARRAY(&arena, DbArgument, width + 1);
        arguments_of(record, width, key);
        for (DbArgument *part = key; part->kind; part++)
            if (part->text) part->text = arena_bytes(&arena, part->text, (size_t)part->n);
        PUSH(&arena, keys, key);
    }
    record_cursor_close(&records);
    FOR_EACH (key, keys) record_remove(db, kind, *key);
}

void records_make_scratch(Db *scratch, Db *committed) {
    SCOPED_BUFFER(sql);
    buffer_text(&sql, "BEGIN; CREATE TABLE cleared_memos(object, part, PRIMARY KEY (object, part)) WITHOUT ROWID;");
    for (const RecordTable *table = RECORD_TABLES; table < RECORD_TABLES + RECORD_KIND_COUNT; table++) {
        bool has_row_id = table->large && count_of(table->key) == 1;
        buffer_printf(&sql, "CREATE TABLE %s(%s%s%s%s, gone DEFAULT false, PRIMARY KEY (%s))%s;", table->name,
                      table->key, has_row_id ? " INTEGER" : "", comma_of(table), table->rest, table->key,
                      table->large ? "" : " WITHOUT ROWID");
    }
    // A script that is being checked may make thousands of objects.
    SCOPED_QUERY(indexes, committed,
                 "SELECT sql FROM sqlite_schema WHERE type = 'index' AND sql NOT NULL"
                 " AND tbl_name IN ('objects', 'links', 'grants', 'attachments')");
    while (db_next(&indexes)) buffer_printf(&sql, "%s;", db_string(&indexes, 0));
    buffer_text(&sql, "COMMIT");
    db_script(scratch, buffer_string(&sql));
}

void records_apply(Db *scratch, Db *writer, RecordKind kind) {
    if (!scratch->changed[kind]) return;
    if (kind == MEMOS && scratch->has_cleared_memos) {
        SCOPED_QUERY(parts, scratch, "SELECT object, part FROM cleared_memos");
        while (db_next(&parts))
            DB_RUN(writer, "DELETE FROM memos WHERE object = ? AND part = ?", db_value(&parts, 0), db_value(&parts, 1));
    }
    const RecordTable *table = &RECORD_TABLES[kind];
    char sql[LONGEST_SQL];
    snprintf(sql, sizeof sql, "SELECT * FROM %s ORDER BY %s", table->name, table->key);
    int key = count_of(table->key);
    int all = key + count_of(table->rest);
    SCOPED_QUERY(records, scratch, sql);
    while (db_next(&records)) {
        DbArgument values[MOST_COLUMNS];
        bool gone = is_gone(&records);
        arguments_of(&records, gone ? key : all, values);
        run_keyed(writer, kind, gone ? DELETE_RECORD : PUT_RECORD, values);
    }
}
