// From records to checked rows.
#include "ingest/load/loader.h"

#include "base/format/tsv.h"
#include "base/value/json.h"
#include "ingest/load/evolution.h"
#include "ingest/load/sniff.h"
#include "session/access.h"
#include "sql/bind/binder.h"
#include "sql/bind/policy.h"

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
        loader->evolved[i] = column.type.kind == TYPE_NUMBER && column_is_evolved(&job->catalog, table->id, &column);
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

static bool finds_by_key(const Loader *loader) {
    return loader->mode == LOAD_UPSERT || loader->mode == LOAD_APPLY;
}

static void list_inputs(Loader *loader, bool evolves) {
    static const char *const stream_columns[] = {[STREAM_ACTION] = "METADATA$ACTION",
                                                 [STREAM_IS_UPDATE] = "METADATA$ISUPDATE",
                                                 [STREAM_ROW_ID] = "METADATA$ROW_ID"};
    Columns columns = loader->table.columns;
    FOR_EACH (column, columns) PUSH(&loader->arena, loader->inputs, *column);
    for (int i = 0; loader->mode == LOAD_APPLY && i < STREAM_COLUMN_COUNT; i++)
        PUSH(&loader->arena, loader->inputs, (Column){.name = stream_columns[i], .type = type_of(TYPE_VARCHAR)});
    loader->first_new = loader->inputs.count;
    loader->scanner.options.evolves = evolves;
    loader->whole_json =
        columns.count == 1 && columns.items[0].type.kind == TYPE_VARIANT && !evolves && loader->mode != LOAD_APPLY;
}

static void find_upstream(Loader *loader, Job *job, const Object *table) {
    CLEANUP(memo_close) Memo memo = feed_memo(job->catalog.db, table->id, 0);
    Text source;
    loader->upstream.target = arena_text(&loader->arena, table->name);
    if (memo_get(&memo, text_of(""), job->arena, &source))
        loader->upstream.table = text_copy(&loader->arena, source).data;
}

static bool prepare(Loader *loader, Job *job, const Object *object, Format format) {
    Arena *arena = &loader->arena;
    const Table *table = table_load(&job->catalog, object);
    int count = table->columns.count;
    TRY(table_require_writable(&job->catalog, object, false, job->error));
    TRY(access_require(job, object, "INSERT", NOWHERE) &&
        (loader->mode == LOAD_APPEND || access_require(job, object, "UPDATE", NOWHERE)));
    TRY(loader->mode == LOAD_APPEND || loader->mode == LOAD_UPSERT || access_require(job, object, "DELETE", NOWHERE));
    // A file that was read through a policy would put masked values in the place of real ones, and lack the hidden
    // rows.
    TRY(loader->mode == LOAD_APPEND ||
        require_no_policy(job, object, "a file that changes rows", "append, or use SQL"));
    if (loader->mode == LOAD_APPLY) find_upstream(loader, job, object);
    loader->table.id = table->id;
    loader->defaults = NEW_ARRAY(arena, Value, count);
    loader->computed = NEW_ARRAY(arena, bool, count);
    loader->evolved = NEW_ARRAY(arena, bool, count);
    loader->row = NEW_ARRAY(arena, Value, count + NOTE_COUNT);
    loader->omitted = arena_alloc(arena, (size_t)count);
    TRY(read_defaults(loader, job, table) && file_options_read(job, arena, object, format, &loader->scanner.options));
    // Each form of change in JSON has spellings of its own.
    if (loader->mode == LOAD_APPLY && format == FORMAT_JSONL) file_options_keep_values(&loader->scanner.options);
    Indexes key = table_primary_key(&job->catalog, table);
    FOR_EACH (column, key) PUSH(arena, loader->key, *column);
    if (finds_by_key(loader) && !key.count)
        return JOB_FAIL(job, NOWHERE, "%s needs a PRIMARY KEY, and table %s has none",
                        loader->mode == LOAD_APPLY ? "apply" : "upsert", object->name);
    list_inputs(loader, loader->mode != LOAD_REPLACE && table_may_evolve(job, object));

    static const ScannerOwner owner = {lay_out, add_record};
    scanner_start(&loader->scanner, &owner, format, count);
    loader->scanner.names = loader->table.columns;
    if (loader->whole_json || loader->mode == LOAD_APPLY) scanner_take_any_json(&loader->scanner, loader->whole_json);
    loader->scanner.dialect.keeps_numerals = loader->mode == LOAD_APPLY;
    loader->reader = (FieldReader){.options = &loader->scanner.options,
                                   .with = {&loader->scratch, job->zone, NULL},
                                   .dialect = loader->scanner.dialect};
    Fields fields = table_fields(job->arena, table);
    for (int i = 0; i < NOTE_COUNT; i++) PUSH(job->arena, fields, (Field){"", type_of(TYPE_BINARY)});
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
    origins_free(&loader->origins);
    buffer_free(&loader->new_cells);
    buffer_free(&loader->note);
    buffer_free(&loader->deleted_key);
    scanner_free(&loader->scanner);
    arena_free(&loader->scratch);
    arena_free(&loader->arena);
    free(loader);
}

