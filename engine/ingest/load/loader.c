// From records to checked rows.
#include "ingest/load/loader.h"

#include "base/value/json.h"
#include "ingest/load/evolution.h"
#include "ingest/load/inference.h"
#include "session/access.h"
#include "sql/bind/binder.h"
#include "sql/bind/policy.h"

static bool read_defaults(Loader *loader, Job *job, const Table *table) {
    Binder binder;
    binder_start(&binder, job);
    loader->filler.unrounded = NEW_ARRAY(&loader->arena, bool, table->columns.count);
    for (int i = 0; i < table->columns.count; i++) {
        Column column = table->columns.items[i];
        const Node *node = column.fallback ? parse_only_expression(job->arena, column.fallback, job->error) : NULL;
        while (node && (node->kind == NODE_CAST || (same(node->word, "-") && node->args.count == 1)))
            node = node->args.items[0];
        loader->computed[i] = column.step || (node && node->kind != NODE_LITERAL);
        if (!loader->computed[i]) TRY(expr_value(&binder, bind_default(&binder, table, &column), &loader->defaults[i]));
        loader->defaults[i] = value_copy(&loader->arena, column.type, loader->defaults[i]);
        loader->filler.unrounded[i] =
            column.type.kind == TYPE_NUMBER && column_is_evolved(&job->catalog, table->id, &column);
    }
    return true;
}

static Scan lay_out(RowFile *file, Text text, bool last, Error *error);
static bool add_record(RowFile *file, Error *error);

static bool finds_by_key(const Loader *loader) {
    return loader->mode == LOAD_UPSERT || loader->mode == LOAD_APPLY;
}

static void add_stream_inputs(Loader *loader) {
    static const char *const names[] = {[STREAM_ACTION] = "METADATA$ACTION",
                                        [STREAM_IS_UPDATE] = "METADATA$ISUPDATE",
                                        [STREAM_ROW_ID] = "METADATA$ROW_ID"};
    for (int i = 0; i < STREAM_COLUMN_COUNT; i++)
        PUSH(&loader->arena, loader->filler.inputs, (Column){.name = names[i], .type = type_of(TYPE_VARCHAR)});
    loader->first_new = loader->filler.inputs.count;
}

static void find_upstream(Loader *loader, Job *job, const Object *table) {
    CLEANUP(memo_close) Memo memo = feed_memo(job->catalog.db, table->id, 0);
    Text source;
    loader->upstream.target = arena_text(&loader->arena, table->name);
    if (memo_get(&memo, text_of(""), job->arena, &source))
        loader->upstream.table = text_copy(&loader->arena, source).data;
}

static void start(Loader *loader, Job *job, Columns columns, const FileFormat *format) {
    static const RowFileOwner owner = {lay_out, add_record};
    Arena *arena = &loader->arena;
    loader->defaults = NEW_ARRAY(arena, Value, columns.count);
    loader->computed = NEW_ARRAY(arena, bool, columns.count);
    for (int i = 0; i < columns.count; i++) {
        const Column *column = &columns.items[i];
        const char *name = arena_text(arena, column->name);
        PUSH(arena, loader->table.columns,
             (Column){.id = column->id, .name = name, .type = column->type, .not_null = column->not_null});
        loader->defaults[i] = NULL_VALUE;
    }
    row_file_start(&loader->file, &owner, format);
    loader->file.names = loader->table.columns;
    filler_start(&loader->filler, arena, job, &loader->file.format, loader->table.columns, NOTE_COUNT);
    loader->first_new = columns.count;
    Fields fields = table_fields(job->arena, &loader->table);
    for (int i = 0; i < NOTE_COUNT; i++) PUSH(job->arena, fields, (Field){"", type_of(TYPE_BINARY)});
    loader->rows = job_rows(job, fields);
}

static bool choose_format(Loader *loader, Job *job, const Table *table, Format kind, FileFormat *format) {
    TRY(row_format_read(job, &loader->arena, table->object, kind, format));
    bool applies = loader->mode == LOAD_APPLY;
    format->evolves = loader->mode != LOAD_REPLACE && table_may_evolve(job, table->object);
    format->dialect.columns = table->columns.count;
    format->dialect.keeps_numerals = applies;
    // Each form of change in JSON has spellings of its own.
    if (applies && kind == FORMAT_JSONL) row_format_keep_values(format);
    loader->whole_json =
        table->columns.count == 1 && table->columns.items[0].type.kind == TYPE_VARIANT && !format->evolves && !applies;
    loader->whole_arrays = format->dialect.arrays;
    if (!loader->whole_json) format->dialect.arrays = ARRAYS_GUESSED;
    return true;
}

