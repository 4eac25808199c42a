// COPY INTO a stage.
#include "base/format/decoder.h"
#include "base/format/delimited.h"
#include "base/value/json.h"
#include "base/value/moment.h"
#include "ingest/load/file_format.h"
#include "ingest/stage/arrow.h"
#include "ingest/stage/delivery.h"
#include "ingest/stage/stage.h"
#include "session/locking.h"
#include "sql/dml/dml.h"

#include <unistd.h>

enum { PIECE = 1 << 16, USUAL_FILE_SIZE = 16 << 20 };

typedef struct {
    Job *job;
    Place place;
    Options options;
    FileFormat format;
    Fields fields;
    bool single, header;
    int64_t file_size;
    const char *query_id; // if it goes in the names

    // The file that is being written.
    const char *partition;
    NewFile file;
    int number;
    Codec *codec;
    bool encodes;
    iconv_t encoder;
    Buffer text;
    Rows *held; // for Parquet
    int64_t rows, bytes;

    Rows *files;
    int64_t total_rows, input_bytes, output_bytes;
    Arena scratch;
    Value *spelt;  // the row in hand, as text
    Record record; // and as it would be read
} Unload;

static const char *parquet_compression(const Unload *u) {
    const char *name = option_text(u->format.options, "COMPRESSION");
    return name && !same(name, "AUTO")                                ? text_lower_ascii(u->job->arena, text_of(name))
           : option_on(u->format.options, "SNAPPY_COMPRESSION", true) ? "snappy"
                                                                      : "none";
}

// What the paths of its files start with.
static const char *stem_of(const Unload *u) {
    const char *prefix = u->place.prefix;
    if (u->partition) return arena_printf(u->job->arena, "%s/%s/data", prefix, u->partition);
    bool folder = !*prefix || prefix[strlen(prefix) - 1] == '/';
    return arena_printf(u->job->arena, "%s%s", prefix, folder ? "data" : "");
}

static const char *next_path(Unload *u) {
    Arena *arena = u->job->arena;
    const char *own = option_text(u->format.options, "FILE_EXTENSION"), *packing = parquet_compression(u);
    const char *stem = stem_of(u);
    const char *extension = own && *own && !word_in("NONE", own) ? arena_printf(arena, ".%s", own + (*own == '.'))
                            : u->format.type != FILE_PARQUET     ? (u->format.type == FILE_CSV ? ".csv" : ".json")
                            : same(packing, "none")              ? ".parquet"
                                                                 : arena_printf(arena, ".%s.parquet", packing);
    const char *path = u->single ? stem
                                 : arena_printf(arena, "%s%s%s_0_0_%d%s%s", stem, u->query_id ? "_" : "",
                                                u->query_id ? u->query_id : "", u->number++, extension,
                                                compression_extension(u->format.compression));
    path = path_clean(arena, path, u->job->error);
    return path && path_is_hidden(path)
               ? JOB_NULL(u->job, NOWHERE,
                          "the path '%s' has a name that starts with a dot, which a stage does not show", path)
               : path;
}

static bool spell(Unload *u, Type type, const Value *value, Value *out) {
    Job *job = u->job;
    const char *model = time_model(&u->format.models, type);
    *out = *value;
    if (value->null || type.kind == TYPE_VARCHAR) return true;
    SCOPED_BUFFER(text);
    TRY(!model || moment_format_check(text_of(model), job->error));
    if (model)
        moment_format(&text, text_of(model), type, value, job->zone);
    else if (type.kind == TYPE_BINARY && u->format.binary == BINARY_BASE64)
        base64_print(&text, value->text);
    else if (type.kind == TYPE_BINARY && u->format.binary == BINARY_UTF8)
        TRY(binary_encode(&(Call){.job = job, .arena = &u->scratch}, text_of("UTF8"), value->text, &text));
    else
        value_print(&text, type, value, job->zone);
    *out = value_text(text_copy(&u->scratch, text_in(&text)));
    return true;
}

