// The table `shares` has each clone's source, and `unshared` the rows that are no longer read from there.
//
// No statement here goes through db_run(), which an overlay would log. Its edits are done again at the commit, and
// copy what is shared by then.
#include "store/share.h"

#include "store/undo.h"

#include <inttypes.h>

// Sharing costs each update of the source a copy, and each read of the clone a look at `unshared`. That is not worth it
// for a few rows, nor for what is left after one statement has copied a fair part of them.
enum { FEWEST_SHARED = 1000, FAIR_PART = 4 };

Share *share_load(const Catalog *catalog, int64_t clone) {
    SCOPED_QUERY(q, catalog->db, "SELECT source, last, columns FROM shares WHERE clone = ?", INT(clone));
    TRY(db_next(&q));
    Share *share = NEW(catalog->arena, Share);
    *share = (Share){db_int(&q, 0), db_int(&q, 1), column_ids_parse(catalog->arena, db_text(&q, 2, catalog->arena))};
    return share;
}

static bool is_sharing(const Table *table) {
    return table->share && table->share->source;
}

// A SELECT of the source's rows under the clone's names for their columns, with no WHERE yet.
static const char *source_rows(Arena *arena, const Table *clone) {
    const Share *share = clone->share;
    SCOPED_BUFFER(sql);
    buffer_text(&sql, "SELECT rid");
    for (int i = 0; i < clone->columns.count; i++) {
        i < share->columns.count ? buffer_printf(&sql, ", c%" PRId64, share->columns.items[i])
                                 : buffer_text(&sql, ", NULL");
        buffer_printf(&sql, " AS c%d", clone->columns.items[i].id);
    }
    return arena_printf(arena, "%s FROM t%" PRId64 " s", buffer_string(&sql), share->source);
}

// The last id that is shared, or `last` if that is lower. It is read from the catalog, so that a Table which was loaded
// before its share ended gives no row twice.
static const char *limit_of(Arena *arena, const Table *clone, const char *last) {
    return arena_printf(arena, "(SELECT min(last, %s) FROM shares WHERE clone = %" PRId64 ")", last ? last : "last",
                        clone->id);
}

// With `last`, they are read by their ids. With `sought`, a unary plus keeps SQLite from preferring those to an index.
static const char *shared_rows(Arena *arena, const Table *clone, const char *last, bool sought) {
    return arena_printf(arena,
                        "%s%s WHERE %srid <= %s AND NOT EXISTS (SELECT 1 FROM unshared WHERE clone = %" PRId64
                        " AND rid = s.rid)",
                        source_rows(arena, clone), last ? " NOT INDEXED" : "", sought ? "+" : "",
                        limit_of(arena, clone, last), clone->id);
}

const char *table_rows_by_id(Arena *arena, const Table *table, const char *last) {
    const char *own = arena_printf(arena, "t%" PRId64 "%s", table->id, last ? " NOT INDEXED" : "");
    if (!is_sharing(table)) return own;
    return arena_printf(arena, "(SELECT * FROM %s UNION ALL %s)", own, shared_rows(arena, table, last, false));
}

const char *table_rows(Arena *arena, const Table *table) {
    return table_rows_by_id(arena, table, NULL);
}

const char *table_rows_in_order(Arena *arena, const Table *table, const Column *sought) {
    if (!is_sharing(table)) return table_rows(arena, table);
    const char *both = arena_printf(arena, "SELECT * FROM t%" PRId64 " UNION ALL %s", table->id,
                                    shared_rows(arena, table, NULL, sought));
    // The few that are found are sorted afterwards, lest SQLite go through the whole index for its order.
    return sought ? arena_printf(arena, "(SELECT * FROM (%s) ORDER BY +c%d, rid)", both, sought->id)
                  : arena_printf(arena, "(%s ORDER BY rid)", both);
}

TextList table_parts(Arena *arena, const Table *table) {
    TextList parts = {0};
    PUSH(arena, parts, arena_printf(arena, "t%" PRId64, table->id));
    if (is_sharing(table)) PUSH(arena, parts, arena_printf(arena, "(%s)", shared_rows(arena, table, NULL, true)));
    return parts;
}