static int add_input(Loader *loader, Text name, Error *error) {
    int count = loader->table.columns.count + loader->inputs.count - loader->first_new;
    if (!evolution_check_name(name, count, error)) return -1;
    PUSH(&loader->arena, loader->inputs, (Column){.name = header_column_name(&loader->arena, name)});
    return loader->inputs.count - 1;
}

int loader_find_column(const Loader *loader, int id) {
    for (int i = 0; i < loader->table.columns.count; i++)
        if (loader->table.columns.items[i].id == id) return i;
    return -1;
}

int loader_add_former_name(Loader *loader, const char *name, int column_id) {
    assert(loader->inputs.count == loader->first_new);
    PUSH(&loader->arena, loader->inputs, (Column){.id = column_id, .name = name});
    loader->scanner.names = loader->inputs;
    return loader->first_new++;
}

int loader_resolve_input(const Loader *loader, int input) {
    if (input < loader->table.columns.count || input >= loader->first_new) return input;
    int column = loader_find_column(loader, loader->inputs.items[input].id);
    return column >= 0 ? column : input;
}

void loader_take_whole_json(Loader *loader) {
    loader->whole_json = true;
    scanner_take_any_json(&loader->scanner, true);
    loader->reader.dialect = loader->scanner.dialect;
}

int loader_find_input(Loader *loader, Text key, Error *error) {
    const int *known = map_get(&loader->keys, key);
    if (known) return *known;
    int input = loader_resolve_input(loader, header_find_column(&loader->scratch, loader->inputs, key));
    if (input < 0 && loader->scanner.options.evolves)
        input = add_input(loader, key, error);
    else if (input < 0)
        error_set(error, EINVAL, NOWHERE, "the key '%s' names no column of the table", EXCERPT(key));
    if (input >= 0) *(int *)(*map_slot(&loader->keys, key) = NEW(&loader->arena, int)) = input;
    return input;
}

static bool check_field_count(const Loader *loader, Error *error) {
    const Record *record = &loader->scanner.record;
    int wanted = loader->scanner.layout.columns.count, count = record->cells.count;
    if (loader->fewest_fields && count >= loader->fewest_fields && count <= wanted) return true;
    return scanner_check_field_count(&loader->scanner, error);
}

void loader_start_row(Loader *loader) {
    memset(loader->omitted, OMITTED, (size_t)loader->table.columns.count);
    if (loader->mode == LOAD_APPLY) memset(loader->stream_cells, 0, sizeof loader->stream_cells);
    loader->new_cells.size = 0;
    loader->change = (RowChange){0};
}

// The column's type depends on all its values, so they are kept as text until the commit.
static void add_new_cell(Loader *loader, int input, const Cell *cell, Type type) {
    Column *column = &loader->inputs.items[input];
    column->type = type_holding(column->type, type, loader->reader.dialect.format == FORMAT_JSONL);
    NewCell head = {input, (uint32_t)cell->text.size, cell->quoted};
    buffer_add(&loader->new_cells, &head, sizeof head);
    buffer_add(&loader->new_cells, cell->text.data, cell->text.size);
}