static bool add_field(Unload *u, Type type, const Value *field) {
    const FileFormat *format = &u->format;
    const Dialect *d = &format->dialect;
    if (field->null) {
        if (format->null_if.count) buffer_add(&u->text, format->null_if.items[0].data, format->null_if.items[0].size);
        return true;
    }
    // Quotes do not keep \N from being NULL, but an escape does.
    bool needs_escape = d->bare_escape && file_format_lists_null(format, field->text) &&
                        memchr(field->text.data, d->bare_escape, field->text.size);
    bool enclose = (type_holds_text(type) || type_is_temporal(type)) && !needs_escape;
    return delimited_print(&u->text, d, field->text, enclose, u->job->error);
}

static bool in_column(const Unload *u, int index) {
    error_prefix(u->job->error, "column %s: ", u->fields.items[index].name);
    return false;
}

// A field must be what a load with the same format would find. `cell` is NULL if that would find none.
static bool check_field(const Unload *u, const Value *field, const Cell *cell) {
    Job *job = u->job;
    bool null = cell && file_format_means_null(&u->format, cell);
    if (field->null)
        return null ||
               JOB_FAIL(job, NOWHERE, "NULL would not read back: start NULL_IF with a text that can stand for it");
    if (null && !field->text.size)
        return JOB_FAIL(job, NOWHERE,
                        "an empty string would read back as NULL: set FIELD_OPTIONALLY_ENCLOSED_BY or "
                        "EMPTY_FIELD_AS_NULL = FALSE, and leave '' out of NULL_IF");
    if (null) return JOB_FAIL(job, NOWHERE, "'%s' would read back as NULL, since NULL_IF has it", EXCERPT(field->text));
    return (cell && text_equal(cell->text, field->text)) ||
           JOB_FAIL(job, NOWHERE, "'%s' would not read back with this format: set FIELD_OPTIONALLY_ENCLOSED_BY",
                    EXCERPT(field->text));
}

// Delimiters, quotes, escapes, TRIM_SPACE and NULL_IF can clash with a value in many ways. Reading the record finds
// all.
static bool check_record(Unload *u, Text written) {
    const Dialect *d = &u->format.dialect;
    const Record *record = &u->record;
    if (!d->record.size && u->rows > 1)
        return JOB_FAIL(u->job, NOWHERE, "with RECORD_DELIMITER = NONE, a file can hold only one row");
    if (!d->field.size && u->fields.count > 1) return true; // fields of fixed widths, which no format can part
    if (u->format.blanks != BLANKS_KEPT && written.size == d->record.size)
        return JOB_FAIL(u->job, NOWHERE, "a row would be a blank line, which SKIP_BLANK_LINES drops");
    if (record_scan(&u->record, d, written, true, u->job->error) != SCAN_RECORD ||
        (u->format.single_line && !record_check_single_line(record, d, u->job->error))) {
        error_prefix(u->job->error, "a row would not read back with this format: ");
        return false;
    }
    for (int i = 0; i < u->fields.count; i++)
        if (!check_field(u, &u->spelt[i], i < record->cells.count ? &record->cells.items[i] : NULL))
            return in_column(u, i);
    return true;
}

static bool add_csv(Unload *u, const Value *row) {
    const Dialect *d = &u->format.dialect;
    size_t start = u->text.size;
    for (int i = 0; i < u->fields.count; i++) {
        Type type = u->fields.items[i].type;
        if (i) buffer_add(&u->text, d->field.data, d->field.size);
        if (!spell(u, type, &row[i], &u->spelt[i]) || !add_field(u, type, &u->spelt[i])) return in_column(u, i);
    }
    buffer_add(&u->text, d->record.data, d->record.size);
    return check_record(u, text_from(text_in(&u->text), start));
}

static bool add_header(Unload *u) {
    const Dialect *d = &u->format.dialect;
    for (int i = 0; i < u->fields.count; i++) {
        if (i) buffer_add(&u->text, d->field.data, d->field.size);
        if (!delimited_print(&u->text, d, text_of(u->fields.items[i].name), true, u->job->error))
            return in_column(u, i);
    }
    // SKIP_HEADER counts lines, whatever ends a record.
    Text end = u->format.skip_lines && !dialect_is_by_lines(d) ? text_of("\n") : d->record;
    buffer_add(&u->text, end.data, end.size);
    return true;
}

static bool write_text(Unload *u, Text text, bool last) {
    SCOPED_BUFFER(encoded);
    u->bytes += (int64_t)text.size;
    TRY(!u->encodes || encoder_add(u->encoder, text, &encoded, u->job->error));
    return codec_write(u->codec, u->encodes ? text_in(&encoded) : text, last, u->job->error);
}

