// From bytes to checked rows.
#include "load/loader.h"

#include "session/access.h"
#include "sql/binder.h"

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
        file_options_read(job, arena, property_get(&job->catalog, table->id, "STAGE_FILE_FORMAT"), &loader->options));
    Indexes key = table_primary_key(&job->catalog, table);
    FOR_EACH (column, key) PUSH(arena, loader->key, *column);
    if (loader->mode == LOAD_UPSERT && !key.count)
        return JOB_FAIL(job, NOWHERE, "upsert needs a PRIMARY KEY, and table %s has none", object->name);

    const FileOptions *options = &loader->options;
    Dialect dialect = {format, format == FORMAT_TSV ? '\t' : ',', format == FORMAT_CSV && !options->no_quote ? '"' : 0,
                       count};
    if (options->delimiter && format == FORMAT_CSV) dialect.delimiter = options->delimiter;
    if (options->quote) dialect.quote = options->quote;
    loader->reader = (FieldReader){.options = options, .with = {&loader->scratch, job->zone, NULL}, .dialect = dialect};
    loader->decoder.encoding = options->encoding;
    loader->laid_out = format == FORMAT_JSONL;
    Fields fields = table_fields(job->arena, table);
    PUSH(job->arena, fields, (Field){"", type_of(TYPE_BINARY)});
    loader->rows = job_rows(job, fields);
    return true;
}

Loader *loader_new(Job *job, const Object *table, LoadMode mode, Format format) {
    Loader *loader = memory_alloc(sizeof *loader);
    loader->mode = mode;
    loader->line = 1;
    if (prepare(loader, job, table, format)) return loader;
    loader_free(loader);
    return NULL;
}

void loader_run_ahead(Loader *loader, Store *store) {
    loader->store = store;
    for (int i = 0; i < loader->table.columns.count; i++)
        if (loader->computed[i]) return;
    if (loader->mode == LOAD_APPEND) loader->ahead = ahead_new(store, &loader->table, loader->rows);
}

void loader_free(Loader *loader) {
    if (!loader) return;
    ahead_free(loader->ahead);
    rows_release(loader->rows);
    census_free(loader->census);
    matcher_free(&loader->matcher);
    map_free(&loader->keys);
    record_free(&loader->record);
    buffer_free(&loader->text);
    decoder_free(&loader->decoder);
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
    const Record *record = &loader->record;
    int wanted = loader->layout.columns.count, count = record->cells.count;
    // Spreadsheets leave empty fields after a header's last name.
    while (count > 0 && count <= wanted && loader->layout.columns.items[count - 1] < 0 &&
           !record->cells.items[count - 1].text.size)
        count--;
    while (wanted > count && loader->layout.columns.items[wanted - 1] < 0) wanted--;
    if (count == wanted && (!count || loader->layout.columns.items[count - 1] >= 0)) return true;
    return FAIL(error, EINVAL, "the row has %d field(s), and the %s has %d column(s)%s", record->cells.count,
                loader->layout.has_header ? "header" : "table", wanted - (count == wanted),
                record->cells.count == 1 ? "; another FIELD_DELIMITER can be set in the table's STAGE_FILE_FORMAT"
                                         : "");
}

static bool read_cells(Loader *loader, Error *error) {
    const Column *columns = loader->table.columns.items;
    bool json = loader->reader.dialect.format == FORMAT_JSONL;
    TRY(json || check_field_count(loader, error));
    bool spaced = loader->layout.spaced && record_is_spaced(&loader->record);
    for (int i = 0; i < loader->record.cells.count; i++) {
        Cell *cell = &loader->record.cells.items[i];
        if (spaced && i && !cell->quoted) cell->text = text_from(cell->text, 1);
        if (json ? !cell->key.data : loader->layout.columns.items[i] < 0) continue;
        const Column *column =
            json ? column_of_key(loader, cell->key, error) : &columns[loader->layout.columns.items[i]];
        TRY(column);
        if (!loader->omitted[column - columns])
            return FAIL(error, EINVAL, "the column %s is given twice", column->name);
        loader->omitted[column - columns] = false;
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
        TRY(matcher_add(&loader->matcher, loader->row, loader->rows->count, loader->line, error));
    }
    return rows_add(loader->rows, loader->row, error);
}

