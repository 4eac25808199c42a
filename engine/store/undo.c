// Writes the queries that read a table's past from its undo log.
#include "store/undo.h"

#include "base/bits.h"
#include "base/value/equality.h"
#include "store/cell.h"
#include "store/db.h"
#include "store/segment.h"
#include "store/state.h"
#include "store/table_rows.h"

#include <inttypes.h>

static void add_undone(SqlText *sql, const Table *table, int from, int to, int after, const char *extra) {
    sql_add(sql, "SELECT rid%s", extra);
    table_add_columns(sql, table, "");
    sql_add(sql,
            " FROM u%" PRId64 " WHERE seq IN (SELECT min(seq) FROM u%" PRId64
            " WHERE seq > ?%d AND rid > ?%d AND rid <= ?%d GROUP BY rid)",
            table->id, table->id, after, from, to);
}

void history_add_undone(SqlText *sql, const Table *table, Mark at) {
    int from = sql_int(sql, 0), to = sql_int(sql, at.last_row);
    add_undone(sql, table, from, to, sql_int(sql, at.last_undo), "");
}

// The rows with ids in (low, high] as they were at the undo entry `seq`.
static void add_images(SqlText *sql, const Table *table, int64_t low, int64_t high, int64_t seq, Mark latest,
                       const char *extra) {
    int from = sql_int(sql, low), to = sql_int(sql, high);
    sql_add(sql, "SELECT rid%s", extra);
    table_add_columns(sql, table, "");
    sql_add(sql, " FROM %s WHERE rid > ?%d AND rid <= ?%d",
            table_rows_by_id(sql->arena, table, arena_printf(sql->arena, "?%d", to)), from, to);
    if (seq == latest.last_undo) return;
    int after = sql_int(sql, seq);
    sql_add(sql, " AND rid NOT IN (SELECT rid FROM u%" PRId64 " WHERE seq > ?%d) UNION ALL ", table->id, after);
    add_undone(sql, table, from, to, after, extra);
}

void history_add_rows(SqlText *sql, const Table *table, Mark at, Mark latest) {
    add_images(sql, table, 0, at.last_row, at.last_undo, latest, "");
    sql_add(sql, " ORDER BY 1");
}

// The rows that existed at `from` and were touched since, up to the undo entry `last`: `o` is each as it was then. At
// `to` it is `n`, a later undo entry, or else `c`, the current row, or else it is gone. Joining the two sides gives
// DELETE, then INSERT.
static void add_touched(SqlText *sql, const Table *table, const ChangeRange *range, int64_t last) {
    bool past = range->to.last_undo != range->latest.last_undo;
    int64_t id = table->id;
    const char *survives = past ? "(ifnull(n.rid, c.rid) IS NOT NULL)" : "(c.rid IS NOT NULL)";
    const char **after = NEW_ARRAY(sql->arena, const char *, table->columns.count);
    sql_add(sql, "SELECT f.rid AS rid, side AS inserted, %s AS updated", survives);
    for (int i = 0; i < table->columns.count; i++) {
        int c = table->columns.items[i].id;
        after[i] =
            past ? arena_printf(sql->arena, "iif(n.rid, n.c%d, c.c%d)", c, c) : arena_printf(sql->arena, "c.c%d", c);
        sql_add(sql, ", iif(side, %s, o.c%d) AS c%d", after[i], c, c);
    }
    int from = sql_int(sql, range->from.last_undo), to = sql_int(sql, last),
        existed = sql_int(sql, range->from.last_row);
    sql_add(sql,
            " FROM (SELECT rid, min(seq) AS seq FROM u%" PRId64
            " WHERE seq > ?%d AND seq <= ?%d AND rid <= ?%d GROUP BY rid) f"
            " CROSS JOIN u%" PRId64 " o ON o.seq = f.seq LEFT JOIN t%" PRId64 " c ON c.rid = f.rid",
            id, from, to, existed, id, id);
    if (past)
        sql_add(sql,
                " LEFT JOIN (SELECT rid, min(seq) AS seq FROM u%" PRId64
                " WHERE seq > ?%d GROUP BY rid) l ON l.rid = f.rid"
                " LEFT JOIN u%" PRId64 " n ON n.seq = l.seq",
                id, sql_int(sql, range->to.last_undo), id);
    sql_add(sql, " CROSS JOIN (SELECT 0 AS side UNION ALL SELECT 1) WHERE CASE WHEN NOT %s THEN NOT side", survives);
    for (int i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (column->type.kind == TYPE_FLOAT)
            sql_add(sql, " WHEN NOT identical_floats(o.c%d, %s) THEN 1", column->id, after[i]);
        else
            sql_add(sql, " WHEN o.c%d IS NOT %s THEN 1", column->id, after[i]);
    }
    sql_add(sql, " END");
}

