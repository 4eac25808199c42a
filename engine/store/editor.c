#include "store/editor.h"

#include "store/cell.h"

#include <inttypes.h>

enum { BATCH_ROWS = 64, BATCH_VALUES = 4000, BATCH_TEXT = 1024, SHORTEST_RUN = 8, LONGEST_RUN = 1024 };
#define RUN_POINTER "firnfs run"

void editor_open(Editor *editor, const Catalog *catalog, Table *table, int64_t now) {
    *editor = (Editor){.catalog = catalog, .table = table, .mark = mark_at(catalog, table->id, LATEST)};
    if (editor->mark.version != catalog->write->version)
        editor->mark.inserted = editor->mark.updated = editor->mark.deleted = 0;
    editor->mark.time = now;
    editor->batch_rows = MIN(BATCH_ROWS, BATCH_VALUES / MAX(table->columns.count, 1));
}

// Only the first row is given its id, and SQLite counts on from it. OR FAIL spares SQLite a statement journal.
static void insert_rows(Editor *editor, const Value *values, int rows) {
    const Columns *columns = &editor->table->columns;
    SCOPED_SQL(sql, editor->catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " VALUES ", editor->table->id);
    for (int row = 0; row < rows; row++) {
        buffer_text(&sql.text, row ? ",(NULL" : "(?");
        for (int i = 0; i < columns->count; i++) buffer_add(&sql.text, ",?", 2);
        buffer_char(&sql.text, ')');
    }
    SCOPED_QUERY(insert, editor->catalog->db, buffer_string(&sql.text), INT(editor->mark.last_row + 1));
    for (int row = 0, next = 2; row < rows && insert.statement; row++)
        FOR_EACH (column, *columns) cell_bind(insert.statement, next++, column->type, values++);
    db_next(&insert);
    editor->mark.last_row += rows;
}

static void flush(Editor *editor) {
    if (editor->batched == editor->batch_rows)
        insert_rows(editor, editor->batch, editor->batched);
    else
        for (int row = 0; row < editor->batched; row++)
            insert_rows(editor, editor->batch + (ptrdiff_t)row * editor->table->columns.count, 1);
    editor->batched = 0;
    arena_reset(&editor->batch_arena);
}

void editor_insert(Editor *editor, const Value *row) {
    const Columns *columns = &editor->table->columns;
    if (!editor->batch) editor->batch = NEW_ARRAY(editor->catalog->arena, Value, editor->batch_rows * columns->count);
    Value *slot = editor->batch + (ptrdiff_t)editor->batched++ * columns->count;
    size_t text = 0;
    for (int i = 0; i < columns->count; i++) {
        slot[i] = row[i];
        if (row[i].null || !type_holds_text(columns->items[i].type)) continue;
        slot[i].text = text_copy(&editor->batch_arena, row[i].text);
        text += row[i].text.size;
    }
    editor->inserted++;
    if (editor->batched == editor->batch_rows || text > (size_t)BATCH_TEXT * BATCH_ROWS) flush(editor);
}

bool editor_insert_all(Editor *editor, const Rows *rows, Waiter *waiter, Error *error) {
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(editor->catalog->arena, Value, rows->fields.count);
    Step step;
    while ((step = row_cursor_next(&cursor, row, error)) == STEP_ROW) {
        editor_insert(editor, row);
        if (editor->inserted % 4096 == 0) TRY(waiter_check(waiter, error) && db_check(editor->catalog->db, error));
    }
    return step == STEP_END;
}

static void run_on_row(DbQuery *query, int64_t rid) {
    if (query->statement) sqlite3_bind_int64(query->statement, 1, rid);
    db_next(query);
}

static DbQuery prepare(const Editor *editor, const char *format) {
    SCOPED_SQL(sql, editor->catalog->arena);
    for (; *format; format++) {
        if (*format == '#')
            sql_add(&sql, "%" PRId64, editor->table->id);
        else
            buffer_char(&sql.text, *format);
    }
    return db_query_sql(editor->catalog->db, &sql);
}

static void save_row(Editor *editor, int64_t rid) {
    if (!editor->save.db) editor->save = prepare(editor, "INSERT OR FAIL INTO u# SELECT ?2, * FROM t# WHERE rid = ?1");
    if (editor->save.statement) sqlite3_bind_int64(editor->save.statement, 2, ++editor->mark.last_undo);
    run_on_row(&editor->save, rid);
}

void editor_update(Editor *editor, RowUpdate *update, int64_t rid, const Value *values) {
    const Column *columns = editor->table->columns.items;
    if (!update->query.db) {
        SCOPED_SQL(sql, editor->catalog->arena);
        sql_add(&sql, "UPDATE OR FAIL t# SET");
        for (int i = 0; i < update->columns.count; i++)
            sql_add(&sql, "%s c%d = ?%d", i ? "," : "", columns[update->columns.items[i]].id, i + 2);
        sql_add(&sql, " WHERE rid = ?1");
        update->query = prepare(editor, buffer_string(&sql.text));
    }
    save_row(editor, rid);
    for (int i = 0; i < update->columns.count && update->query.statement; i++)
        cell_bind(update->query.statement, i + 2, columns[update->columns.items[i]].type, &values[i]);
    run_on_row(&update->query, rid);
    editor->updated++;
}

typedef struct {
    const RowUpdate *update;
    const Column *columns;
} Run;

// run_value(run, rid, n): the new value of the nth column that is set.
static void run_value(sqlite3_context *context, int count, sqlite3_value **args) {
    (void)count;
    const Run *run = sqlite3_value_pointer(args[0], RUN_POINTER);
    const RowUpdate *update = run->update;
    int index = sqlite3_value_int(args[2]);
    cell_result(context, run->columns[update->columns.items[index]].type,
                &update->run[(sqlite3_value_int64(args[1]) - update->first) * update->columns.count + index]);
}