RangeSql range_sql(Arena *arena, const Table *table, const char *columns, int width) {
    RangeSql sql = {arena_printf(arena,
                                 "SELECT %srid FROM t%" PRId64 " NOT INDEXED WHERE rid > ?1 AND rid <= ?2 ORDER BY rid",
                                 columns, table->id),
                    NULL, table->id, width};
    if (is_sharing(table))
        sql.shared = arena_printf(arena, "SELECT %srid FROM (%s NOT INDEXED) WHERE rid > ?1 AND rid <= %s ORDER BY rid",
                                  columns, source_rows(arena, table), limit_of(arena, table, "?2"));
    return sql;
}

static int64_t next_id(DbQuery *query, int column) {
    return db_next(query) ? db_int(query, column) : INT64_MAX;
}

RangeCursor range_open(Db *db, const RangeSql *sql, int64_t after, int64_t last) {
    RangeCursor c = {db_query(db, sql->own, DB_ARGUMENTS(INT(after), INT(last))), .width = sql->width};
    if (!sql->shared) return c;
    c.shared = db_query(db, sql->shared, DB_ARGUMENTS(INT(after), INT(last)));
    c.unshared = db_query(db, "SELECT rid FROM unshared WHERE clone = ? AND rid > ? ORDER BY rid",
                          DB_ARGUMENTS(INT(sql->table), INT(after)));
    return c;
}

const DbQuery *range_next(RangeCursor *c) {
    if (!c->shared.db) return db_next(&c->own) ? &c->own : NULL;
    if (c->given != &c->shared) c->own_id = next_id(&c->own, c->width);
    if (c->given != &c->own) do {
            c->shared_id = next_id(&c->shared, c->width);
            while (c->shared_id < INT64_MAX && c->unshared_id < c->shared_id) c->unshared_id = next_id(&c->unshared, 0);
        } while (c->shared_id < INT64_MAX && c->shared_id == c->unshared_id);
    c->given = c->own_id < c->shared_id ? &c->own : &c->shared;
    return MIN(c->own_id, c->shared_id) < INT64_MAX ? c->given : NULL;
}

void range_close(RangeCursor *c) {
    db_query_close(&c->own), db_query_close(&c->shared), db_query_close(&c->unshared);
}

static void run(const Catalog *catalog, SqlText *sql) {
    CLEANUP(db_query_close) DbQuery query = db_query_sql(catalog->db, sql);
    db_next(&query);
    *sql = (SqlText){.arena = sql->arena, .text = {sql->text.data, 0, sql->text.capacity}};
}

static void copy_rows(const Catalog *catalog, const Table *clone, const Table *source, Mark at, Mark latest) {
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " ", clone->id);
    history_add_rows(&sql, source, at, latest);
    run(catalog, &sql);
}

void share_begin(const Catalog *catalog, Table *clone, const Table *source, Mark at) {
    db_require_shared(catalog->db);
    Mark latest = mark_at(catalog, source->id, LATEST);
    if (at.row_count < FEWEST_SHARED || latest.last_undo - at.last_undo > at.row_count / FAIR_PART)
        return copy_rows(catalog, clone, source, at, latest);
    SCOPED_SQL(sql, catalog->arena);
    if (is_sharing(source)) {
        DB_RUN(catalog->db, "INSERT INTO shares SELECT ?, source, last, columns FROM shares WHERE clone = ?",
               INT(clone->id), INT(source->id));
        DB_RUN(catalog->db, "INSERT INTO unshared SELECT ?, rid FROM unshared WHERE clone = ?", INT(clone->id),
               INT(source->id));
        sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " SELECT * FROM t%" PRId64 " WHERE rid <= ?%d", clone->id,
                source->id, sql_int(&sql, at.last_row));
        run(catalog, &sql);
    } else {
        DB_RUN(catalog->db, "INSERT INTO shares VALUES (?, ?, ?, ?)", INT(clone->id), INT(source->id), INT(at.last_row),
               STR(column_ids_text(catalog->arena, source, table_all_columns(catalog->arena, source))));
    }
    clone->share = share_load(catalog, clone->id);
    if (at.last_undo == latest.last_undo) return;

    sql_add(&sql, "INSERT OR IGNORE INTO unshared SELECT ?1, rid FROM u%" PRId64 " WHERE seq > ?2 AND rid <= ?3",
            source->id);
    DB_RUN(catalog->db, buffer_string(&sql.text), INT(clone->id), INT(at.last_undo), INT(at.last_row));
    sql.text.size = 0;
    sql_add(&sql, "REPLACE INTO t%" PRId64 " ", clone->id);
    history_add_undone(&sql, source, at);
    run(catalog, &sql);
}