static bool prepare(Loader *loader, Job *job, const Object *object, Format kind) {
    const Table *table = table_load(&job->catalog, object);
    FileFormat format;
    TRY(table_require_writable(&job->catalog, object, false, job->error));
    TRY(access_require(job, object, "INSERT", NOWHERE) &&
        (loader->mode == LOAD_APPEND || access_require(job, object, "UPDATE", NOWHERE)));
    TRY(loader->mode == LOAD_APPEND || loader->mode == LOAD_UPSERT || access_require(job, object, "DELETE", NOWHERE));
    // A file that was read through a policy would put masked values in the place of real ones, and lack the hidden
    // rows.
    TRY(loader->mode == LOAD_APPEND ||
        require_no_policy(job, object, "a file that changes rows", "append, or use SQL"));
    TRY(choose_format(loader, job, table, kind, &format));
    loader->table.id = table->id;
    start(loader, job, table->columns, &format);
    if (loader->mode == LOAD_APPLY) {
        find_upstream(loader, job, object);
        add_stream_inputs(loader);
    }
    Indexes key = table_primary_key(&job->catalog, table);
    FOR_EACH (column, key) PUSH(&loader->arena, loader->key, *column);
    if (finds_by_key(loader) && !key.count)
        return JOB_FAIL(job, NOWHERE, "%s needs a PRIMARY KEY, and table %s has none",
                        loader->mode == LOAD_APPLY ? "apply" : "upsert", object->name);
    return read_defaults(loader, job, table);
}

Loader *loader_for_new_table(Job *job, Columns columns, const RowFile *model) {
    Loader *loader = memory_alloc(sizeof *loader);
    start(loader, job, columns, &model->table_format);
    loader->model = model;
    loader->filler.reader.decimal = '.'; // inference took only plain numerals for numbers
    return loader;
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
    origins_free(&loader->origins);
    buffer_free(&loader->new_cells);
    buffer_free(&loader->note);
    buffer_free(&loader->deleted_key);
    row_file_free(&loader->file);
    filler_free(&loader->filler);
    arena_free(&loader->arena);
    free(loader);
}

static int add_input(Loader *loader, Text name, Error *error) {
    int count = loader->table.columns.count + loader->filler.inputs.count - loader->first_new;
    if (!evolution_check_name(name, count, error)) return -1;
    PUSH(&loader->arena, loader->filler.inputs, (Column){.name = column_loose_name(&loader->arena, name)});
    return loader->filler.inputs.count - 1;
}

int loader_find_column(const Loader *loader, int id) {
    for (int i = 0; i < loader->table.columns.count; i++)
        if (loader->table.columns.items[i].id == id) return i;
    return -1;
}

int loader_add_former_name(Loader *loader, const char *name, int column_id) {
    assert(loader->filler.inputs.count == loader->first_new);
    PUSH(&loader->arena, loader->filler.inputs, (Column){.id = column_id, .name = name});
    loader->file.names = loader->filler.inputs;
    return loader->first_new++;
}

int loader_resolve_input(const Loader *loader, int input) {
    if (input < loader->table.columns.count || input >= loader->first_new) return input;
    int column = loader_find_column(loader, loader->filler.inputs.items[input].id);
    return column >= 0 ? column : input;
}

void loader_take_whole_json(Loader *loader) {
    loader->whole_json = true;
    loader->file.format.dialect.arrays = loader->file.table_format.dialect.arrays = loader->whole_arrays;
}

int loader_find_input(Loader *loader, Text key, Error *error) {
    int input = loader_resolve_input(loader, filler_find(&loader->filler, key));
    if (input >= 0) return input;
    if (loader->file.format.evolves) return add_input(loader, key, error);
    error_set(error, EINVAL, NOWHERE, "the key '%s' names no column of the table", EXCERPT(key));
    return -1;
}

void loader_start_row(Loader *loader) {
    filler_clear_row(&loader->filler);
    if (loader->mode == LOAD_APPLY) memset(loader->stream_cells, 0, sizeof loader->stream_cells);
    loader->new_cells.size = 0;
    loader->change = (RowChange){0};
}

// The column's type depends on all its values, so they are kept as text until the commit.
static void add_new_cell(Loader *loader, int input, const Cell *cell, Type type) {
    Column *column = &loader->filler.inputs.items[input];
    column->type = type_holding(&loader->file.format, column->type, type);
    NewCell head = {input, (uint32_t)cell->text.size, cell->quoted};
    buffer_add(&loader->new_cells, &head, sizeof head);
    buffer_add(&loader->new_cells, cell->text.data, cell->text.size);
}

