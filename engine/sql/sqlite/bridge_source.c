// The virtual tables source(site, loads) and wide_source(site, loads), whose columns are f0, f1, …
#include "sql/sqlite/bridge.h"
#include "store/cell.h"
#include <assert.h>

typedef struct {
    sqlite3_vtab base;
    int width;
} SourceTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Site *site;
    Rows *produced;
    RowCursor rows;
    Value *row;
    int64_t number;
    bool ended;
} SourceCursor;

static int source_connect(sqlite3 *handle, void *unused, int count, const char *const *words, sqlite3_vtab **out,
                          char **message) {
    (void)unused, (void)count, (void)message;
    SourceTable *table = memory_alloc(sizeof *table);
    table->width = same(words[0], "source") ? NARROW_SOURCE : WIDE_SOURCE;
    SCOPED_BUFFER(sql);
    buffer_text(&sql, "CREATE TABLE x(site HIDDEN, loads HIDDEN");
    for (int i = 0; i < table->width; i++) buffer_printf(&sql, ", f%d", i);
    buffer_char(&sql, ')');
    *out = &table->base;
    return sqlite3_declare_vtab(handle, buffer_string(&sql));
}

static int source_disconnect(sqlite3_vtab *table) {
    free(table);
    return SQLITE_OK;
}

static int source_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
    (void)table;
    for (int i = 0; i < info->nConstraint; i++) {
        int column = info->aConstraint[i].iColumn;
        if ((column != 0 && column != 1) || info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue; // or a LIMIT
        if (!info->aConstraint[i].usable) return SQLITE_CONSTRAINT;
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){column + 1, true};
    }
    info->estimatedCost = 1000;
    info->estimatedRows = 1000;
    return SQLITE_OK;
}

static int source_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out) {
    (void)table;
    *out = memory_alloc(sizeof(SourceCursor));
    return SQLITE_OK;
}

static int source_close(sqlite3_vtab_cursor *base) {
    SourceCursor *cursor = (SourceCursor *)base;
    row_cursor_close(&cursor->rows);
    rows_release(cursor->produced);
    free(cursor->row);
    free(cursor);
    return SQLITE_OK;
}

static int failed(Site *site) {
    site_fail(site);
    return SQLITE_ERROR;
}

static int source_next(sqlite3_vtab_cursor *base) {
    SourceCursor *cursor = (SourceCursor *)base;
    Step step = row_cursor_next(&cursor->rows, cursor->row, cursor->site->job->error);
    cursor->ended = step != STEP_ROW;
    cursor->number++;
    return step == STEP_FAILED ? failed(cursor->site) : SQLITE_OK;
}

static bool produce(SourceCursor *cursor) {
    Site *site = cursor->site;
    SCOPED_ARENA(arena);
    Value *args = NEW_ARRAY(&arena, Value, site->args.count);
    for (int i = 0; i < site->args.count; i++)
        TRY(expr_eval(&(Eval){site->job, &arena, site->slots}, site->args.items[i], &args[i]));
    if (cursor->produced)
        rows_clear(cursor->produced);
    else
        cursor->produced = job_rows(site->job, site->source->fields);
    site->source->calls++;
    return source_produce(site->job, site->source, args, cursor->produced);
}

static int source_filter(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count, sqlite3_value **cells) {
    (void)plan, (void)plan_text, (void)count;
    SourceCursor *cursor = (SourceCursor *)base;
    Site *site = cursor->site = site_of(cells[0]);
    if (!cursor->row) cursor->row = memory_alloc(sizeof(Value) * (size_t)site->source->fields.count);
    if (site->source->produce && !produce(cursor)) return failed(site);
    cursor->rows = (RowCursor){.rows = site->source->produce ? cursor->produced : site->source->rows,
                               .window = cursor->rows.window};
    cursor->rows.window.size = 0;
    return source_next(base);
}

static int source_eof(sqlite3_vtab_cursor *base) {
    return ((SourceCursor *)base)->ended;
}

static int source_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const SourceCursor *cursor = (SourceCursor *)base;
    Fields fields = cursor->site->source->fields;
    column -= 2;
    if (column >= 0 && column < fields.count) cell_result(context, fields.items[column].type, &cursor->row[column]);
    return SQLITE_OK;
}

static int source_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    *out = ((SourceCursor *)base)->number;
    return SQLITE_OK;
}

void bridge_register_sources(sqlite3 *handle) {
    static const sqlite3_module module = {
        .xConnect = source_connect,
        .xBestIndex = source_best_index,
        .xDisconnect = source_disconnect,
        .xOpen = source_open,
        .xClose = source_close,
        .xFilter = source_filter,
        .xNext = source_next,
        .xEof = source_eof,
        .xColumn = source_column,
        .xRowid = source_rowid,
    };
    sqlite3_create_module(handle, "source", &module, NULL);
    sqlite3_create_module(handle, "wide_source", &module, NULL);
}