static void keep_new_cell(Loader *loader, int input, const Cell *cell) {
    bool json = loader->reader.dialect.format == FORMAT_JSONL;
    Value text;
    if (json ? json_kind(cell->text) >= JSON_NULL
             : !field_read(&loader->reader, cell, type_of(TYPE_VARCHAR), &text) || text.null ||
                   (!text.text.size && !cell->quoted))
        return;
    add_new_cell(loader, input, cell, json ? type_of_json(cell->text) : type_of_text(text.text, true));
}

static bool require_unrounded(const Loader *loader, const Cell *cell, Type type, Error *error) {
    SCOPED_ARENA(arena);
    bool json = loader->reader.dialect.format == FORMAT_JSONL;
    Text text = json && json_kind(cell->text) == JSON_STRING ? json_string(&arena, cell->text) : text_trim(cell->text);
    while (memchr(text.data, '.', text.size) && !memchr(text.data, 'e', text.size) && text_take_end(&text, "0"))
        continue;
    Type own = json && json_kind(cell->text) == JSON_NUMBER ? type_of_json(cell->text) : type_of_text(text, true);
    return (own.kind != TYPE_FLOAT && (own.kind != TYPE_NUMBER || own.scale <= type.scale)) ||
           FAIL(error, EINVAL,
                "%s would be rounded, since earlier rows made the column a %s; replace it with a wider one",
                EXCERPT(cell->text), TYPE_NAME(type));
}

bool loader_read_cell(Loader *loader, int input, Cell *cell, Error *error) {
    const Column *column = &loader->inputs.items[input];
    int count = loader->table.columns.count;
    if (input >= loader->first_new) {
        keep_new_cell(loader, input, cell);
        return true;
    }
    if (input >= count && column->id) return true; // it has been dropped
    if (input >= count) {
        loader->stream_cells[input - count] = *cell;
        return true;
    }
    if (!loader->omitted[input]) return FAIL(error, EINVAL, "the column %s is given twice", column->name);
    loader->omitted[input] = false;
    if (loader->reader.dialect.format == FORMAT_TSV && cell->raw.data && column->type.kind == TYPE_VARIANT)
        tsv_read_json(&loader->scratch, cell);
    if (field_read(&loader->reader, cell, column->type, &loader->row[input]) &&
        (!loader->evolved[input] || require_unrounded(loader, cell, column->type, error)))
        return true;
    error_prefix(error, "column %s: ", column->name);
    return false;
}

static bool datum_to_cell(Loader *loader, Datum datum, Cell *out) {
    SCOPED_BUFFER(json);
    TRY(datum_add_json(&loader->reader.with, datum, &json));
    *out = (Cell){.text = text_copy(&loader->scratch, text_in(&json)), .quoted = true};
    return true;
}

static bool keep_new_datum(Loader *loader, int input, Datum datum) {
    Cell cell;
    if (datum.value.null) return true;
    TRY(datum_to_cell(loader, datum, &cell));
    add_new_cell(loader, input, &cell, datum.inferred ? type_of_json(cell.text) : datum.type);
    return true;
}

bool loader_read_datum(Loader *loader, int input, Datum datum, Error *error) {
    const Column *column = &loader->inputs.items[input];
    if (input >= loader->first_new) return keep_new_datum(loader, input, datum);
    assert(input < loader->table.columns.count);
    if (!loader->omitted[input]) return FAIL(error, EINVAL, "the column %s is given twice", column->name);
    loader->omitted[input] = false;
    Cell cell;
    bool ok = datum_cast(&loader->reader.with, datum, column->type, &loader->row[input]);
    if (ok && loader->evolved[input] && !datum.value.null)
        ok = datum_to_cell(loader, datum, &cell) && require_unrounded(loader, &cell, column->type, error);
    if (!ok) error_prefix(error, "column %s: ", column->name);
    return ok;
}

static bool names_only_columns(Loader *loader, const Record *record) {
    FOR_EACH (cell, record->cells)
        if (!cell->key.data || header_find_column(&loader->scratch, loader->inputs, cell->key) < 0) return false;
    return true;
}

