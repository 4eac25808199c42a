// Each rule is a query that gives a line for each fault.
#include "store/check.h"

#include "store/checksum.h"
#include "store/conversion.h"
#include "store/db.h"
#include "store/index.h"
#include "store/table_scan.h"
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

static const char FILE_RULE[] =
    "SELECT 'SQLite: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'";

static const char *const CATALOG_RULES[] = {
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
    ORPHANS("pieces", "object"),
    ORPHANS("recent_rows", "object"),
    "SELECT 'table ' || object || ' has a stray image for row ' || rid FROM long_rows"
    " WHERE (object, rid) NOT IN (SELECT object, rid FROM recent_rows WHERE image IS NULL)",
    ORPHANS("undo_blocks", "object"),
    "SELECT 'segment ' || id || ' belongs to no table' FROM segments"
    " WHERE id NOT IN (SELECT segment FROM pieces UNION ALL SELECT segment FROM undo_blocks)",
    "SELECT 'table ' || object || ' has two segments for row ' || first FROM"
    " (SELECT *, lag(last) OVER (PARTITION BY object ORDER BY last) AS before FROM pieces) WHERE first <= before",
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

static void apply(const Check *check, const char *rule) {
    SCOPED_QUERY(faults, check->db, rule);
    while (db_next(&faults)) check->report(check->context, db_string(&faults, 0));
}

static void add_fault(const Check *check, const char *subject, const char *fault) {
    SCOPED_ARENA(arena);
    check->report(check->context, arena_printf(&arena, "%s%s", subject, fault));
}

static void check_rows(const Check *check, const Catalog *catalog, const Table *table, Mark mark, const char *subject) {
    SCOPED_SCAN(scan, catalog, scan_of(catalog->arena, table));
    int64_t count = 0;
    bool has_null = false;
    for (Chunk rows; table_scan_next(scan, &rows); count += rows.count)
        for (int i = 0; i < table->columns.count; i++) {
            const bool *nulls = rows.vectors[i].nulls;
            has_null |= table->columns.items[i].not_null && nulls && memchr(nulls, true, (size_t)rows.count);
        }
    if (count != mark.row_count && !check->db->failure.code)
        add_fault(
            check, subject,
            arena_printf(catalog->arena, "has %" PRId64 " rows, and its history says %" PRId64, count, mark.row_count));
    if (has_null) add_fault(check, subject, "has NULL in a NOT NULL column");
}

static void read_undo_log(const Catalog *catalog, const Table *table, Mark mark) {
    TableStore store = table_store(catalog, table);
    ReadColumns columns = read_columns(catalog->arena, table_all_columns(catalog->arena, table));
    RowChoice all = {1, mark.last_row};
    CLEANUP(undo_reader_free)
    UndoReader reader = undo_reader_new(store, catalog->arena, columns, 0, mark.last_undo, all);
    while (undo_reader_next(&reader, all, SEGMENT_ROWS).count) continue;
}

static void check_table(const Check *check, const Object *object) {
    SCOPED_ARENA(arena);
    Db *db = check->db;
    const Catalog *catalog = &(Catalog){db, &arena, NULL};
    const Table *table = table_load(catalog, object);
    const char *subject = arena_printf(&arena, "table %s ", object_full_name(catalog, object));
    Mark mark = mark_at(catalog, table->id, LATEST);
    if (DB_RUN(db,
               "SELECT EXISTS (SELECT 1 FROM pieces WHERE object = ?1 AND last > ?2)"
               " OR EXISTS (SELECT 1 FROM recent_rows WHERE object = ?1 AND rid > ?2)"
               " OR EXISTS (SELECT 1 FROM undo_blocks WHERE object = ?1 AND (seq > ?3 OR last > ?2))",
               INT(table->id), INT(mark.last_row), INT(mark.last_undo)))
        add_fault(check, subject, "has rows or changes that no version made");
    if (db->failure.code) return;
    check_rows(check, catalog, table, mark, subject);
    read_undo_log(catalog, table, mark);
    IndexList indexes = table_indexes(catalog, table);
    FOR_EACH (index, indexes)
        if (!index_agrees(catalog, table, *index) && !db->failure.code)
            add_fault(check, subject, "has an index that differs from its rows");
    if (db->failure.code != EIO) return;
    add_fault(check, subject, "has rows that cannot be read");
    db_clear_failure(db);
}

static void check_pages(const Check *check) {
    SCOPED_ARENA(arena);
    IdList bad = checksum_find_bad_pages(check->db->handle, DB_RUN(check->db, "PRAGMA page_count"), &arena);
    FOR_EACH (page, bad)
        check->report(check->context, arena_printf(&arena, "page %" PRId64 " of " STORE_DATABASE " is damaged", *page));
}

static bool check_contents(const Check *check, bool *has_dynamic_tables, Error *error) {
    SCOPED_ARENA(arena);
    for (int i = 0; i < COUNT_OF(CATALOG_RULES); i++) apply(check, CATALOG_RULES[i]);
    Objects tables = object_list_stored(&(Catalog){check->db, &arena, NULL});
    FOR_EACH (table, tables) {
        check_table(check, *table);
        *has_dynamic_tables |= (*table)->kind == KIND_DYNAMIC_TABLE;
    }
    return db_check(check->db, error);
}

// A store of an earlier format is checked by what it would become.
static bool check_converted(const Check *old, bool *has_dynamic_tables, Error *error) {
    SCOPED_ARENA(arena);
    ConvertedCopy copy;
    TRY(conversion_copy(old->db, &(StoreOptions){0}, &arena, &copy, error));
    Check check = {format_open_untouched(copy.directory, false, error), old->report, old->context};
    bool ok = check.db && check_contents(&check, has_dynamic_tables, error);
    db_close(check.db);
    conversion_discard(&copy);
    return ok;
}

bool store_check(const char *directory, bool beside_mount, FaultVisitor *report, void *context,
                 bool *has_dynamic_tables, Error *error) {
    bool fresh;
    *has_dynamic_tables = false;
    TRY(format_check_directory(directory, &fresh, error));
    if (fresh) return FAIL(error, ENOENT, "there is no store there");
    Check check = {format_open_untouched(directory, beside_mount, error), report, context};
    TRY(check.db);
    bool ok = format_check_database(check.db, &fresh, error) && watermark_check(directory, check.db, fresh, error);
    if (ok) {
        db_script(check.db, "BEGIN");
        check_pages(&check);
        apply(&check, FILE_RULE);
        ok = (format_is_old(check.db) ? check_converted : check_contents)(&check, has_dynamic_tables, error);
    }
    db_close(check.db);
    return ok;
}