static bool has_touched(const ChangeRange *range) {
    return !range->append_only && range->from.last_row && range->from.last_undo != range->to.last_undo;
}

void history_add_changes(SqlText *sql, const Table *table, const ChangeRange *range, bool ordered) {
    bool touched = has_touched(range);
    if (touched) {
        add_touched(sql, table, range, range->to.last_undo);
        sql_add(sql, " UNION ALL ");
    }
    // A row's first undo entry has it as it was inserted, which is what an append-only stream shows.
    int64_t seq = range->append_only ? range->from.last_undo : range->to.last_undo;
    add_images(sql, table, range->from.last_row, range->to.last_row, seq, range->latest,
               ", 1 AS inserted, 0 AS updated");
    if (ordered) sql_add(sql, touched ? " ORDER BY 1, 2" : " ORDER BY 1");
}

// Reads the columns that start at `first`, and then rid. Returns whether there is such a row.
static bool read_image(const DbQuery *query, int first, Fields fields, Value *row) {
    for (int i = 0; i < fields.count; i++)
        cell_read(sqlite3_column_value(query->statement, first + i), fields.items[i].type, &row[i]);
    return !row[fields.count - 1].null;
}

static bool same_image(Fields fields, const Value *a, const Value *b) {
    for (int i = 0; i < fields.count; i++)
        if (!values_identical(fields.items[i].type, &a[i], &b[i])) return false;
    return true;
}

static void add_chosen(SqlText *sql, const Table *table, Indexes columns, const char *alias) {
    FOR_EACH (index, columns) sql_add(sql, "%s.c%d, ", alias, table->columns.items[*index].id);
    sql_add(sql, "%s.rid", alias);
}

// Up to now, each undo entry is simply read beside the row as it is, and all but a row's first are passed over.
static bool differ_touched(const Catalog *catalog, const Table *table, const ChangeRange *range, Indexes columns,
                           Rows *sides[2], Error *error) {
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "SELECT ");
    add_chosen(&sql, table, columns, "o");
    sql_add(&sql, ", ");
    add_chosen(&sql, table, columns, "c");
    int after = sql_int(&sql, range->from.last_undo), existed = sql_int(&sql, range->from.last_row);
    sql_add(&sql,
            " FROM u%" PRId64 " o LEFT JOIN t%" PRId64
            " c ON c.rid = o.rid WHERE o.seq > ?%d AND +o.rid <= ?%d ORDER BY o.seq",
            table->id, table->id, after, existed);
    CLEANUP(db_query_close) DbQuery query = db_query_sql(catalog->db, &sql);
    Fields fields = sides[0]->fields;
    Value *old = NEW_ARRAY(catalog->arena, Value, 2 * fields.count), *new = old + fields.count;
    CLEANUP(bits_free) Bits seen = bits_new(range->from.last_row);
    while (db_next(&query)) {
        if (!bits_add(seen, db_int(&query, columns.count))) continue;
        bool survives = read_image(&query, 0, fields, old) && read_image(&query, fields.count, fields, new);
        if (!survives || !same_image(fields, old, new))
            TRY(rows_add(sides[0], old, error) && (!survives || rows_add(sides[1], new, error)));
    }
    return true;
}