static bool read_whole_json(Loader *loader, Error *error) {
    Record *record = &loader->scanner.record;
    Cell cell = record->cells.items[0];
    if (record->is_object)
        TRY((loader->scanner.dialect.keeps_last ? json_parse_keeping_last : json_parse)(&loader->scratch, record->text,
                                                                                        &cell.text, error));
    return loader_read_cell(loader, 0, &cell, error);
}

// A signed row says how many VARIANTs it leaves out for being NULL. Its table may have lacked others of this one's.
static bool fill_nulls(Loader *loader, int nulls, Error *error) {
    int left_out = 0;
    bool matters = finds_by_key(loader);
    for (int i = 0; i < loader->table.columns.count; i++) {
        if (!loader->omitted[i] || loader->table.columns.items[i].type.kind != TYPE_VARIANT) continue;
        left_out++;
        matters |= loader->computed[i] || !loader->defaults[i].null;
        loader->omitted[i] = false;
        loader->row[i] = NULL_VALUE;
    }
    return left_out <= nulls || !matters ||
           FAIL(error, EINVAL,
                "the row is ambiguous: it leaves out %d VARIANT columns, and only %d for being NULL; send it as CSV",
                left_out, nulls);
}

static void pad_record(Record *record, int count) {
    while (record->cells.count < count) PUSH(&record->list_arena, record->cells, (Cell){.text = {""}, .null = true});
}

bool loader_read_record(Loader *loader, Error *error) {
    Scanner *scanner = &loader->scanner;
    bool json = loader->reader.dialect.format == FORMAT_JSONL;
    int nulls = json ? signature_nulls(scanner->record.text) : -1;
    bool is_null_row = nulls > 0 && !scanner->record.cells.items[0].key.data;
    if (json && loader->whole_json && !is_null_row && !names_only_columns(loader, &scanner->record))
        return read_whole_json(loader, error);
    if (!json && scanner->options.any_field_count) pad_record(&scanner->record, scanner->layout.columns.count);
    TRY(json || scanner->options.any_field_count || check_field_count(loader, error));
    for (int i = 0; i < scanner->record.cells.count; i++) {
        Cell *cell = &scanner->record.cells.items[i];
        if (json ? !cell->key.data : i >= scanner->layout.columns.count || scanner->layout.columns.items[i] < 0)
            continue;
        int input = json ? loader_find_input(loader, cell->key, error) : scanner->layout.columns.items[i];
        TRY(input >= 0 && loader_read_cell(loader, input, cell, error));
    }
    return nulls <= 0 || fill_nulls(loader, nulls, error);
}

static bool check_key(Loader *loader, Error *error) {
    bool matches = loader->mode != LOAD_APPLY;
    if (matches && !loader->rows->count)
        matcher_start(&loader->matcher, &loader->table, loader->key, loader->omitted, loader->computed,
                      loader->rows->spool.directory);
    FOR_EACH (column, loader->key)
        if (loader->omitted[*column] && (finds_by_key(loader) || loader->matcher.keyed))
            return FAIL(error, EINVAL, "the key column %s is missing", loader->table.columns.items[*column].name);
    return !matches || matcher_add(&loader->matcher, loader->row, loader->rows->count, loader->scanner.line, error);
}

static Value note_change(Loader *loader, Text record, bool may_fail) {
    loader->note.size = 0;
    loader->change.line = loader->scanner.line;
    may_fail &= loader->rejects != NULL;
    if (may_fail || loader->mode == LOAD_APPLY) buffer_add(&loader->note, &loader->change, sizeof loader->change);
    if (may_fail) buffer_add(&loader->note, record.data, MIN(record.size, REJECT_TEXT_LIMIT));
    return value_text(text_in(&loader->note));
}

