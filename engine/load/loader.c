// From records to checked rows.
#include "load/loader.h"

#include "format/tsv.h"
#include "session/access.h"
#include "sql/bind/binder.h"

#include <inttypes.h>

static bool read_defaults(Loader *loader, Job *job, const Table *table) {
    Binder binder;
    binder_start(&binder, job);
    for (int i = 0; i < table->columns.count; i++) {
        Column column = table->columns.items[i];
        const Node *node = column.fallback ? parse_only_expression(job->arena, column.fallback, job->error) : NULL;
        while (node && (node->kind == NODE_CAST || (same(node->word, "-") && node->args.count == 1)))
            node = node->args.items[0];
        loader->computed[i] = column.step || (node && node->kind != NODE_LITERAL);
        loader->defaults[i] = NULL_VALUE;
        if (!loader->computed[i]) TRY(expr_value(&binder, bind_default(&binder, table, &column), &loader->defaults[i]));
        loader->defaults[i] = value_copy(&loader->arena, column.type, loader->defaults[i]);
        PUSH(&loader->arena, loader->table.columns,
             (Column){.id = column.id,
                      .name = arena_text(&loader->arena, column.name),
                      .type = column.type,
                      .not_null = column.not_null});
    }
    return true;
}

static Scan lay_out(Scanner *scanner, Text text, bool last, Error *error);
static bool add_record(Scanner *scanner, Error *error);

static bool prepare(Loader *loader, Job *job, const Object *object, Format format) {
    Arena *arena = &loader->arena;
    const Table *table = table_load(&job->catalog, object);
    int count = table->columns.count;
    TRY(table_require_writable(&job->catalog, object, false, job->error));
    TRY(access_require(job, object, "INSERT", NOWHERE) &&
        (loader->mode == LOAD_APPEND || access_require(job, object, "UPDATE", NOWHERE)));
    TRY(loader->mode != LOAD_REPLACE || access_require(job, object, "DELETE", NOWHERE));
    loader->table.id = table->id;
    loader->defaults = NEW_ARRAY(arena, Value, count);
    loader->computed = NEW_ARRAY(arena, bool, count);
    loader->row = NEW_ARRAY(arena, Value, count + 1);
    loader->omitted = arena_alloc(arena, (size_t)count);
    TRY(read_defaults(loader, job, table) &&
        file_options_read(job, arena, STATE_GET(TableState, &job->catalog, table->id, STAGE_FILE_FORMAT),
                          &loader->scanner.options));
    Indexes key = table_primary_key(&job->catalog, table);
    FOR_EACH (column, key) PUSH(arena, loader->key, *column);
    if (loader->mode == LOAD_UPSERT && !key.count)
        return JOB_FAIL(job, NOWHERE, "upsert needs a PRIMARY KEY, and table %s has none", object->name);

    static const ScannerOwner owner = {lay_out, add_record};
    scanner_start(&loader->scanner, &owner, format, count);
    loader->reader = (FieldReader){.options = &loader->scanner.options,
                                   .with = {&loader->scratch, job->zone, NULL},
                                   .dialect = loader->scanner.dialect};
    Fields fields = table_fields(job->arena, table);
    PUSH(job->arena, fields, (Field){"", type_of(TYPE_BINARY)});
    loader->rows = job_rows(job, fields);
    return true;
}

Loader *loader_new(Job *job, const Object *table, LoadMode mode, Format format) {
    Loader *loader = memory_alloc(sizeof *loader);
    loader->mode = mode;

    if (prepare(loader, job, table, format)) return loader;
    loader_free(loader);
    return NULL;
}

void loader_start_bulk_insert(Loader *loader, Store *store) {
    loader->store = store;
    for (int i = 0; i < loader->table.columns.count; i++)
        if (loader->computed[i]) return;
    if (loader->mode == LOAD_APPEND) loader->bulk = bulk_insert_new(store, &loader->table, loader->rows);
}

void loader_free(Loader *loader) {
    if (!loader) return;
    bulk_insert_free(loader->bulk);
    rows_release(loader->rows);
    background_scan_free(loader->scan);
    matcher_free(&loader->matcher);
    map_free(&loader->keys);
    scanner_free(&loader->scanner);
    arena_free(&loader->scratch);
    arena_free(&loader->arena);
    free(loader);
}

static const Column *column_of_key(Loader *loader, Text key, Error *error) {
    Columns columns = loader->table.columns;
    void **known = map_slot(&loader->keys, key);
    int index = *known ? -1 : header_find_column(&loader->scratch, columns, key);
    if (index >= 0) *known = &columns.items[index];
    return *known ? *known
                  : FAIL_NULL(error, EINVAL, NOWHERE, "the key '%s' names no column of the table", EXCERPT(key));
}

static bool check_field_count(const Loader *loader, Error *error) {
    const Record *record = &loader->scanner.record;
    int wanted = loader->scanner.layout.columns.count, count = record->cells.count;
    // Spreadsheets leave empty fields after a header's last name.
    while (count > 0 && count <= wanted && loader->scanner.layout.columns.items[count - 1] < 0 &&
           !record->cells.items[count - 1].text.size)
        count--;
    while (wanted > count && loader->scanner.layout.columns.items[wanted - 1] < 0) wanted--;
    if (count == wanted && (!count || loader->scanner.layout.columns.items[count - 1] >= 0)) return true;
    return FAIL(error, EINVAL, "the row has %d field(s), and the %s has %d column(s)%s", record->cells.count,
                loader->scanner.layout.has_header ? "header" : "table", wanted - (count == wanted),
                record->cells.count == 1 ? "; another FIELD_DELIMITER can be set in the table's STAGE_FILE_FORMAT"
                                         : "");
}