static bool add_record(Loader *loader, Error *error) {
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
    for (; (step = row_cursor_next(&cursor, row, job->error)) == STEP_ROW; loader->line++) {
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

// Takes off what SKIP_HEADER names, and the line "sep=;" that some programs write for Excel.
static bool skip_preamble(Loader *loader, Text *text, bool last) {
    for (;;) {
        Text rest = *text;
        bool hint = loader->line == 1 && text_take(&rest, "sep=") && rest.size > 1 && strchr("\r\n", rest.data[1]);
        if (!hint && loader->line > loader->options.skip_lines) return true;
        const char *end = memchr(text->data, '\n', text->size);
        if (!end) return last && (text->size = 0, true);
        if (hint) loader->options.delimiter = loader->reader.dialect.delimiter = rest.data[0];
        *text = text_from(*text, (size_t)(end - text->data) + 1);
        loader->line++;
    }
}

static bool lay_out(Loader *loader, Text *text, bool last, Error *error) {
    if (!skip_preamble(loader, text, last)) return true;
    error->at = NOWHERE;
    Scan scan = header_read(&loader->arena, &loader->reader, loader->table.columns, *text,
                            last || text->size > RECORD_LIMIT, &loader->layout, error);
    if (scan == SCAN_FAILED) return error->at.line += loader->line - 1, false;
    if (scan == SCAN_NEEDS_MORE || (last && !text_trim(*text).size)) return true;
    if (loader->mode == LOAD_REPLACE && !loader->layout.has_header && !loader->options.skip_lines)
        return FAIL_AT(error, EINVAL, ((Position){loader->line, 0}),
                       "replacing a table with > needs a header line that names its columns; to add rows, use >>");
    loader->laid_out = true;
    loader->line += loader->layout.lines;
    *text = text_from(*text, loader->layout.skip);
    return true;
}

static bool add_records(Loader *loader, Text *text, bool last, Error *error) {
    Record *record = &loader->record;
    if (loader->after_return && text->size) text_take(text, "\n");
    size_t valid = utf8_valid_prefix(*text);
    for (const char *start = text->data; text->size; *text = text_from(*text, record->size)) {
        Scan scan = record_scan(record, &loader->reader.dialect, *text, last, error);
        loader->after_return = scan == SCAN_RECORD && text->data[record->size - 1] == '\r';
        if (scan != SCAN_RECORD) return scan == SCAN_NEEDS_MORE;
        if ((size_t)(text->data - start) + record->size > valid)
            return FAIL(error, EINVAL,
                        "the text is not UTF-8 (byte 0x%02x); name its encoding with ALTER TABLE ... SET "
                        "STAGE_FILE_FORMAT = (ENCODING = 'WINDOWS1252'), for example",
                        (unsigned char)start[valid]);
        if (!record_is_blank(record)) TRY(add_record(loader, error));
        if (loader->scratch.used) arena_reset(&loader->scratch);
        loader->line += record->lines;
    }
    return true;
}

bool loader_add(Loader *loader, Text bytes, bool last, Error *error) {
    enum { LONG_RECORD = 1 << 20 };
    size_t waiting = loader->text.size;
    loader->reader.with.error = error;
    bool ok = decoder_add(&loader->decoder, bytes, last, &loader->text, error);
    // A long record is not scanned again for bytes that cannot end its line.
    if (ok && !last && waiting > LONG_RECORD && loader->text.size <= RECORD_LIMIT &&
        !memchr(bytes.data, '\n', bytes.size) && !memchr(bytes.data, '\r', bytes.size))
        return true;
    Text text = {buffer_string(&loader->text), loader->text.size};
    ok = ok && (loader->laid_out || lay_out(loader, &text, last, error)) &&
         (!loader->laid_out || add_records(loader, &text, last, error));
    buffer_drop(&loader->text, loader->text.size - text.size);
    ahead_feed(loader->ahead);
    if (ok && loader->mode == LOAD_REPLACE && loader->store && !loader->census && loader->rows->spool.in_file)
        loader->census = census_start(loader->store, &loader->table, &loader->matcher);
    return ok || error_locate(error, (Position){loader->line, 0});
}

bool loader_add_unfinished(Loader *loader, Error *error) {
    Text text = {buffer_string(&loader->text), loader->text.size};
    int64_t line = loader->line;
    bool after_return = loader->after_return;
    loader->reader.with.error = error;
    bool ok = add_records(loader, &text, true, error) || error_locate(error, (Position){line, 0});
    loader->line = line;
    loader->after_return = after_return;
    return ok;
}