bool history_differ(const Catalog *catalog, const Table *table, const ChangeRange *range, Indexes columns,
                    Rows *sides[2], Error *error) {
    ChangeRange rest = *range;
    if (marks_agree(range->from, range->to)) return true;
    // Side by side, two rows of a very wide table have more columns than SQLite allows.
    if (!range->append_only && range->to.last_undo == range->latest.last_undo && columns.count < COLUMN_LIMIT - 1) {
        TRY(differ_touched(catalog, table, range, columns, sides, error));
        rest.from.last_undo = range->to.last_undo;
    }
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "SELECT inserted, ");
    add_chosen(&sql, table, columns, "t");
    sql_add(&sql, " FROM (");
    history_add_changes(&sql, table, &rest, false);
    sql_add(&sql, ") t");
    CLEANUP(db_query_close) DbQuery query = db_query_sql(catalog->db, &sql);
    Value *row = NEW_ARRAY(catalog->arena, Value, columns.count + 1);
    while (db_next(&query))
        TRY(read_image(&query, 1, sides[0]->fields, row) && rows_add(sides[db_int(&query, 0)], row, error));
    return db_check(catalog->db, error);
}

static bool gives_row(const Catalog *catalog, SqlText *sql) {
    CLEANUP(db_query_close) DbQuery query = db_query_sql(catalog->db, sql);
    return db_next(&query);
}

// The first row that was touched mostly settles it, and spares a sort of them all.
bool history_has_changes(const Catalog *catalog, const Table *table, const ChangeRange *range) {
    if (range->to.last_row == range->from.last_row && !has_touched(range)) return false;
    SCOPED_SQL(first, catalog->arena);
    if (has_touched(range)) add_touched(&first, table, range, range->from.last_undo + 1);
    if (first.text.size && gives_row(catalog, &first)) return true;
    SCOPED_SQL(all, catalog->arena);
    history_add_changes(&all, table, range, false);
    return gives_row(catalog, &all);
}

// The property "forgetting" stands while undo entries remain whose marks have gone.
bool history_reaches_before(const Catalog *catalog, int64_t table, int64_t version) {
    return mark_after(catalog, table, 0).version < mark_at(catalog, table, version).version ||
           STATE_GET(TableState, catalog, table, forgetting);
}

static bool delete_some(Db *db, const char *sql, int64_t bound, int64_t enough) {
    while (DB_RUN(db, "PRAGMA freelist_count") < enough) {
        DB_RUN(db, sql, INT(bound));
        if (db->failure.code || !sqlite3_changes(db->handle)) return true;
    }
    return false;
}

// The marks go first, and the oldest first, so that each that remains has all the undo entries that it needs.
bool history_forget(const Catalog *catalog, int64_t table, int64_t version, int64_t enough) {
    const char *marks = arena_printf(catalog->arena,
                                     "DELETE FROM marks WHERE object = %" PRId64
                                     " AND version IN (SELECT version FROM marks WHERE object = %" PRId64
                                     " AND version < ? ORDER BY version LIMIT 256)",
                                     table, table);
    const char *entries = arena_printf(catalog->arena,
                                       "DELETE FROM u%" PRId64 " WHERE seq IN (SELECT seq FROM u%" PRId64
                                       " WHERE seq <= ? ORDER BY seq LIMIT 32)",
                                       table, table);
    bool done = delete_some(catalog->db, marks, mark_at(catalog, table, version).version, enough);
    int64_t needless = mark_after(catalog, table, 0).last_undo;
    if (done) segments_release_undo(catalog, table, needless);
    done = done && delete_some(catalog->db, entries, needless, enough);
    STATE_SET(TableState, catalog, table, forgetting, done ? NULL : "1");
    return done;
}
