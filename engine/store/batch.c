// The virtual table through which one statement updates many rows.
#include "store/batch.h"

#include "store/cell.h"
#include "store/db.h"

enum { MOST_ROWS = 1024, MOST_BYTES = 1 << 18 };
#define BATCH_POINTER "firnfs batch"

const Value *batch_row(const Batch *batch, int index) {
    return (Value *)(void *)batch->values.data + (ptrdiff_t)index * batch->fields.count;
}

bool batch_add(Batch *batch, const Value *row) {
    size_t size = sizeof(Value) * (size_t)batch->fields.count;
    Value *copy = memcpy(buffer_reserve(&batch->values, size), row, size);
    for (int i = 0; i < batch->fields.count; i++) {
        if (row[i].null || !type_holds_text(batch->fields.items[i].type)) continue;
        copy[i].text = text_copy(&batch->arena, row[i].text);
        batch->text += row[i].text.size;
    }
    batch->values.size += size;
    return ++batch->count == MOST_ROWS || batch->values.size + batch->text > MOST_BYTES;
}

void batch_bind(const Batch *batch, sqlite3_stmt *statement) {
    sqlite3_bind_pointer(statement, 1, (void *)batch, BATCH_POINTER, NULL);
}

void batch_clear(Batch *batch) {
    batch->count = 0;
    batch->values.size = batch->text = 0;
    arena_reset(&batch->arena);
}

void batch_free(Batch *batch) {
    buffer_free(&batch->values);
    arena_free(&batch->arena);
    *batch = (Batch){.fields = batch->fields};
}

static void give_value(sqlite3_context *context, const Batch *batch, int row, int column) {
    cell_result(context, batch->fields.items[column].type, &batch_row(batch, row)[column]);
}

static void batch_value(sqlite3_context *context, int count, sqlite3_value **args) {
    (void)count;
    give_value(context, sqlite3_value_pointer(args[0], BATCH_POINTER), sqlite3_value_int(args[1]),
               sqlite3_value_int(args[2]));
}

typedef struct {
    sqlite3_vtab_cursor base;
    const Batch *batch;
    int index;
} BatchCursor;

static int on_connect(sqlite3 *handle, void *unused, int count, const char *const *words, sqlite3_vtab **out,
                      char **message) {
    (void)unused;
    (void)count;
    (void)words;
    (void)message;
    SCOPED_BUFFER(sql);
    buffer_text(&sql, "CREATE TABLE x(batch HIDDEN");
    for (int i = 0; i <= COLUMN_LIMIT; i++) buffer_printf(&sql, ", b%d", i);
    buffer_char(&sql, ')');
    *out = memory_alloc(sizeof **out);
    return sqlite3_declare_vtab(handle, buffer_string(&sql));
}

static int on_disconnect(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

static int on_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
    (void)table;
    for (int i = 0; i < info->nConstraint; i++)
        if (info->aConstraint[i].iColumn == 0)
            info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, true};
    return SQLITE_OK;
}

static int on_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
    (void)table;
    *out = memory_alloc(sizeof(BatchCursor));
    return SQLITE_OK;
}

static int on_close(sqlite3_vtab_cursor *cursor) {
    free(cursor);
    return SQLITE_OK;
}

static int on_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count, sqlite3_value **args) {
    (void)plan;
    (void)plan_text;
    (void)count;
    BatchCursor *cursor = (BatchCursor *)base;
    cursor->batch = sqlite3_value_pointer(args[0], BATCH_POINTER);
    cursor->index = 0;
    return SQLITE_OK;
}

static int on_next(sqlite3_vtab_cursor *base) {
    ((BatchCursor *)base)->index++;
    return SQLITE_OK;
}

static int on_eof(sqlite3_vtab_cursor *base) {
    const BatchCursor *cursor = (BatchCursor *)base;
    return cursor->index >= cursor->batch->count;
}

static int on_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const BatchCursor *cursor = (BatchCursor *)base;
    if (column) give_value(context, cursor->batch, cursor->index, column - 1);
    return SQLITE_OK;
}

static int on_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    *out = ((BatchCursor *)base)->index;
    return SQLITE_OK;
}

void batch_register(Db *db) {
    static const sqlite3_module module = {
        .xConnect = on_connect,
        .xBestIndex = on_best_index,
        .xDisconnect = on_disconnect,
        .xOpen = on_open,
        .xClose = on_close,
        .xFilter = on_filter,
        .xNext = on_next,
        .xEof = on_eof,
        .xColumn = on_column,
        .xRowid = on_rowid,
    };
    sqlite3_create_module(db->handle, "batch", &module, NULL);
    sqlite3_create_function(db->handle, "batch_value", 3, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, batch_value, NULL,
                            NULL);
}
