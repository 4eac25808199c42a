// Each rule is a query that gives a line for each fault.
#include "store/check.h"

#include "store/checksum.h"
#include "store/db.h"
#include "store/segment_check.h"
#include "store/table_rows.h"
#include "store/undo.h"
#include "store/watermark.h"

#include <inttypes.h>

typedef struct {
    Db *db;
    FaultVisitor *report;
    void *context;
} Check;

#define ORPHANS(table, column)                                                                                         \
    "SELECT 'the catalog has " table " of object ' || " column " || ', which does not exist' FROM " table              \
    " WHERE " column " NOT IN (SELECT id FROM objects) GROUP BY " column

static const char *const CATALOG_RULES[] = {
    "SELECT 'SQLite: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'",
    "SELECT 'the state has ' || count(*) || ' rows' FROM state HAVING count(*) <> 1",
    "SELECT 'object ' || id || ' has no parent' FROM objects WHERE parent AND parent NOT IN (SELECT id FROM objects)",
    "SELECT 'two objects are named ' || quote(name) FROM objects WHERE NOT dropped GROUP BY parent, names, name, "
    "session HAVING count(*) > 1",
    ORPHANS("properties", "object"),
    ORPHANS("columns", "object"),
    ORPHANS("keys", "object"),
    ORPHANS("marks", "object"),
    ORPHANS("streams", "object"),
    ORPHANS("links", "object"),
    ORPHANS("links", "target"),
    ORPHANS("grants", "object"),
    ORPHANS("memos", "object"),
    ORPHANS("segments", "object"),
    ORPHANS("shares", "clone"),
    ORPHANS("shares", "source"),
    "SELECT 'table ' || clone || ' shares the rows of a table that shares another''s' FROM shares WHERE source IN "
    "(SELECT clone FROM shares)",
    "SELECT 'table ' || clone || ' lists rows as unshared, and shares none' FROM unshared WHERE clone NOT IN (SELECT "
    "clone FROM shares) GROUP BY clone",
    "SELECT 'the rows in ' || name || ' belong to no table' FROM sqlite_schema WHERE type = 'table' AND name GLOB "
    "'[tu][0-9]*' AND CAST(substr(name, 2) AS INT) NOT IN (SELECT id FROM objects)",
    "SELECT 'table ' || object || ' has version ' || marks.version || ', which was never committed' FROM marks, state "
    "WHERE marks.version > state.version",
    "SELECT 'the history of table ' || object || ' runs backward at version ' || version FROM (SELECT *, lag(last_row) "
    "OVER w AS r, lag(last_undo) OVER w AS u,"
    " lag(row_count) OVER w AS n FROM marks WINDOW w AS (PARTITION BY object ORDER BY version)) WHERE last_row < r OR "
    "last_undo < u OR row_count <> n + inserted - deleted",
    "SELECT 'stream ' || object || ' has an offset past the newest version' FROM streams, state WHERE offset > version",
    "SELECT 'stream ' || id || ' has no offset' FROM objects WHERE kind = 4 AND id NOT IN (SELECT object FROM streams)",
};
_Static_assert(KIND_STREAM == 4, "the rules name it by number");

static void apply(const Check *check, const char *rule, const char *subject) {
    SCOPED_ARENA(arena);
    SCOPED_QUERY(faults, check->db, rule);
    while (db_next(&faults))
        check->report(check->context, arena_printf(&arena, "%s%s", subject, db_text(&faults, 0, &arena)));
}

static void check_segments(const Check *check, const Catalog *catalog, const Table *table, const char *subject) {
    if (!segments_exist(catalog, table->id)) return;
    Cover cover = segments_cover(catalog, table, true);
    int64_t after = 0;
    FOR_EACH (piece, cover.pieces) {
        if (check->db->failure.code) return;
        if (piece->after < after || (piece->segment && !segment_agrees(catalog, table, piece))) {
            check->report(check->context,
                          arena_printf(catalog->arena, "%shas a column segment that differs from its rows", subject));
            check->db->failure.code = 0;
        }
        after = piece->last;
    }
}

static void check_table(const Check *check, const Object *object) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){check->db, &arena, NULL};
    const Table *table = table_load(catalog, object);
    const char *subject = arena_printf(&arena, "table %s ", object_full_name(catalog, object));
    Mark mark = mark_at(catalog, table->id, LATEST);
    if (DB_RUN(check->db,
               "SELECT (SELECT count(*) FROM pragma_table_info('t' || ?1)) <> ?2 + 1 OR (SELECT count(*) FROM "
               "pragma_table_info('u' || ?1)) <> ?2 + 2",
               INT(table->id), INT(table->columns.count))) {
        check->report(check->context, arena_printf(&arena, "%slacks its storage, or has other columns there", subject));
        return;
    }
    apply(check,
          arena_printf(&arena,
                       "SELECT 'has ' || count(*) || ' rows, and its history says %" PRId64
                       "' FROM %s HAVING count(*) <> %" PRId64,
                       mark.row_count, table_rows(&arena, table), mark.row_count),
          subject);
    apply(check,
          arena_printf(&arena,
                       "SELECT 'has rows or changes that no version made' WHERE (SELECT max(rid) FROM t%" PRId64
                       ") > %" PRId64 " OR EXISTS (SELECT 1 FROM u%" PRId64 " WHERE seq > %" PRId64 " OR rid > %" PRId64
                       ")",
                       table->id, mark.last_row, table->id, mark.last_undo, mark.last_row),
          subject);
    FOR_EACH (column, table->columns)
        if (column->not_null)
            apply(check,
                  arena_printf(&arena, "SELECT 'has NULL in a NOT NULL column' FROM %s WHERE c%d IS NULL LIMIT 1",
                               table_rows(&arena, table), column->id),
                  subject);
    check_segments(check, catalog, table, subject);
}

static void check_pages(const Check *check) {
    SCOPED_ARENA(arena);
    IdList bad = checksum_find_bad_pages(check->db->handle, DB_RUN(check->db, "PRAGMA page_count"), &arena);
    FOR_EACH (page, bad)
        check->report(check->context, arena_printf(&arena, "page %" PRId64 " of " STORE_DATABASE " is damaged", *page));
}

bool store_check(const char *directory, bool beside_mount, FaultVisitor *report, void *context,
                 bool *has_dynamic_tables, Error *error) {
    SCOPED_ARENA(arena);
    bool fresh;
    *has_dynamic_tables = false;
    TRY(format_check_directory(directory, &fresh, error));
    if (fresh) return FAIL(error, ENOENT, "there is no store there");
    Check check = {format_open_untouched(directory, beside_mount, error), report, context};
    TRY(check.db);
    bool ok = format_check_database(check.db, &fresh, error) && watermark_check(directory, check.db, fresh, error);
    if (ok) {
        format_pretend(check.db);
        db_script(check.db, "BEGIN");
        check_pages(&check);
        for (int i = 0; i < COUNT_OF(CATALOG_RULES); i++) apply(&check, CATALOG_RULES[i], "");
        Objects tables = object_list_stored(&(Catalog){check.db, &arena, NULL});
        FOR_EACH (table, tables) {
            check_table(&check, *table);
            *has_dynamic_tables |= (*table)->kind == KIND_DYNAMIC_TABLE;
        }
        ok = db_check(check.db, error);
    }
    db_close(check.db);
    return ok;
}
