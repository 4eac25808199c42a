// Writes the SQL for a scan. Names in it are generated and values are bound, so no text of a user's reaches SQLite.
#include "store/table_scan.h"

#include "base/bits.h"
#include "base/value/equality.h"
#include "store/cell.h"
#include "store/db.h"
#include "store/table_rows.h"

#include <inttypes.h>

// One statement of a scan. A probe has several, which run in turn.
typedef struct {
    DbQuery query;
    bool keyed;  // it runs once for each key, and gives the row id after the columns
    bool ranked; // and after that the column `best`, in order of which its rows come
} Pass;

struct TableScan {
    const ScanRequest *request;
    Catalog catalog;
    Waiter *waiter;
    Type *types; // of the columns that are read
    LIST(Pass) passes;
    int pass;

    RowCursor keys;
    Value *key;
    bool has_key; // it is bound to the pass's statement
    Bits changed; // the rows that have changed since the mark, which an index has under their later keys
    Value best;   // of the key's first row; NULL until there is one
    Arena best_text;
};

static Type column_type(const Table *table, int column) {
    if (column < table->columns.count) return table->columns.items[column].type;
    return column == table->columns.count + SCAN_ROW_ID ? type_number(18, 0) : type_of(TYPE_BOOLEAN);
}

static const char *column_name(const SqlText *sql, const Table *table, int column) {
    static const char *const extras[] = {
        [SCAN_ROW_ID] = "t.rid", [SCAN_INSERTED] = "t.inserted", [SCAN_UPDATED] = "t.updated"};
    if (column >= table->columns.count) return extras[column - table->columns.count];
    return arena_printf(sql->arena, "t.c%d", table->columns.items[column].id);
}

// Leaves the list open for more columns, or for FROM.
static void add_select(SqlText *sql, const ScanRequest *request) {
    sql_add(sql, "SELECT ");
    FOR_EACH (column, request->columns) {
        if (column > request->columns.items) sql_add(sql, ", ");
        sql_add(sql, "%s", column_name(sql, request->table, *column));
    }
    if (!request->columns.count) sql_add(sql, "1");
}

// SQLite compares cells as their values compare, with two exceptions (store/cell.h). Some types need a collation, and
// a number below the 64-bit range sorts after all the others.
bool row_test_takes(Type column, Type type, const Value *value) {
    if (value->null || column.kind != type.kind || *cell_collation(column) || *cell_collation(type)) return false;
    if (type.kind == TYPE_NUMBER && column.scale != type.scale) return false;
    return !type_may_be_wide(type) || value->n >= INT64_MIN;
}

static void add_comparison(SqlText *sql, const Table *table, const RowTest *test) {
    static const char *const operators[] = {[TEST_IN] = "IN",      [TEST_UNEQUAL] = "<>", [TEST_LESS] = "<",
                                            [TEST_AT_MOST] = "<=", [TEST_GREATER] = ">",  [TEST_AT_LEAST] = ">="};
    const char *name = column_name(sql, table, test->column);
    Type type = column_type(table, test->column);
    bool is_equality = test->kind == TEST_IN && test->values.count == 1;
    sql_add(sql, "%s %s (", name, is_equality ? "=" : operators[test->kind]);
    FOR_EACH (value, test->values)
        sql_add(sql, "%s?%d", value > test->values.items ? ", " : "", sql_parameter(sql, (Parameter){type, *value}));
    sql_add(sql, ")");
    if (!type_may_be_wide(type)) return;
    if (ONE_OF(test->kind, TEST_LESS, TEST_AT_MOST)) sql_add(sql, " OR %s >= x''", name);
    if (ONE_OF(test->kind, TEST_GREATER, TEST_AT_LEAST)) sql_add(sql, " AND %s < x''", name);
}

static void add_test(SqlText *sql, const Table *table, const RowTest *test) {
    sql_add(sql, "(");
    if (ONE_OF(test->kind, TEST_ALL, TEST_ANY)) {
        assert(test->parts.count);
        FOR_EACH (part, test->parts) {
            if (part > test->parts.items) sql_add(sql, test->kind == TEST_ALL ? " AND " : " OR ");
            add_test(sql, table, part);
        }
    } else if (ONE_OF(test->kind, TEST_NULL, TEST_NOT_NULL)) {
        sql_add(sql, "%s IS %sNULL", column_name(sql, table, test->column), test->kind == TEST_NULL ? "" : "NOT ");
    } else {
        add_comparison(sql, table, test);
    }
    sql_add(sql, ")");
}