static bool flush(Unload *u, bool last) {
    Text text = text_in(&u->text);
    // A load drops a byte-order mark, so text that starts with one gets another.
    if (!u->bytes && text_take(&text, BYTE_ORDER_MARK)) TRY(write_text(u, text_of(BYTE_ORDER_MARK), false));
    TRY(write_text(u, text_in(&u->text), last));
    u->text.size = 0;
    return true;
}

static bool start_file(Unload *u) {
    Job *job = u->job;
    const char *encoding = u->format.encoding;
    TRY(new_file_start(&u->file, &u->place.storage, job->arena, job->error));
    u->codec = codec_writing(u->file.descriptor, u->format.compression);
    if (!encoding_is_utf8(encoding)) TRY(u->encodes = encoder_open(encoding, &u->encoder, job->error));
    return u->format.type != FILE_CSV || !u->header || add_header(u);
}

static void drop_file(Unload *u) {
    codec_free(u->codec);
    new_file_close(&u->file);
    rows_clear(u->held);
    if (u->encodes) iconv_close(u->encoder);
    u->encodes = false;
    u->codec = NULL;
    u->rows = u->bytes = 0;
}

// This is done now, so that little can go wrong after the commit.
static bool check_free(Unload *u, const char *path) {
    Job *job = u->job;
    const Storage *storage = &u->place.storage;
    bool exists;
    TRY(bounds_require(job, u->place.bounds, path) && storage->kind->prepare(storage, path, &exists, job->error));
    return option_on(u->options, "OVERWRITE", false) || (!exists && !delivery_is_pending(job, storage, path)) ||
           FAIL(job->error, EEXIST, "the file '%s%s' already exists; use OVERWRITE = TRUE or INCLUDE_QUERY_ID = TRUE",
                u->place.label, path);
}

static bool finish_file(Unload *u) {
    Job *job = u->job;
    Text reply;
    if (!u->rows) return true;
    const char *path = next_path(u),
               *request = arena_printf(job->arena, "\"do\":\"write_parquet\",\"file\":\"%s\",\"compression\":\"%s\"",
                                       arrow_path(job->arena, u->file.descriptor), parquet_compression(u));
    TRY(path && check_free(u, path) &&
        (u->format.type == FILE_PARQUET ? arrow_write(job, request, u->held, false, &reply) : flush(u, true)) &&
        u->file.storage.kind->finish(&u->file, true, job->error));
    int64_t size = lseek(u->file.descriptor, 0, SEEK_END);
    if (u->single && size > u->file_size && option_find(u->options, "MAX_FILE_SIZE"))
        return JOB_FAIL(job, NOWHERE, "the SINGLE file would be larger than MAX_FILE_SIZE");
    delivery_add(job, &u->file, path);
    u->total_rows += u->rows;
    u->input_bytes += u->bytes;
    u->output_bytes += size;
    bool ok = rows_add(u->files, (Value[]){value_string(path), value_int(size), value_int(u->rows)}, job->error);
    drop_file(u);
    return ok;
}

static bool add_row(Unload *u, const Value *row, bool partitioned) {
    Job *job = u->job;
    const Value *key = &row[u->fields.count];
    Text partition = !partitioned ? text_of("") : key->null ? text_of("__NULL__") : key->text;
    bool moved = partitioned && (!u->partition || !text_equal(partition, text_of(u->partition)));
    if (moved || (!u->single && u->bytes + (int64_t)u->text.size >= u->file_size)) TRY(finish_file(u));
    if (moved) u->partition = text_copy(job->arena, partition).data;
    TRY(u->rows++ || start_file(u));
    if (u->format.type == FILE_PARQUET) {
        TRY(rows_add(u->held, row, job->error));
        u->bytes = (int64_t)spool_size(&u->held->spool);
        return true;
    }
    if (u->format.type == FILE_JSON) {
        json_print(&u->text, row->null ? text_of(JSON_SQL_NULL) : row->text);
        buffer_char(&u->text, '\n');
    }
    if (u->scratch.used) arena_reset(&u->scratch);
    return (u->format.type == FILE_JSON || add_csv(u, row)) &&
           (u->text.size < PIECE || (flush(u, false) && job_check(job)));
}