static void forget(const Catalog *catalog, int64_t clone) {
    SCOPED_QUERY(share, catalog->db, "DELETE FROM shares WHERE clone = ?", INT(clone));
    SCOPED_QUERY(rows, catalog->db, "DELETE FROM unshared WHERE clone = ?", INT(clone));
    db_next(&share), db_next(&rows);
}

void share_end(const Catalog *catalog, const Table *clone) {
    if (!is_sharing(clone)) return;
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " %s", clone->id, shared_rows(catalog->arena, clone, "last", false));
    run(catalog, &sql);
    forget(catalog, clone->id);
    clone->share->source = 0;
}

typedef LIST(const Table *) Clones;

// The table's clones, and itself if it is one.
static Clones clones_around(const Catalog *catalog, int64_t table) {
    Clones clones = {0};
    SCOPED_QUERY(q, catalog->db,
                 "SELECT clone FROM shares WHERE source = ?1 UNION ALL SELECT clone FROM shares WHERE clone = ?1",
                 INT(table));
    while (db_next(&q)) {
        const Object *object = object_get(catalog, db_int(&q, 0));
        const Table *clone = object ? table_load(catalog, object) : NULL;
        if (clone && is_sharing(clone)) PUSH(catalog->arena, clones, clone);
    }
    return clones;
}

static void end_all(const Catalog *catalog, int64_t table) {
    Clones clones = clones_around(catalog, table);
    FOR_EACH (clone, clones) share_end(catalog, *clone);
}

void shares_end(const Catalog *catalog, const Table *table) {
    share_end(catalog, table);
    end_all(catalog, table->id);
}

void shares_release(const Catalog *catalog, int64_t table) {
    forget(catalog, table);
    end_all(catalog, table);
}

bool shares_hold(const Catalog *catalog, int64_t object) {
    return DB_RUN(catalog->db,
                  "SELECT 1 FROM shares JOIN objects t ON t.id = source JOIN objects s ON s.id = t.parent "
                  "WHERE ? IN (t.id, s.id, s.parent) LIMIT 1",
                  INT(object));
}

bool share_has_index(const Catalog *catalog, const Table *clone, Indexes columns) {
    const Object *object = is_sharing(clone) ? object_get(catalog, clone->share->source) : NULL;
    TRY(object);
    // Dropping a column of either table ends the share, so the columns that it has are in the same places in both.
    FOR_EACH (index, columns) TRY(*index < clone->share->columns.count);
    return table_has_index(catalog, table_load(catalog, object), columns);
}

static void start(Unsharer *unsharer, const Catalog *catalog, int64_t table) {
    Arena *arena = catalog->arena;
    Clones clones = clones_around(catalog, table);
    FOR_EACH (clone, clones) {
        const char *copy = arena_printf(arena, "INSERT OR FAIL INTO t%" PRId64 " %s AND rid = ?1", (*clone)->id,
                                        shared_rows(arena, *clone, "last", true));
        PUSH(arena, unsharer->clones,
             (Unsharing){*clone,
                         db_query(catalog->db, "INSERT OR FAIL INTO unshared VALUES (?2, ?1)",
                                  DB_ARGUMENTS(INT(0), INT((*clone)->id))),
                         db_query(catalog->db, copy, NULL)});
    }
    unsharer->started = true;
}

void unshare_row(Unsharer *unsharer, const Catalog *catalog, int64_t table, int64_t rid) {
    if (!unsharer->started) start(unsharer, catalog, table);
    FOR_EACH (one, unsharer->clones) {
        if (rid > one->clone->share->last || !db_change_row(&one->copy, rid)) continue;
        db_change_row(&one->list, rid);
        one->copied++;
    }
}

void unsharer_close(Unsharer *unsharer, const Catalog *catalog) {
    FOR_EACH (one, unsharer->clones) {
        db_query_close(&one->list), db_query_close(&one->copy);
        if (!catalog->write->overlay && one->copied > one->clone->share->last / FAIR_PART)
            share_end(catalog, one->clone);
    }
    *unsharer = (Unsharer){0};
}