bool loader_read_cell(Loader *loader, int input, const Cell *cell) {
    int count = loader->table.columns.count;
    if (input < count) return filler_read_cell(&loader->filler, input, cell);
    if (input >= loader->first_new) {
        Type type = type_of_cell(&loader->file.format, cell);
        if (type.kind) add_new_cell(loader, input, cell, type);
    } else if (!loader->filler.inputs.items[input].id) { // one that has an id was a column, and has been dropped
        loader->stream_cells[input - count] = *cell;
    }
    return true;
}

static bool datum_to_cell(Loader *loader, Datum datum, Cell *out) {
    SCOPED_BUFFER(json);
    TRY(datum_add_json(&loader->filler.reader.with, datum, &json));
    *out = (Cell){.text = text_copy(&loader->filler.scratch, text_in(&json)), .quoted = true};
    return true;
}

static bool keep_new_datum(Loader *loader, int input, Datum datum) {
    Cell cell;
    if (datum.value.null) return true;
    TRY(datum_to_cell(loader, datum, &cell));
    add_new_cell(loader, input, &cell, datum.inferred ? type_of_json(cell.text) : datum.type);
    return true;
}

bool loader_read_datum(Loader *loader, int input, Datum datum) {
    Filler *filler = &loader->filler;
    Cell cell;
    if (input >= loader->first_new) return keep_new_datum(loader, input, datum);
    assert(input < loader->table.columns.count);
    TRY(filler_give(filler, input));
    bool ok = datum_cast(&filler->reader.with, datum, filler->inputs.items[input].type, &filler->row[input]);
    if (ok && filler->unrounded[input] && !datum.value.null)
        ok = datum_to_cell(loader, datum, &cell) && filler_check_rounding(filler, input, &cell);
    return ok || filler_fail(filler, input);
}

static bool names_only_columns(Loader *loader, const Record *record) {
    if (!record->is_object || !record->cells.count) return false;
    FOR_EACH (cell, record->cells)
        if (filler_find(&loader->filler, cell->key) < 0) return false;
    return true;
}

static bool read_whole_json(Loader *loader, Error *error) {
    Record *record = &loader->file.scanner.record;
    Cell cell = record->is_object ? (Cell){.quoted = true} : record->cells.items[0];
    if (record->is_object)
        TRY((loader->file.format.dialect.keeps_last ? json_parse_keeping_last : json_parse)(
            &loader->filler.scratch, record->text, &cell.text, error));
    return filler_read_cell(&loader->filler, 0, &cell);
}

// A signed row says how many VARIANTs it leaves out for being NULL. Its table may have lacked others of this one's.
static bool fill_nulls(Loader *loader, int nulls, Error *error) {
    int left_out = 0;
    bool matters = finds_by_key(loader);
    for (int i = 0; i < loader->table.columns.count; i++) {
        if (!loader->filler.omitted[i] || loader->table.columns.items[i].type.kind != TYPE_VARIANT) continue;
        left_out++;
        matters |= loader->computed[i] || !loader->defaults[i].null;
        loader->filler.omitted[i] = false;
        loader->filler.row[i] = NULL_VALUE;
    }
    return left_out <= nulls || !matters ||
           FAIL(error, EINVAL,
                "the row is ambiguous: it leaves out %d VARIANT columns, and only %d for being NULL; send it as CSV",
                left_out, nulls);
}

bool loader_read_record(Loader *loader, Error *error) {
    const Record *record = &loader->file.scanner.record;
    bool json = loader->file.format.dialect.format == FORMAT_JSONL;
    int nulls = json ? signature_nulls(record->text) : -1;
    bool is_null_row = nulls > 0 && !record->cells.count;
    if (json && loader->whole_json && !is_null_row && !names_only_columns(loader, record))
        return read_whole_json(loader, error);
    TRY(filler_read_record(&loader->filler, record, &loader->file.layout));
    FOR_EACH (other, loader->filler.others) {
        int input = json ? loader_find_input(loader, other->cell->key, error) : other->input;
        TRY(input >= 0 && loader_read_cell(loader, input, other->cell));
    }
    return nulls <= 0 || fill_nulls(loader, nulls, error);
}

static bool check_key(Loader *loader, Error *error) {
    bool matches = loader->mode != LOAD_APPLY;
    if (matches && !loader->rows->count)
        matcher_start(&loader->matcher, &loader->table, loader->key, loader->filler.omitted, loader->computed,
                      loader->rows->spool.directory);
    FOR_EACH (column, loader->key)
        if (loader->filler.omitted[*column] && (finds_by_key(loader) || loader->matcher.keyed))
            return FAIL(error, EINVAL, "the key column %s is missing", loader->table.columns.items[*column].name);
    return !matches ||
           matcher_add(&loader->matcher, loader->filler.row, loader->rows->count, loader->file.scanner.line, error);
}