static bool write_files(Unload *u, const Rows *rows) {
    SCOPED_CURSOR(cursor, rows);
    Value *row = NEW_ARRAY(u->job->arena, Value, rows->fields.count + 1);
    Step step;
    while ((step = row_cursor_next(&cursor, row, u->job->error)) == STEP_ROW)
        TRY(add_row(u, row, rows->fields.count > u->fields.count));
    return step == STEP_END && finish_file(u);
}

static bool read_options(Unload *u, const UnloadStatement *s) {
    Job *job = u->job;
    TRY(job_read(job) && place_find_with(job, s->location, s->options, true, &u->place) &&
        options_check(job, KIND_UNLOAD, s->options, &u->options));
    const char *format = option_text(u->options, "FILE_FORMAT"), *size = option_text(u->options, "MAX_FILE_SIZE");
    TRY(file_format_read(job, format ? format : u->place.format, &u->format));
    if (u->format.type > FILE_PARQUET) return JOB_FAIL(job, s->at, "rows can only be unloaded as CSV, JSON or PARQUET");
    if (u->format.compression == COMPRESSION_AUTO)
        u->format.compression = u->format.type == FILE_PARQUET ? COMPRESSION_NONE : COMPRESSION_GZIP;
    u->single = option_on(u->options, "SINGLE", false);
    u->header = option_on(u->options, "HEADER", false);
    u->file_size = size ? strtoll(size, NULL, 10) : USUAL_FILE_SIZE;
    if (s->partition || option_on(u->options, "INCLUDE_QUERY_ID", false))
        u->query_id = uuid_text(job->arena, random_bits(), random_bits());
    return !u->query_id || (!u->single && !option_on(u->options, "OVERWRITE", false)) ||
           JOB_FAIL(job, s->at, "PARTITION BY and INCLUDE_QUERY_ID cannot be used with SINGLE or OVERWRITE");
}

// Another transaction may have found the same names free, and not committed yet.
static bool lock_names(const Unload *u) {
    if (u->query_id || option_on(u->options, "OVERWRITE", false)) return true;
    const char *name = arena_printf(u->job->arena, "%s/%s", u->place.storage.root, stem_of(u));
    return job_lock_latest(u->job, lock_on_name(text_of(name)), TO_CHANGE);
}

bool run_unload(Execution *execution) {
    Job *job = execution->job;
    const UnloadStatement *s = &execution->statement->unload;
    Unload u = {.job = job};
    Dml dml;
    TRY(read_options(&u, s) && lock_names(&u));
    const Rows *rows = dml_prepare(job, &dml, execution->statement);
    TRY(rows);
    u.fields = relation_fields(job->arena, &dml.created);
    if (u.format.type == FILE_JSON && (u.fields.count != 1 || !type_is_json(u.fields.items[0].type)))
        return JOB_FAIL(job, s->query->at, "JSON is unloaded from one VARIANT column; use OBJECT_CONSTRUCT(*)");
    if (option_find(u.options, "VALIDATION_MODE"))
        return rows_append(execution->result = job_rows(job, u.fields), rows, job->error);
    for (int i = 0; u.format.type == FILE_PARQUET && !u.header && i < u.fields.count; i++)
        u.fields.items[i].name = arena_printf(job->arena, "_COL_%d", i);
    u.held = job_keep_rows(job, job_rows(job, u.fields));
    u.files = job_keep_rows(job, job_rows(job, fields_parse(job->arena, "FILE_NAME FILE_SIZE:i ROW_COUNT:i")));
    u.spelt = NEW_ARRAY(job->arena, Value, u.fields.count);
    bool ok = dml_consume_streams(job, &dml) && write_files(&u, rows);
    drop_file(&u);
    buffer_free(&u.text);
    arena_free(&u.scratch);
    record_free(&u.record);
    execution->affected = u.total_rows;
    if (ok && option_on(u.options, "DETAILED_OUTPUT", false)) {
        execution->result = rows_hold(u.files);
        return true;
    }
    return ok && give_row(execution, fields_parse(job->arena, "rows_unloaded:i input_bytes:i output_bytes:i"),
                          (Value[]){value_int(u.total_rows), value_int(u.input_bytes), value_int(u.output_bytes)});
}