static void update_run(Editor *editor, RowUpdate *update) {
    Run run = {update, editor->table->columns.items};
    Db *db = editor->catalog->db;
    if (!db->has_run_value)
        sqlite3_create_function(db->handle, "run_value", 3, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, run_value, NULL,
                                NULL);
    db->has_run_value = true;
    SCOPED_SQL(sql, editor->catalog->arena);
    sql_add(&sql, "UPDATE OR FAIL t# SET");
    for (int i = 0; i < update->columns.count; i++)
        sql_add(&sql, "%s c%d = run_value(?3, rid, %d)", i ? "," : "", run.columns[update->columns.items[i]].id, i);
    sql_add(&sql, " WHERE rid BETWEEN ?1 AND ?2");
    CLEANUP(db_query_close)
    DbQuery save = prepare(editor, "INSERT OR FAIL INTO u# SELECT ?3 + rid, * FROM t# WHERE rid BETWEEN ?1 AND ?2");
    CLEANUP(db_query_close) DbQuery change = prepare(editor, buffer_string(&sql.text));
    if (!save.statement || !change.statement) return;
    sqlite3_bind_int64(save.statement, 2, update->first + update->count - 1);
    sqlite3_bind_int64(change.statement, 2, update->first + update->count - 1);
    sqlite3_bind_int64(save.statement, 3, editor->mark.last_undo + 1 - update->first);
    sqlite3_bind_pointer(change.statement, 3, &run, RUN_POINTER, NULL);
    run_on_row(&save, update->first);
    run_on_row(&change, update->first);
    editor->mark.last_undo += update->count;
    editor->updated += update->count;
}

static void flush_updates(Editor *editor, RowUpdate *update) {
    if (update->count >= SHORTEST_RUN)
        update_run(editor, update);
    else
        for (int i = 0; i < update->count; i++)
            editor_update(editor, update, update->first + i, update->run + (ptrdiff_t)i * update->columns.count);
    update->count = 0;
    arena_reset(&update->arena);
}

void editor_update_later(Editor *editor, RowUpdate *update, int64_t rid, const Value *values) {
    int width = update->columns.count, room = MIN(LONGEST_RUN, BATCH_VALUES / width);
    size_t text = 0;
    if (!update->run) update->run = NEW_ARRAY(editor->catalog->arena, Value, room * width);
    if (update->count && rid != update->first + update->count) flush_updates(editor, update);
    if (!update->count) update->first = rid;
    Value *slot = update->run + (ptrdiff_t)update->count++ * width;
    for (int i = 0; i < width; i++) {
        Type type = editor->table->columns.items[update->columns.items[i]].type;
        slot[i] = value_copy(&update->arena, type, values[i]);
        if (!values[i].null && type_holds_text(type)) text += values[i].text.size;
    }
    if (update->count == room || text > (size_t)BATCH_TEXT * 8) flush_updates(editor, update);
}

void editor_end_updates(Editor *editor, RowUpdate *update) {
    flush_updates(editor, update);
    arena_free(&update->arena);
    db_query_close(&update->query);
}

void editor_delete(Editor *editor, int64_t rid) {
    if (!editor->remove.db) editor->remove = prepare(editor, "DELETE FROM t# WHERE rid = ?1");
    save_row(editor, rid);
    run_on_row(&editor->remove, rid);
    editor->deleted++;
}

void editor_truncate(Editor *editor) {
    flush(editor);
    int64_t count = editor->mark.row_count + editor->inserted - editor->deleted;
    if (!count) return;
    CLEANUP(db_query_close) DbQuery save = prepare(editor, "INSERT OR FAIL INTO u# SELECT ?1 + rid, * FROM t#");
    CLEANUP(db_query_close) DbQuery remove = prepare(editor, "DELETE FROM t#");
    run_on_row(&save, editor->mark.last_undo);
    db_next(&remove);
    editor->mark.last_undo += editor->mark.last_row;
    editor->deleted += count;
}

void editor_copy(Editor *editor, const Table *source, Mark at) {
    SCOPED_SQL(sql, editor->catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " ", editor->table->id);
    history_add_rows(&sql, source, at, mark_at(editor->catalog, source->id, LATEST));
    CLEANUP(db_query_close) DbQuery copy = db_query_sql(editor->catalog->db, &sql);
    db_next(&copy);
    editor->mark.last_row = at.last_row;
    editor->inserted += at.row_count;
}

Value editor_next_identity(Editor *editor, int index) {
    Column *column = &editor->table->columns.items[index];
    int64_t next = column->next;
    if (__builtin_add_overflow(next, column->step, &column->next) && !editor->catalog->db->failure.code)
        error_set(&editor->catalog->db->failure, EINVAL, NOWHERE, "the identity column %s has run out of 64-bit values",
                  column->name);
    return value_int(next);
}

void editor_close(Editor *editor) {
    if (!editor->catalog) return;
    flush(editor);
    db_query_close(&editor->save);
    db_query_close(&editor->remove);
    arena_free(&editor->batch_arena);
    if (editor->inserted || editor->updated || editor->deleted) {
        editor->mark.row_count += editor->inserted - editor->deleted;
        editor->mark.inserted += editor->inserted;
        editor->mark.updated += editor->updated;
        editor->mark.deleted += editor->deleted;
        mark_save(editor->catalog, editor->table->id, editor->mark);
        FOR_EACH (column, editor->table->columns)
            if (column->step) table_save_column(editor->catalog, editor->table, column);
    }
    editor->catalog = NULL;
}
