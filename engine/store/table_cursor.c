// Each cursor is a query of rid and then the table's columns.
#include "store/table_cursor.h"

#include "store/cell.h"
#include "store/db.h"
#include "store/table_rows.h"

#include <inttypes.h>

static void add_select(SqlText *sql, const Table *table) {
    sql_add(sql, "SELECT rid");
    table_add_columns(sql, table, "");
    sql_add(sql, " FROM ");
}

static TableCursor open_cursor(const Catalog *catalog, const Table *table, SqlText *sql) {
    return (TableCursor){.table = table, .query = db_query_sql(catalog->db, sql)};
}

TableCursor table_cursor_scan(const Catalog *catalog, const Table *table, int64_t after, RowOrder order) {
    SCOPED_SQL(sql, catalog->arena);
    add_select(&sql, table);
    sql_add(&sql, "%s", table_rows(catalog->arena, table));
    if (after) sql_add(&sql, " WHERE rid > ?%d", sql_int(&sql, after));
    if (order == ID_ORDER) sql_add(&sql, " ORDER BY rid");
    return open_cursor(catalog, table, &sql);
}

TableCursor table_cursor_by_id(const Catalog *catalog, const Table *table) {
    SCOPED_SQL(sql, catalog->arena);
    add_select(&sql, table);
    sql_add(&sql, "%s WHERE rid = ?", table_rows(catalog->arena, table));
    return open_cursor(catalog, table, &sql);
}

TableCursor table_cursor_by_key(const Catalog *catalog, const Table *table, Indexes key) {
    SCOPED_SQL(sql, catalog->arena);
    add_select(&sql, table);
    sql_add(&sql, "%s WHERE 1", table_rows(catalog->arena, table));
    FOR_EACH (index, key) sql_add(&sql, " AND c%d IS ?", table->columns.items[*index].id);
    TableCursor cursor = open_cursor(catalog, table, &sql);
    cursor.key = key;
    return cursor;
}

void table_cursor_seek_id(TableCursor *cursor, int64_t rid) {
    assert(!cursor->key.count);
    if (cursor->query.statement) sqlite3_bind_int64(cursor->query.statement, 1, rid);
}

void table_cursor_seek_key(TableCursor *cursor, const Value *row) {
    for (int i = 0; i < cursor->key.count && cursor->query.statement; i++) {
        int column = cursor->key.items[i];
        cell_bind(cursor->query.statement, i + 1, cursor->table->columns.items[column].type, &row[column]);
    }
}

void table_cursor_rewind(TableCursor *cursor) {
    sqlite3_reset(cursor->query.statement);
}

TableCursor table_cursor_at(const Catalog *catalog, const Table *table, Mark at, Mark latest) {
    SCOPED_SQL(sql, catalog->arena);
    history_add_rows(&sql, table, at, latest);
    return open_cursor(catalog, table, &sql);
}

TableCursor table_cursor_inserted(const Catalog *catalog, const Table *table, const ChangeRange *range) {
    SCOPED_SQL(sql, catalog->arena);
    add_select(&sql, table);
    sql_add(&sql, "(");
    history_add_changes(&sql, table, &(ChangeRange){range->from, range->to, range->latest, .append_only = true}, true);
    sql_add(&sql, ")");
    return open_cursor(catalog, table, &sql);
}

// The ids of the rows that were updated or deleted.
static void add_touched(SqlText *sql, const Table *table, const ChangeRange *range) {
    sql_add(sql, "SELECT rid FROM u%" PRId64 " WHERE seq > %" PRId64 " AND seq <= %" PRId64, table->id,
            range->from.last_undo, range->to.last_undo);
}

TableCursor table_cursor_updated(const Catalog *catalog, const Table *table, const ChangeRange *range) {
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "SELECT * FROM (");
    history_add_rows(&sql, table, range->to, range->latest);
    sql_add(&sql, ") WHERE rid IN (");
    add_touched(&sql, table, range);
    sql_add(&sql, ")");
    return open_cursor(catalog, table, &sql);
}

TableCursor table_cursor_deleted(const Catalog *catalog, const Table *table, const ChangeRange *range) {
    SCOPED_SQL(sql, catalog->arena);
    add_touched(&sql, table, range);
    sql_add(&sql, " EXCEPT SELECT rid FROM (");
    history_add_rows(&sql, table, range->to, range->latest);
    sql_add(&sql, ")");
    return open_cursor(catalog, table, &sql);
}

bool table_cursor_next(TableCursor *cursor) {
    return db_next(&cursor->query);
}

int64_t table_cursor_id(const TableCursor *cursor) {
    return db_int(&cursor->query, 0);
}

void table_cursor_read(const TableCursor *cursor, Value *row) {
    Columns columns = cursor->table->columns;
    for (int i = 0; i < columns.count; i++)
        cell_read(sqlite3_column_value(cursor->query.statement, i + 1), columns.items[i].type, &row[i]);
}

void table_cursor_close(TableCursor *cursor) {
    db_query_close(&cursor->query);
}

bool table_has_null(const Catalog *catalog, const Table *table, const Column *column) {
    SCOPED_ARENA(arena);
    return DB_RUN(catalog->db, arena_printf(&arena, "SELECT 1 FROM %s WHERE c%d IS NULL LIMIT 1",
                                            table_rows(&arena, table), column->id));
}

int64_t table_count_own_rows(const Catalog *catalog, const Table *table, int64_t first_id, int64_t last_id) {
    SCOPED_ARENA(arena);
    const char *sql = arena_printf(&arena, "SELECT count(*) FROM t%" PRId64 " WHERE rid BETWEEN ? AND ?", table->id);
    return DB_RUN(catalog->db, sql, INT(first_id), INT(last_id));
}