static bool read_cells(Loader *loader, Error *error) {
    const Column *columns = loader->table.columns.items;
    bool json = loader->reader.dialect.format == FORMAT_JSONL;
    TRY(json || check_field_count(loader, error));

    for (int i = 0; i < loader->scanner.record.cells.count; i++) {
        Cell *cell = &loader->scanner.record.cells.items[i];

        if (json ? !cell->key.data : loader->scanner.layout.columns.items[i] < 0) continue;
        const Column *column =
            json ? column_of_key(loader, cell->key, error) : &columns[loader->scanner.layout.columns.items[i]];
        TRY(column);
        if (!loader->omitted[column - columns])
            return FAIL(error, EINVAL, "the column %s is given twice", column->name);
        loader->omitted[column - columns] = false;
        if (cell->raw.data && column->type.kind == TYPE_VARIANT) tsv_read_json(&loader->scratch, cell);
        if (!field_read(&loader->reader, cell, column->type, &loader->row[column - columns]))
            return error_prefix(error, "column %s: ", column->name), false;
    }
    return true;
}

// Completes the row whose values and omissions are in the loader, and sets it aside.
static bool add_row(Loader *loader, Error *error) {
    Columns columns = loader->table.columns;
    bool any_omitted = false;
    for (int i = 0; i < columns.count; i++) {
        bool omitted = loader->omitted[i];
        if (omitted) loader->row[i] = loader->defaults[i];
        any_omitted |= omitted;
        // An upsert that leaves a column out may find a row that has it.
        if (loader->row[i].null && columns.items[i].not_null &&
            !(omitted && (loader->computed[i] || loader->mode == LOAD_UPSERT)))
            return FAIL(error, EINVAL, "column %s: NULL is not allowed in a NOT NULL column", columns.items[i].name);
    }
    loader->row[columns.count] = value_text((Text){loader->omitted, any_omitted ? (size_t)columns.count : 0});
    if (loader->mode != LOAD_APPEND) {
        if (!loader->rows->count)
            matcher_start(&loader->matcher, &loader->table, loader->key, loader->omitted, loader->computed,
                          loader->rows->spool.directory);
        FOR_EACH (column, loader->key)
            if (loader->omitted[*column] && (loader->mode == LOAD_UPSERT || loader->matcher.keyed))
                return FAIL(error, EINVAL, "the key column %s is missing", columns.items[*column].name);
        TRY(matcher_add(&loader->matcher, loader->row, loader->rows->count, loader->scanner.line, error));
    }
    return rows_add(loader->rows, loader->row, error);
}

static bool add_record(Scanner *scanner, Error *error) {
    Loader *loader = (Loader *)scanner;
    loader->reader.with.error = error;
    if (loader->scratch.used) arena_reset(&loader->scratch);
    memset(loader->omitted, true, (size_t)loader->table.columns.count);
    return read_cells(loader, error) && add_row(loader, error);
}

// Columns are paired by id. One that was added is left out, and one that was dropped takes its values with it, just as
// if the rows had been committed before the change.
static bool take_rows(Loader *loader, const Loader *from, Job *job) {
    Columns now = loader->table.columns, before = from->table.columns;
    int *sources = NEW_ARRAY(job->arena, int, now.count);
    for (int i = 0; i < now.count; i++)
        while (sources[i] < before.count && before.items[sources[i]].id != now.items[i].id) sources[i]++;
    SCOPED_CURSOR(cursor, from->rows);
    Value *row = NEW_ARRAY(job->arena, Value, before.count + 1);
    Step step;
    for (; (step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW; loader->scanner.line++) {
        Text omitted = row[before.count].text;
        for (int i = 0; i < now.count; i++) {
            loader->omitted[i] = (char)(sources[i] == before.count || (omitted.size && omitted.data[sources[i]]));
            loader->row[i] = row[sources[i]]; // a column can only be widened, which leaves its values as they are
        }
        TRY(add_row(loader, job->error));
    }
    return step == STEP_END && matcher_check(&loader->matcher, loader->rows, job->waiter, job->error);
}

Loader *loader_adapt(const Loader *loader, Job *job, const Object *table) {
    Loader *adapted = loader_new(job, table, loader->mode, loader->reader.dialect.format);
    if (adapted && take_rows(adapted, loader, job)) return adapted;
    error_prefix(job->error, "the table was altered while the rows were being written: ");
    loader_free(adapted);
    return NULL;
}

void loader_lay_out_as(Loader *loader, const Scanner *other) {
    loader->model = other;
}

static Scan lay_out(Scanner *scanner, Text text, bool last, Error *error) {
    Loader *loader = (Loader *)scanner;
    loader->reader.with.error = error;
    loader->reader.dialect = loader->model ? loader->model->dialect : scanner->dialect;
    Scan scan = loader->model ? (text.size >= loader->model->layout.skip ? SCAN_RECORD : SCAN_NEEDS_MORE)
                              : header_read(&loader->arena, &loader->reader, loader->table.columns, text, last,
                                            &scanner->layout, error);
    if (scan != SCAN_RECORD) return scan;
    if (loader->model) scanner->layout = loader->model->layout;
    scanner->dialect = loader->reader.dialect;
    if (loader->mode != LOAD_REPLACE || scanner->layout.has_header || scanner->options.skip_lines) return SCAN_RECORD;
    return FAIL(error, EINVAL,
                "replacing a table with > needs a header line that names its columns; to add rows, use >>");
}

bool loader_add(Loader *loader, Text bytes, bool last, Error *error) {
    TRY(scanner_add(&loader->scanner, bytes, last, error));
    bulk_insert_feed(loader->bulk);
    if (loader->mode == LOAD_REPLACE && loader->store && !loader->scan && loader->rows->spool.in_file)
        loader->scan = background_scan_start(loader->store, &loader->table, &loader->matcher);
    return true;
}