static void add_order(SqlText *sql, const ScanRequest *request) {
    FOR_EACH (key, request->order) {
        const char *name = column_name(sql, request->table, key->column);
        const char *direction = key->descending ? " DESC" : "";
        const char *nulls = key->nulls_first ? "FIRST" : "LAST";
        Type type = column_type(request->table, key->column);
        sql_add(sql, key > request->order.items ? ", " : " ORDER BY ");
        if (type_may_be_wide(type) && !key->narrow)
            sql_add(sql, "%s < x''%s NULLS %s, %s%s", name, direction, nulls, name, direction);
        else
            sql_add(sql, "%s%s%s NULLS %s", name, cell_collation(type), direction, nulls);
    }
    if (request->order.count && request->limit) sql_add(sql, " LIMIT %" PRId64, request->limit);
}

static void add_source(SqlText *sql, const ScanRequest *request) {
    const Table *table = request->table;
    if (!request->changes && marks_agree(request->range.to, request->range.latest)) {
        bool by_index = request->sought >= 0 && request->sought < table->columns.count;
        const Column *sought = by_index ? &table->columns.items[request->sought] : NULL;
        sql_add(sql, " FROM %s t", table_rows_in_order(sql->arena, table, sought));
        return;
    }
    sql_add(sql, " FROM (");
    if (request->changes)
        history_add_changes(sql, table, &request->range, true);
    else
        history_add_rows(sql, table, request->range.to, request->range.latest);
    sql_add(sql, ") t");
}

static void add_pass(TableScan *scan, SqlText *sql, Pass pass) {
    pass.query = db_query_sql(scan->catalog.db, sql);
    PUSH(scan->catalog.arena, scan->passes, pass);
}

static void plan_scan(TableScan *scan) {
    const ScanRequest *request = scan->request;
    SCOPED_SQL(sql, scan->catalog.arena);
    add_select(&sql, request);
    add_source(&sql, request);
    if (request->test.kind != TEST_ALL || request->test.parts.count) {
        sql_add(&sql, " WHERE ");
        add_test(&sql, request->table, &request->test);
    }
    add_order(&sql, request);
    add_pass(scan, &sql, (Pass){0});
}

// `among` is what the column `best` must meet, or NULL. The key is the statement's first parameters.
static void plan_keyed_pass(TableScan *scan, const char *part, const char *among, bool ranked) {
    const ScanRequest *request = scan->request;
    const Lookup *lookup = request->lookup;
    SCOPED_SQL(sql, scan->catalog.arena);
    const char *best = among ? column_name(&sql, request->table, lookup->best) : "NULL";
    add_select(&sql, request);
    sql_add(&sql, ", t.rid, %s FROM %s t WHERE ", ranked ? best : "NULL", part);
    FOR_EACH (column, lookup->columns)
        sql_add(&sql, "%s IS ?%d AND ", column_name(&sql, request->table, *column), sql_int(&sql, 0));
    // The unary plus keeps SQLite from preferring a range of row ids to the index.
    sql_add(&sql, "+t.rid <= ?%d", sql_int(&sql, request->range.to.last_row));
    if (among) sql_add(&sql, " AND %s %s", best, among);
    if (ranked) sql_add(&sql, " ORDER BY %s%s", best, lookup->descending ? " DESC" : "");
    add_pass(scan, &sql, (Pass){.keyed = true, .ranked = ranked});
}

// The rows that can come first are the extreme of the values that sort in place, the NULLs, and those that do not.
static void plan_ranked_passes(TableScan *scan, const char *part) {
    bool wide = type_may_be_wide(column_type(scan->request->table, scan->request->lookup->best));
    plan_keyed_pass(scan, part, wide ? "< x''" : "IS NOT NULL", true);
    plan_keyed_pass(scan, part, "IS NULL", false);
    if (wide) plan_keyed_pass(scan, part, ">= x''", false);
}

static Bits rows_changed_since(const Catalog *catalog, const Table *table, Mark at) {
    Bits changed = bits_new(at.last_row);
    const char *sql =
        arena_printf(catalog->arena, "SELECT rid FROM u%" PRId64 " WHERE seq > ? AND +rid <= ?", table->id);
    SCOPED_QUERY(query, catalog->db, sql, INT(at.last_undo), INT(at.last_row));
    while (db_next(&query)) bits_add(changed, db_int(&query, 0));
    return changed;
}

