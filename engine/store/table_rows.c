// A clone's rows are the union of its own and those that it shares.
#include "store/table_rows.h"

#include "store/db.h"

#include <inttypes.h>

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

// A unary plus keeps SQLite from preferring a range of ids to an index.
const char *table_shared_rows(Arena *arena, const Table *clone, const char *last, bool sought) {
    return arena_printf(arena,
                        "%s%s WHERE %srid <= %s AND NOT EXISTS (SELECT 1 FROM unshared WHERE clone = %" PRId64
                        " AND rid = s.rid)",
                        source_rows(arena, clone), last ? " NOT INDEXED" : "", sought ? "+" : "",
                        limit_of(arena, clone, last), clone->id);
}

const char *table_rows_by_id(Arena *arena, const Table *table, const char *last) {
    assert(table->object); // a Table that was not loaded does not know what it shares
    const char *own = arena_printf(arena, "t%" PRId64 "%s", table->id, last ? " NOT INDEXED" : "");
    if (!table->share) return own;
    return arena_printf(arena, "(SELECT * FROM %s UNION ALL %s)", own, table_shared_rows(arena, table, last, false));
}

const char *table_rows(Arena *arena, const Table *table) {
    return table_rows_by_id(arena, table, NULL);
}

const char *table_rows_in_order(Arena *arena, const Table *table, const Column *sought) {
    if (!table->share) return table_rows(arena, table);
    const char *both = arena_printf(arena, "SELECT * FROM t%" PRId64 " UNION ALL %s", table->id,
                                    table_shared_rows(arena, table, NULL, sought));
    // The few that are found are sorted afterwards, lest SQLite go through the whole index for its order.
    return sought ? arena_printf(arena, "(SELECT * FROM (%s) ORDER BY +c%d, rid)", both, sought->id)
                  : arena_printf(arena, "(%s ORDER BY rid)", both);
}

TextList table_parts(Arena *arena, const Table *table) {
    TextList parts = {0};
    PUSH(arena, parts, arena_printf(arena, "t%" PRId64, table->id));
    if (table->share) PUSH(arena, parts, arena_printf(arena, "(%s)", table_shared_rows(arena, table, NULL, true)));
    return parts;
}

RangeSql range_sql(Arena *arena, const Table *table, const char *columns, int width) {
    RangeSql sql = {arena_printf(arena,
                                 "SELECT %srid FROM t%" PRId64 " NOT INDEXED WHERE rid > ?1 AND rid <= ?2 ORDER BY rid",
                                 columns, table->id),
                    NULL, table->id, width};
    if (table->share)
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
    db_query_close(&c->own);
    db_query_close(&c->shared);
    db_query_close(&c->unshared);
}
