// The rows are read back from the overlay's tables and undo logs. All else is in its log of statements.
#include "store/write_set.h"

#include "store/cell.h"
#include "store/db.h"
#include "store/editor.h"
#include "store/undo.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const Table *table;
    Mark before, after;
    Rows *inserted; // each as it first was, which is what an append-only stream shows
    Rows *touched;  // the id, whether the row is still there, and its columns
} TableChanges;

struct WriteSet {
    Arena arena;
    LIST(TableChanges) tables;
    Rows *log;
    int64_t logged; // how many of its entries count
    IdList objects;
    int64_t nonce;
    bool delivers;
};

// Of the query's last columns.
static bool copy_rows(const Catalog *catalog, SqlText *sql, Rows *out, Waiter *waiter, Error *error) {
    CLEANUP(db_query_close) DbQuery query = db_query_sql(catalog->db, sql);
    Value *row = NEW_ARRAY(catalog->arena, Value, out->fields.count);
    int skipped = query.statement ? sqlite3_column_count(query.statement) - out->fields.count : 0;
    while (db_next(&query)) {
        for (int i = 0; i < out->fields.count; i++)
            cell_read(sqlite3_column_value(query.statement, skipped + i), out->fields.items[i].type, &row[i]);
        TRY(rows_add(out, row, error) && (out->count % 4096 || waiter_check(waiter, error)));
    }
    return db_check(catalog->db, error);
}

static bool capture_rows(const Catalog *catalog, TableChanges *c, Waiter *waiter, Error *error) {
    const char *scratch = store_scratch(catalog->write->store);
    Fields fields = table_fields(catalog->arena, c->table), touched = fields_parse(catalog->arena, "rid:i kept:b");
    FOR_EACH (field, fields) PUSH(catalog->arena, touched, *field);
    c->inserted = rows_new(scratch, fields);
    c->touched = rows_new(scratch, touched);

    SCOPED_SQL(first, catalog->arena);
    history_add_changes(&first, c->table, &(ChangeRange){c->before, c->after, c->after, true}, true);
    TRY(copy_rows(catalog, &first, c->inserted, waiter, error));
    assert(c->inserted->count == c->after.last_row - c->before.last_row); // so their ids follow from their order
    if (c->before.last_undo == c->after.last_undo) return true;

    SCOPED_SQL(last, catalog->arena);
    sql_add(&last, "SELECT u.rid, t.rid IS NOT NULL");
    table_add_columns(&last, c->table, "t.");
    sql_add(&last,
            " FROM (SELECT rid FROM u%" PRId64 " WHERE seq > ?%d GROUP BY rid) u LEFT JOIN t%" PRId64
            " t ON t.rid = u.rid",
            c->table->id, sql_int(&last, c->before.last_undo), c->table->id);
    return copy_rows(catalog, &last, c->touched, waiter, error);
}

WriteSet *write_set_capture(Write *overlay, Waiter *waiter, Error *error) {
    assert(overlay->overlay);
    TRY(db_check(overlay->db, error));
    WriteSet *set = memory_alloc(sizeof *set);
    *set = (WriteSet){.log = rows_hold(overlay->db->log),
                      .logged = overlay->db->log->count,
                      .nonce = overlay->nonce,
                      .delivers = overlay->delivers};
    const Catalog catalog = {overlay->db, &set->arena, overlay};
    FOR_EACH (id, overlay->objects) PUSH(&set->arena, set->objects, *id);
    FOR_EACH (id, overlay->tables) {
        const Object *object = object_get(&catalog, *id);
        if (object)
            PUSH(&set->arena, set->tables,
                 (TableChanges){table_load(&catalog, object), mark_at(&catalog, *id, overlay->version - 1),
                                mark_at(&catalog, *id, LATEST)});
        if (db_check(overlay->db, error) &&
            capture_rows(&catalog, &set->tables.items[set->tables.count - 1], waiter, error))
            continue;
        overlay->db->failure.code = 0; // it has only been read
        write_set_free(set);
        return NULL;
    }
    return set;
}

WriteSet *write_set_capture_before(Write *overlay, Savepoint savepoint, Waiter *waiter, Error *error) {
    // A write set of the later work shares the log, so that must not be cut.
    Rows *log = overlay->db->log;
    overlay->db->log = NULL;
    bool undone = write_undo(overlay, savepoint);
    overlay->db->log = log;
    if (!undone) return FAIL_NULL(error, EIO, NOWHERE, "the transaction's savepoint is lost");
    WriteSet *set = write_set_capture(overlay, waiter, error);
    if (set) set->logged = savepoint.logged.count;
    return set;
}

static bool apply_touched(Editor *editor, const TableChanges *c, int64_t shift, Waiter *waiter, Error *error) {
    Arena *arena = editor->catalog->arena;
    RowUpdate update = {table_all_columns(arena, c->table)};
    Value *row = NEW_ARRAY(arena, Value, c->touched->fields.count);
    SCOPED_CURSOR(cursor, c->touched);
    Step step;
    editor_flush(editor);
    for (int64_t done = 1; (step = row_cursor_next(&cursor, row, error)) == STEP_ROW; done++) {
        int64_t rid = (int64_t)row[0].n + (row[0].n > c->before.last_row ? shift : 0);
        if (row[1].n)
            editor_update(editor, &update, rid, row + 2);
        else
            editor_delete(editor, rid);
        if (done % 4096 == 0 && !waiter_check(waiter, error)) break;
    }
    editor_end_updates(editor, &update);
    return step == STEP_END;
}

static bool apply_table(const Catalog *catalog, const TableChanges *c, Waiter *waiter, Error *error) {
    const Object *object = object_get(catalog, c->table->id);
    Table *table = object_is_alive(catalog, object) ? table_load(catalog, object) : NULL;
    Mark now = mark_at(catalog, c->table->id, LATEST);
    TRY(db_check(catalog->db, error));
    if (!table || !columns_agree(table->columns, c->table->columns) ||
        (c->touched->count && now.last_undo != c->before.last_undo))
        return FAIL(error, ESTALE, "conflict: another transaction has %s the table %s", table ? "changed" : "dropped",
                    c->table->object->name);
    for (int i = 0; i < table->columns.count; i++) {
        Column *column = &table->columns.items[i];
        column->next = sequence_later(column->next, c->table->columns.items[i].next, column->step);
    }
    Editor editor;
    editor_open(&editor, catalog, table, c->after.time);
    bool ok = editor_insert_all(&editor, c->inserted, waiter, error) &&
              apply_touched(&editor, c, now.last_row - c->before.last_row, waiter, error);
    editor.updated = MAX(editor.updated, c->after.updated); // a row that was updated twice counts twice
    editor_close(&editor);
    return ok;
}

bool write_set_apply(const WriteSet *set, Write *write, Waiter *waiter, Error *error) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {write->db, &arena, write};
    write->nonce = set->nonce;
    write->delivers |= set->delivers;
    FOR_EACH (id, set->objects) object_touch(&catalog, *id);
    FOR_EACH (changes, set->tables) TRY(apply_table(&catalog, changes, waiter, error));
    return db_replay(write->db, set->log, set->logged, error);
}

int64_t write_set_nonce(const WriteSet *set) {
    return set->nonce;
}

void write_set_free(WriteSet *set) {
    if (!set) return;
    FOR_EACH (changes, set->tables) {
        rows_release(changes->inserted);
        rows_release(changes->touched);
    }
    rows_release(set->log);
    arena_free(&set->arena);
    free(set);
}
