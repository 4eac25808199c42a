// Inserts, updates and deletes rows, with their undo entries and the table's mark.
#include "store/editor.h"

#include "base/value/cast.h"
#include "store/cell.h"
#include "store/db.h"

#include <inttypes.h>

enum { BATCH_ROWS = 64, BATCH_VALUES = 4000, BATCH_TEXT = 1024 };

void editor_open(Editor *editor, const Catalog *catalog, Table *table, int64_t now) {
    *editor = (Editor){.catalog = catalog, .table = table, .mark = mark_at(catalog, table->id, LATEST)};
    if (editor->mark.version != catalog->write->version)
        editor->mark.inserted = editor->mark.updated = editor->mark.deleted = 0;
    editor->mark.time = now;
    editor->sketches = sketches_new(catalog->arena, table);
    editor->first_row = editor->mark.last_row;
    editor->batch_rows = MIN(BATCH_ROWS, BATCH_VALUES / MAX(table->columns.count, 1));
}

// Only the first row is given its id, and SQLite counts on from it. OR FAIL spares SQLite a statement journal.
static DbQuery prepare_insert(const Editor *editor, int rows) {
    const Columns *columns = &editor->table->columns;
    SCOPED_SQL(sql, editor->catalog->arena);
    sql_add(&sql, "INSERT OR FAIL INTO t%" PRId64 " VALUES ", editor->table->id);
    for (int row = 0; row < rows; row++) {
        buffer_text(&sql.text, row ? ",(NULL" : "(?");
        for (int i = 0; i < columns->count; i++) buffer_add(&sql.text, ",?", 2);
        buffer_char(&sql.text, ')');
    }
    return db_query_sql(editor->catalog->db, &sql);
}

static void insert_rows(Editor *editor, DbQuery *insert, const Value *values, int rows) {
    const Columns columns = editor->table->columns;
    if (!insert->db) *insert = prepare_insert(editor, rows);
    for (int row = 0, next = 2; row < rows && insert->statement; row++)
        FOR_EACH (column, columns) cell_bind(insert->statement, next++, column->type, values++);
    db_change_row(insert, editor->mark.last_row + 1);
    editor->mark.last_row += rows;
}

void editor_flush(Editor *editor) {
    if (editor->batched == editor->batch_rows)
        insert_rows(editor, &editor->insert_many, editor->batch, editor->batched);
    else
        for (int row = 0; row < editor->batched; row++)
            insert_rows(editor, &editor->insert_one, editor->batch + (ptrdiff_t)row * editor->table->columns.count, 1);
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
        sketches_add(editor->sketches, i, columns->items[i].type, &row[i]);
        if (row[i].null || !type_holds_text(columns->items[i].type)) continue;
        slot[i].text = text_copy(&editor->batch_arena, row[i].text);
        text += row[i].text.size;
    }
    editor->inserted++;
    if (editor->batched == editor->batch_rows || text > (size_t)BATCH_TEXT * BATCH_ROWS) editor_flush(editor);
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

// Runs a statement with the batch as ?1, and as many of the numbers as it has parameters for.
static void run_over(const Editor *editor, const Batch *batch, const char *sql, const int64_t *numbers) {
    CLEANUP(db_query_close) DbQuery query = prepare(editor, sql);
    if (!query.statement) return;
    batch_bind(batch, query.statement);
    for (int i = 2; i <= sqlite3_bind_parameter_count(query.statement); i++)
        sqlite3_bind_int64(query.statement, i, *numbers++);
    db_next(&query);
}

// As in insert_rows(), SQLite counts on from the first undo entry, which spares it a seek for each.
//
// An upsert finds each row once and takes its values straight from the batch, which an UPDATE cannot.
static void update_scattered(const Editor *editor, const RowUpdate *update) {
    const Column *columns = editor->table->columns.items;
    SCOPED_BUFFER(sql);
    buffer_text(&sql, "INSERT OR FAIL INTO t#(rid");
    FOR_EACH (index, update->columns) buffer_printf(&sql, ", c%d", columns[*index].id);
    buffer_text(&sql, ") SELECT b0");
    for (int i = 1; i <= update->columns.count; i++) buffer_printf(&sql, ", b%d", i);
    buffer_text(&sql, " FROM batch(?1) WHERE true ON CONFLICT DO UPDATE SET");
    FOR_EACH (index, update->columns)
        buffer_printf(&sql, " c%d = excluded.c%d,", columns[*index].id, columns[*index].id);
    sql.size--;
    run_over(editor, &update->batch,
             "INSERT OR FAIL INTO u# SELECT iif(b.rowid, NULL, ?2), t.* FROM batch(?1) b CROSS JOIN t# t ON rid = b0",
             &(int64_t){editor->mark.last_undo + 1});
    run_over(editor, &update->batch, buffer_string(&sql), &(int64_t){0});
}

// Rows with consecutive ids need no seeks.
static void update_run(const Editor *editor, const RowUpdate *update, int64_t first) {
    SCOPED_BUFFER(sql);
    buffer_text(&sql, "UPDATE OR FAIL t# SET");
    for (int i = 0; i < update->columns.count; i++)
        buffer_printf(&sql, "%s c%d = batch_value(?1, rid - ?2, %d)", i ? "," : "",
                      editor->table->columns.items[update->columns.items[i]].id, i + 1);
    buffer_text(&sql, " WHERE rid BETWEEN ?2 AND ?3");
    int64_t numbers[] = {first, first + update->batch.count - 1, editor->mark.last_undo + 1};
    run_over(editor, &update->batch,
             "INSERT OR FAIL INTO u# SELECT iif(rid = ?2, ?4, NULL), * FROM t# NOT INDEXED WHERE rid BETWEEN ?2 AND ?3",
             numbers);
    run_over(editor, &update->batch, buffer_string(&sql), numbers);
}