static Value note_change(Loader *loader, Text record, bool may_fail) {
    loader->note.size = 0;
    loader->change.line = loader->file.scanner.line;
    may_fail &= loader->rejects != NULL;
    if (may_fail || loader->mode == LOAD_APPLY) buffer_add(&loader->note, &loader->change, sizeof loader->change);
    if (may_fail) buffer_add(&loader->note, record.data, MIN(record.size, REJECT_TEXT_LIMIT));
    return value_text(text_in(&loader->note));
}

bool loader_add_row(Loader *loader, Text record, Error *error) {
    Columns columns = loader->table.columns;
    Value *notes = loader->filler.row + columns.count;
    bool any_omitted = false, may_fail = loader->new_cells.size;
    for (int i = 0; i < columns.count; i++) {
        bool omitted = loader->filler.omitted[i];
        if (omitted) loader->filler.row[i] = loader->defaults[i];
        any_omitted |= omitted;
        if (!loader->filler.row[i].null || !columns.items[i].not_null || !row_change_puts(loader->change.kind))
            continue;
        // An upsert that leaves a column out may find a row that has it.
        if (!omitted || !(loader->computed[i] || finds_by_key(loader))) return filler_refuse_null(&loader->filler, i);
        may_fail |= !loader->computed[i];
    }
    notes[NOTE_OMITTED] = value_text((Text){loader->filler.omitted, any_omitted ? (size_t)columns.count : 0});
    notes[NOTE_NEW_COLUMNS] = value_text(text_in(&loader->new_cells));
    notes[NOTE_CHANGE] = note_change(loader, record, may_fail);
    TRY(loader->mode == LOAD_APPEND || loader->change.kind == ROW_TRUNCATE || check_key(loader, error));
    return rows_add(loader->rows, loader->filler.row, error);
}

static bool add_record(RowFile *file, Error *error) {
    Loader *loader = (Loader *)file;
    filler_start_row(&loader->filler, error);
    loader_start_row(loader);
    if (loader->mode == LOAD_APPLY) return loader_add_change(loader, error);
    return loader_read_record(loader, error) && loader_add_row(loader, file->scanner.record.text, error);
}

static bool add_header_inputs(Loader *loader, Error *error) {
    Layout *layout = &loader->file.layout;
    loader->filler.inputs.count = loader->first_new;
    FOR_EACH (name, layout->new_names) {
        if (column_named(loader->filler.inputs, *name, NAMES_LOOSE) >= 0)
            return FAIL(error, EINVAL, "the header names the column '%s' twice", EXCERPT(*name));
        TRY(add_input(loader, *name, error) >= 0);
    }
    return loader->mode != LOAD_APPLY ||
           (layout->has_header && indexes_find(layout->columns, loader->table.columns.count + STREAM_ACTION) >= 0) ||
           FAIL(error, EINVAL, "changes need a header that has the column METADATA$ACTION, as a stream's changes.* do");
}

static Scan lay_out(RowFile *file, Text text, bool last, Error *error) {
    Loader *loader = (Loader *)file;
    Dialect *dialect = &file->format.dialect;
    if (loader->model) {
        *dialect = loader->model->format.dialect;
        file->layout = loader->model->layout;
        return text.size >= file->layout.skip ? SCAN_RECORD : SCAN_NEEDS_MORE;
    }
    if (loader->feed && !dialect_is_by_lines(dialect))
        return FAIL(error, EINVAL, "a feed takes lines, and cannot have the table's RECORD_DELIMITER");
    loader->filler.reader.header_alike = file->author == AUTHOR_ALIKE;
    Columns known = {loader->filler.inputs.items, loader->first_new};
    Dialect found = *dialect;
    Scan scan = header_read(&loader->arena, &loader->filler.reader, known, text, last, &found, &file->layout, error);
    if (scan != SCAN_RECORD) return scan;
    *dialect = found;
    TRY(add_header_inputs(loader, error));
    if (loader->mode != LOAD_REPLACE || file->layout.has_header || file->format.skip_lines) return SCAN_RECORD;
    return FAIL(error, EINVAL,
                "replacing a table with > needs a header line that names its columns; to add rows, use >>");
}

bool loader_add(Loader *loader, Text bytes, bool last, Error *error) {
    TRY(row_file_add(&loader->file, bytes, last, error));
    if (loader->filler.inputs.count > loader->first_new) bulk_insert_give_up(loader->bulk);
    bulk_insert_feed(loader->bulk);
    if (loader->mode == LOAD_REPLACE && loader->store && !loader->scan && loader->rows->spool.in_file)
        loader->scan = background_scan_start(loader->store, &loader->table, &loader->matcher);
    return true;
}
