// The table `shares` has each clone's source, and `unshared` the rows that are no longer read from there.
//
// Rows are unshared without db_run(), which an overlay would log. Its edits are done again at the commit, and copy what
// is shared by then.
#include "store/share.h"

#include "store/db.h"
#include "store/table_rows.h"
#include "store/undo.h"

#include <inttypes.h>

// Sharing costs each update of the source a copy, and each read of the clone a look at `unshared`. That is not worth it
// for a few rows, nor for what is left after one statement has copied a fair part of them.
enum { FEWEST_SHARED = 1000, FAIR_PART = 4 };

static void run(const Catalog *catalog, SqlText *sql) {
    CLEANUP(db_query_close) DbQuery query = db_query_sql(catalog->db, sql);
    db_next(&query);
}

static void copy_rows(const Catalog *catalog, const Table *clone, const Table *source, Mark at, Mark latest) {
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " ", clone->id);
    history_add_rows(&sql, source, at, latest);
    run(catalog, &sql);
}

// The new clone starts as the other is, so only that one's own rows are copied.
static void share_likewise(const Catalog *catalog, const Table *clone, const Table *other, Mark at) {
    Db *db = catalog->db;
    DB_RUN(db, "INSERT INTO shares SELECT ?, source, last, columns FROM shares WHERE clone = ?", INT(clone->id),
           INT(other->id));
    DB_RUN(db, "INSERT INTO unshared SELECT ?, rid FROM unshared WHERE clone = ?", INT(clone->id), INT(other->id));
    DB_RUN(db,
           arena_printf(catalog->arena, "INSERT OR FAIL INTO t%" PRId64 " SELECT * FROM t%" PRId64 " WHERE rid <= ?",
                        clone->id, other->id),
           INT(at.last_row));
}

// The rows that have changed since the mark become the clone's own, as they were then.
static void take_back_changes(const Catalog *catalog, const Table *clone, const Table *source, Mark at) {
    DB_RUN(catalog->db,
           arena_printf(catalog->arena,
                        "INSERT OR IGNORE INTO unshared SELECT ?, rid FROM u%" PRId64 " WHERE seq > ? AND rid <= ?",
                        source->id),
           INT(clone->id), INT(at.last_undo), INT(at.last_row));
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "REPLACE INTO t%" PRId64 " ", clone->id);
    history_add_undone(&sql, source, at);
    run(catalog, &sql);
}

void share_begin(const Catalog *catalog, Table *clone, const Table *source, Mark at) {
    Arena *arena = catalog->arena;
    Mark latest = mark_at(catalog, source->id, LATEST);
    if (!db_require_shared(catalog->db) || at.row_count < FEWEST_SHARED ||
        latest.last_undo - at.last_undo > at.row_count / FAIR_PART)
        return copy_rows(catalog, clone, source, at, latest);
    if (source->share)
        share_likewise(catalog, clone, source, at);
    else
        DB_RUN(catalog->db, "INSERT INTO shares VALUES (?, ?, ?, ?)", INT(clone->id), INT(source->id), INT(at.last_row),
               STR(column_list_text(arena, source, table_all_columns(arena, source))));
    clone->share = table_load(catalog, clone->object)->share;
    if (at.last_undo != latest.last_undo) take_back_changes(catalog, clone, source, at);
}

static void forget(const Catalog *catalog, int64_t clone) {
    SCOPED_QUERY(share, catalog->db, "DELETE FROM shares WHERE clone = ?", INT(clone));
    SCOPED_QUERY(rows, catalog->db, "DELETE FROM unshared WHERE clone = ?", INT(clone));
    db_next(&share);
    db_next(&rows);
}

void share_end(const Catalog *catalog, const Table *clone) {
    if (!clone->share || !DB_RUN(catalog->db, "SELECT 1 FROM shares WHERE clone = ?", INT(clone->id))) return;
    SCOPED_SQL(sql, catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " %s", clone->id,
            table_shared_rows(catalog->arena, clone, "last", false));
    run(catalog, &sql);
    forget(catalog, clone->id);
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
        if (clone && clone->share) PUSH(catalog->arena, clones, clone);
    }
    return clones;
}

void shares_end(const Catalog *catalog, int64_t table) {
    Clones clones = clones_around(catalog, table);
    FOR_EACH (clone, clones) share_end(catalog, *clone);
}

void shares_release(const Catalog *catalog, int64_t table) {
    forget(catalog, table);
    shares_end(catalog, table);
}

bool shares_hold(const Catalog *catalog, int64_t object) {
    return DB_RUN(catalog->db,
                  "SELECT 1 FROM shares JOIN objects t ON t.id = source JOIN objects s ON s.id = t.parent "
                  "WHERE ? IN (t.id, s.id, s.parent) LIMIT 1",
                  INT(object));
}

bool share_has_index(const Catalog *catalog, const Table *clone, Indexes columns) {
    const Object *object = clone->share ? object_get(catalog, clone->share->source) : NULL;
    if (!object) return false;
    // Dropping a column of either table ends the share, so the columns that it has are in the same places in both.
    FOR_EACH (index, columns)
        if (*index >= clone->share->columns.count) return false;
    return table_has_index(catalog, table_load(catalog, object), columns);
}

static void start(Unsharer *unsharer, const Catalog *catalog, int64_t table) {
    Arena *arena = catalog->arena;
    Clones clones = clones_around(catalog, table);
    FOR_EACH (clone, clones) {
        const char *copy = arena_printf(arena, "INSERT OR FAIL INTO t%" PRId64 " %s AND rid = ?1", (*clone)->id,
                                        table_shared_rows(arena, *clone, "last", true));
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
        db_query_close(&one->list);
        db_query_close(&one->copy);
        if (!catalog->write->overlay && one->copied > one->clone->share->last / FAIR_PART)
            share_end(catalog, one->clone);
    }
    *unsharer = (Unsharer){0};
}