bool loader_add_row(Loader *loader, Text record, Error *error) {
    Columns columns = loader->table.columns;
    Value *notes = loader->row + columns.count;
    bool any_omitted = false, may_fail = loader->new_cells.size;
    for (int i = 0; i < columns.count; i++) {
        bool omitted = loader->omitted[i];
        if (omitted) loader->row[i] = loader->defaults[i];
        any_omitted |= omitted;
        if (!loader->row[i].null || !columns.items[i].not_null || !row_change_puts(loader->change.kind)) continue;
        // An upsert that leaves a column out may find a row that has it.
        if (!omitted || !(loader->computed[i] || finds_by_key(loader)))
            return FAIL(error, EINVAL, "column %s: NULL is not allowed in a NOT NULL column", columns.items[i].name);
        may_fail |= !loader->computed[i];
    }
    notes[NOTE_OMITTED] = value_text((Text){loader->omitted, any_omitted ? (size_t)columns.count : 0});
    notes[NOTE_NEW_COLUMNS] = value_text(text_in(&loader->new_cells));
    notes[NOTE_CHANGE] = note_change(loader, record, may_fail);
    TRY(loader->mode == LOAD_APPEND || loader->change.kind == ROW_TRUNCATE || check_key(loader, error));
    return rows_add(loader->rows, loader->row, error);
}

static bool add_record(Scanner *scanner, Error *error) {
    Loader *loader = (Loader *)scanner;
    loader->reader.with.error = error;
    if (loader->scratch.used) arena_reset(&loader->scratch);
    loader_start_row(loader);
    if (loader->mode == LOAD_APPLY) return loader_add_change(loader, error);
    return loader_read_record(loader, error) && loader_add_row(loader, scanner->record.text, error);
}

static bool add_header_inputs(Loader *loader, Error *error) {
    Layout *layout = &loader->scanner.layout;
    loader->inputs.count = loader->first_new;
    FOR_EACH (name, layout->new_names) {
        if (header_find_column(&loader->scratch, loader->inputs, *name) >= 0)
            return FAIL(error, EINVAL, "the header names the column '%s' twice", EXCERPT(*name));
        TRY(add_input(loader, *name, error) >= 0);
    }
    return loader->mode != LOAD_APPLY ||
           (layout->has_header && indexes_find(layout->columns, loader->table.columns.count + STREAM_ACTION) >= 0) ||
           FAIL(error, EINVAL, "changes need a header that has the column METADATA$ACTION, as a stream's changes.* do");
}

void loader_lay_out_as(Loader *loader, const Scanner *other) {
    loader->model = other;
}

static Scan lay_out(Scanner *scanner, Text text, bool last, Error *error) {
    Loader *loader = (Loader *)scanner;
    loader->reader.with.error = error;
    const Delimiting *delimiting = scanner->dialect.delimiting;
    if (loader->feed && delimiting && !delimiting_is_by_lines(delimiting))
        return FAIL(error, EINVAL, "a feed takes lines, and cannot have the table's RECORD_DELIMITER");
    loader->reader.header_alike = scanner->author == AUTHOR_ALIKE;
    loader->reader.dialect = loader->model ? loader->model->dialect : scanner->dialect;
    Scan scan = loader->model
                    ? (text.size >= loader->model->layout.skip ? SCAN_RECORD : SCAN_NEEDS_MORE)
                    : header_read(&loader->arena, &loader->reader, (Columns){loader->inputs.items, loader->first_new},
                                  text, last, &scanner->layout, error);
    if (scan != SCAN_RECORD) return scan;
    if (loader->model) scanner->layout = loader->model->layout;
    scanner->dialect = loader->reader.dialect;
    TRY(add_header_inputs(loader, error));
    if (loader->mode != LOAD_REPLACE || scanner->layout.has_header || scanner->options.skip_lines) return SCAN_RECORD;
    return FAIL(error, EINVAL,
                "replacing a table with > needs a header line that names its columns; to add rows, use >>");
}

bool loader_add(Loader *loader, Text bytes, bool last, Error *error) {
    TRY(scanner_add(&loader->scanner, bytes, last, error));
    if (loader->inputs.count > loader->first_new) bulk_insert_give_up(loader->bulk);
    bulk_insert_feed(loader->bulk);
    if (loader->mode == LOAD_REPLACE && loader->store && !loader->scan && loader->rows->spool.in_file)
        loader->scan = background_scan_start(loader->store, &loader->table, &loader->matcher);
    return true;
}