static void plan_probe(TableScan *scan) {
    const ScanRequest *request = scan->request;
    const Table *table = request->table;
    Arena *arena = scan->catalog.arena;
    Mark at = request->range.to;
    assert(!request->changes && !request->test.parts.count && !request->order.count);
    scan->keys.rows = request->keys;
    scan->key = NEW_ARRAY(arena, Value, request->keys->fields.count);
    TextList parts = table_parts(arena, table);
    FOR_EACH (part, parts) {
        if (request->lookup->ranked)
            plan_ranked_passes(scan, *part);
        else
            plan_keyed_pass(scan, *part, NULL, false);
    }
    if (at.last_undo == request->range.latest.last_undo) return;

    scan->changed = rows_changed_since(&scan->catalog, table, at);
    SCOPED_SQL(sql, arena);
    add_select(&sql, request);
    sql_add(&sql, " FROM (");
    history_add_undone(&sql, table, at);
    sql_add(&sql, ") t");
    add_pass(scan, &sql, (Pass){0});
}

TableScan *table_scan_open(const Catalog *catalog, const ScanRequest *request, Waiter *waiter) {
    TableScan *scan = NEW(catalog->arena, TableScan);
    *scan = (TableScan){.request = request, .catalog = *catalog, .waiter = waiter};
    scan->types = NEW_ARRAY(catalog->arena, Type, request->columns.count);
    for (int i = 0; i < request->columns.count; i++)
        scan->types[i] = column_type(request->table, request->columns.items[i]);
    if (request->lookup)
        plan_probe(scan);
    else
        plan_scan(scan);
    return scan;
}

// At the end, the keys are ready for the next pass.
static Step bind_next_key(TableScan *scan, Pass *pass, Error *error) {
    Fields fields = scan->keys.rows->fields;
    Step step = row_cursor_next(&scan->keys, scan->key, error);
    if (step == STEP_END) {
        row_cursor_close(&scan->keys);
        scan->keys = (RowCursor){.rows = scan->request->keys};
    }
    if (step != STEP_ROW) return step;
    for (int i = 0; i < scan->request->lookup->columns.count; i++)
        cell_bind(pass->query.statement, i + 1, fields.items[i].type, &scan->key[i]);
    scan->has_key = true;
    scan->best = NULL_VALUE;
    return STEP_ROW;
}

static bool ties_with_first(TableScan *scan, sqlite3_value *cell) {
    Type type = column_type(scan->request->table, scan->request->lookup->best);
    Value value;
    cell_read(cell, type, &value);
    if (!scan->best.null) return values_equal(type, &scan->best, &value);
    arena_reset(&scan->best_text);
    scan->best = value_copy(&scan->best_text, type, value);
    return true;
}

static bool step_within_key(TableScan *scan, Pass *pass) {
    int rid = MAX(scan->request->columns.count, 1);
    while (db_next(&pass->query)) {
        if (scan->changed.bytes && bits_have(scan->changed, db_int(&pass->query, rid))) continue;
        if (!pass->ranked || ties_with_first(scan, sqlite3_column_value(pass->query.statement, rid + 1))) return true;
        sqlite3_reset(pass->query.statement);
        break;
    }
    scan->has_key = false;
    return false;
}

static Step step_pass(TableScan *scan, Pass *pass, Error *error) {
    if (!pass->keyed) return db_next(&pass->query) ? STEP_ROW : STEP_END;
    while (!scan->catalog.db->failure.code) {
        Step step = scan->has_key ? STEP_ROW : bind_next_key(scan, pass, error);
        if (step != STEP_ROW || step_within_key(scan, pass)) return step;
    }
    return STEP_END;
}

Step table_scan_next(TableScan *scan, Value *row, Error *error) {
    Db *db = scan->catalog.db;
    Step step = STEP_END;
    db->watched = scan->waiter;
    while (scan->pass < scan->passes.count) {
        step = step_pass(scan, &scan->passes.items[scan->pass], error);
        if (step != STEP_END) break;
        scan->pass++;
    }
    db->watched = NULL;
    if (step != STEP_ROW) {
        if (db->failure.code == ECANCELED) waiter_check(scan->waiter, &db->failure); // which says why
        return db_check(db, error) ? step : STEP_FAILED;
    }
    sqlite3_stmt *statement = scan->passes.items[scan->pass].query.statement;
    for (int i = 0; i < scan->request->columns.count; i++)
        cell_read(sqlite3_column_value(statement, i), scan->types[i], &row[i]);
    return STEP_ROW;
}

void table_scan_close(TableScan *scan) {
    if (!scan) return;
    FOR_EACH (pass, scan->passes) db_query_close(&pass->query);
    row_cursor_close(&scan->keys);
    bits_free(&scan->changed);
    arena_free(&scan->best_text);
}