static void flush_updates(Editor *editor, RowUpdate *update) {
    Batch *batch = &update->batch;
    int64_t first = (int64_t)batch_row(batch, 0)->n;
    int run = 1;
    while (run < batch->count && batch_row(batch, run)->n == first + run) run++;
    if (run == batch->count)
        update_run(editor, update, first);
    else
        update_scattered(editor, update);
    editor->mark.last_undo += batch->count;
    batch_clear(batch);
}

static void start_updates(const Editor *editor, RowUpdate *update) {
    Arena *arena = editor->catalog->arena;
    PUSH(arena, update->batch.fields, (Field){"", type_number(18, 0)});
    FOR_EACH (index, update->columns)
        PUSH(arena, update->batch.fields, (Field){"", editor->table->columns.items[*index].type});
    update->row = NEW_ARRAY(arena, Value, update->batch.fields.count);
}

void editor_update(Editor *editor, RowUpdate *update, int64_t rid, const Value *values) {
    if (!update->row) start_updates(editor, update);
    unshare_row(&editor->unsharer, editor->catalog, editor->table->id, rid);
    update->row[0] = value_int(rid);
    memcpy(update->row + 1, values, sizeof(Value) * (size_t)update->columns.count);
    for (int i = 0; i < update->columns.count; i++)
        sketches_add(editor->sketches, update->columns.items[i], update->batch.fields.items[i + 1].type, &values[i]);
    editor->updated++;
    if (batch_add(&update->batch, update->row)) flush_updates(editor, update);
}

void editor_end_updates(Editor *editor, RowUpdate *update) {
    if (update->batch.count) flush_updates(editor, update);
    batch_free(&update->batch);
}

void editor_delete(Editor *editor, int64_t rid) {
    if (!editor->remove.db) {
        editor->save = prepare(editor, "INSERT OR FAIL INTO u# SELECT ?2, * FROM t# WHERE rid = ?1");
        editor->remove = prepare(editor, "DELETE FROM t# WHERE rid = ?1");
    }
    unshare_row(&editor->unsharer, editor->catalog, editor->table->id, rid);
    if (editor->save.statement) sqlite3_bind_int64(editor->save.statement, 2, ++editor->mark.last_undo);
    db_change_row(&editor->save, rid);
    db_change_row(&editor->remove, rid);
    editor->deleted++;
}

void editor_truncate(Editor *editor) {
    editor_flush(editor);
    int64_t count = editor->mark.row_count + editor->inserted - editor->deleted;
    if (!count) return;
    unsharer_close(&editor->unsharer, editor->catalog);
    shares_end(editor->catalog, editor->table->id);
    CLEANUP(db_query_close) DbQuery save = prepare(editor, "INSERT OR FAIL INTO u# SELECT ?1 + rid, * FROM t#");
    CLEANUP(db_query_close) DbQuery remove = prepare(editor, "DELETE FROM t#");
    db_change_row(&save, editor->mark.last_undo);
    db_next(&remove);
    editor->mark.last_undo += editor->mark.last_row;
    editor->deleted += count;
    editor->first_row = editor->mark.last_row;
    if (!editor->catalog->write->overlay) statistics_clear(editor->catalog, editor->table, editor->first_row);
}

void editor_copy(Editor *editor, const Table *source, Mark at) {
    share_begin(editor->catalog, editor->table, source, at);
    if (marks_agree(at, mark_at(editor->catalog, source->id, LATEST)))
        statistics_copy(editor->catalog, source, editor->table);
    editor->first_row = editor->mark.last_row = at.last_row;
    editor->inserted += at.row_count;
}

bool editor_next_identity(Editor *editor, int index, Value *out, Error *error) {
    Column *column = &editor->table->columns.items[index];
    const Write *write = editor->catalog->write;
    int64_t taken;
    CounterKey key = {editor->table->id, column->id};
    if (!sequences_take(write->sequences, key, column->step, write->lasts, &column->next, &taken, error)) {
        error_prefix(error, "column %s: ", column->name);
        return false;
    }
    *out = value_int(taken);
    return value_cast(&(Conversion){editor->catalog->arena, NULL, error}, type_of(TYPE_NUMBER), column->type, out);
}

void editor_close(Editor *editor) {
    if (!editor->catalog) return;
    editor_flush(editor);
    db_query_close(&editor->insert_many);
    db_query_close(&editor->insert_one);
    db_query_close(&editor->save);
    db_query_close(&editor->remove);
    unsharer_close(&editor->unsharer, editor->catalog);
    arena_free(&editor->batch_arena);
    // An overlay's rows are applied by another editor, which does all this anew.
    Db *db = editor->catalog->db;
    Rows *log = db->log;
    db->log = NULL;
    if (editor->inserted || editor->updated || editor->deleted) {
        editor->mark.row_count += editor->inserted - editor->deleted;
        editor->mark.inserted += editor->inserted;
        editor->mark.updated += editor->updated;
        editor->mark.deleted += editor->deleted;
        mark_save(editor->catalog, editor->table->id, editor->mark);
        statistics_save(editor->catalog, editor->table, editor->sketches, editor->first_row, editor->mark.last_row,
                        editor->updated);
        FOR_EACH (column, editor->table->columns)
            if (column->step) table_save_column(editor->catalog, editor->table, column);
    }
    db->log = log;
    editor->catalog = NULL;
}
