// Sets a loader up for its table and mode, and hands it the records of its file.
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
        if (loader->computed[i]) loader->segment_rows = 0;
        if (!loader->computed[i]) TRY(expr_value(&binder, bind_default(&binder, table, &column), &loader->defaults[i]));
        loader->defaults[i] = value_copy(&loader->arena, column.type, loader->defaults[i]);
        loader->filler.unrounded[i] =
            column.type.kind == TYPE_NUMBER && column_is_evolved(&job->catalog, table->id, &column);
    }
    return true;
}

static Scan lay_out(RowFile *file, Text text, bool last, Error *error);
static bool add_record(RowFile *file, Error *error);

static void add_stream_inputs(Loader *loader) {
    static const char *const names[] = {[STREAM_ACTION] = "METADATA$ACTION",
                                        [STREAM_IS_UPDATE] = "METADATA$ISUPDATE",
                                        [STREAM_ROW_ID] = "METADATA$ROW_ID"};
    for (int i = 0; i < STREAM_COLUMN_COUNT; i++)
        PUSH(&loader->arena, loader->filler.inputs, (Column){.name = names[i], .type = type_of(TYPE_VARCHAR)});
    loader->first_new = loader->filler.inputs.count;
}

static void find_upstream(Loader *loader, Job *job, const Object *table) {
    Memo memo = feed_memo(job->catalog.db, table->id, 0);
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
    if (loader->mode == LOAD_APPEND) loader->segment_rows = store_segment_rows(job->firn->store);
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
    if (loader_finds_by_key(loader) && !key.count)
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

void loader_free(Loader *loader) {
    if (!loader) return;
    segment_maker_free(loader->maker);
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
        TRY(loader_add_input(loader, *name, error) >= 0);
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
    if (loader->mode == LOAD_REPLACE && loader->store && !loader->scan && loader->rows->spool.in_file)
        loader->scan = background_scan_start(loader->store, &loader->table, &loader->matcher);
    if (loader->segment_rows && !loader->feed && !loader->maker && loader->rows->spool.in_file)
        loader->maker = segment_maker_new(&loader->table, loader->rows, loader->segment_rows);
    if (loader->maker) segment_maker_follow(loader->maker);
    return true;
}
