// A table from a file: one pass finds the columns and their types, and a second loads the rows.
#include "load/loader.h"
#include "session/object.h"
#include "value/json.h"

enum { PIECE = 1 << 18 };

typedef struct {
    Job *job;
    Dialect dialect;
    Columns columns;

    bool started;
    int64_t line;
    Record record;
} Inference;

// Only the spellings that would be written back as the same value count: 007, +1 and 1e3 stay text.
static Type type_of_text(Text text, bool numbers) {
    Text digits = text;
    Int128 n;
    Moment moment;
    text_take(&digits, "-");
    size_t whole = 0, size = 0;
    while (whole < digits.size && is_digit(digits.data[whole])) whole++;
    for (size = whole + (whole + 1 < digits.size && digits.data[whole] == '.');
         size < digits.size && is_digit(digits.data[size]);)
        size++;
    int scale = (int)(size - MIN(whole + 1, size));
    if (numbers && whole && size == digits.size && (whole == 1 || digits.data[0] != '0') &&
        whole + (size_t)scale <= DECIMAL_DIGITS && decimal_parse(text, scale, &n) == DECIMAL_OK &&
        (n || digits.size == text.size))
        return type_number((int)whole + scale, scale);
    if (numbers && word_index("true false", text) >= 0) return type_of(TYPE_BOOLEAN);
    bool iso = text.size >= 10 && text.size <= 35 && whole == 4 && text.data[4] == '-' && text.data[7] == '-';
    if (!iso || moment_parse(text, DATES_UNKNOWN, &moment) != MOMENT_OK || (!moment.has_offset && text.size > 29))
        return type_of(TYPE_VARCHAR);
    return type_of(moment.has_offset ? TYPE_TIMESTAMP_TZ : moment.has_time ? TYPE_TIMESTAMP_NTZ : TYPE_DATE);
}

static Type type_of_cell(const Inference *inference, const Cell *cell) {
    if (inference->dialect.format != FORMAT_JSONL)
        return cell->null || (!cell->text.size && !cell->quoted) ? type_of(TYPE_NULL) : type_of_text(cell->text, true);
    SCOPED_ARENA(arena);
    Type type;
    Value value = json_to_value(&arena, cell->text, &type);
    if (type.kind == TYPE_NUMBER) return type_number(MAX(decimal_digits(value.n), type.scale), type.scale);
    return type.kind == TYPE_VARCHAR ? type_of_text(value.text, false)
           : type_is_json(type)      ? type_of(TYPE_VARIANT)
                                     : type;
}

static Type widen(Type a, Type b, bool json) {
    if (!a.kind || !b.kind) return a.kind ? a : b;
    int scale = MAX(a.scale, b.scale), digits = MAX(a.precision - a.scale, b.precision - b.scale) + scale;
    if (a.kind == TYPE_NUMBER && b.kind == TYPE_NUMBER && digits <= DECIMAL_DIGITS) return type_number(digits, scale);
    if (a.kind == b.kind && a.kind != TYPE_NUMBER) return a;
    bool strings = (a.kind == TYPE_VARCHAR || type_is_temporal(a)) && (b.kind == TYPE_VARCHAR || type_is_temporal(b));
    return type_of(json && !strings ? TYPE_VARIANT : TYPE_VARCHAR);
}

static bool add_column(Inference *inference, Text name) {
    Job *job = inference->job;
    if (!text_trim(name).size || name.size > 255 || utf8_valid_prefix(name) < name.size ||
        memchr(name.data, 0, name.size))
        return JOB_FAIL(job, NOWHERE, "'%s' cannot name a column: the file must be UTF-8 and start with a header",
                        EXCERPT(name));
    if (inference->columns.count == COLUMN_LIMIT)
        return JOB_FAIL(job, NOWHERE, "the file has more than the limit of %d columns", COLUMN_LIMIT);
    if (header_find_column(job->arena, inference->columns, name) >= 0)
        return JOB_FAIL(job, NOWHERE, "the header names the column '%s' twice", EXCERPT(name));
    PUSH(job->arena, inference->columns, (Column){.name = header_column_name(job->arena, name)});
    return true;
}

static int filled_cells(const Record *record) {
    int count = record->cells.count;
    while (count && !record->cells.items[count - 1].text.size) count--;
    return count;
}

// The header is the first record that is as wide as any near the start, and the delimiter the one that makes it widest.
static bool read_header(Inference *inference, Text *text, bool last) {
    Record *record = &inference->record;
    Dialect trial = inference->dialect;
    Text best = *text;
    int64_t best_line = 1;
    Error unused;
    for (const char *delimiter = trial.format == FORMAT_TSV ? "\t" : DELIMITERS; *delimiter; delimiter++) {
        trial.delimiter = *delimiter;
        Text rest = *text, widest = rest;
        int width = 0, ending = 0;
        int64_t line = 1, widest_line = 1;
        for (int seen = 0;
             seen < TITLE_RECORDS && rest.size && record_scan(record, &trial, rest, last, &unused) == SCAN_RECORD;
             seen++) {
            // A wider record after two of one width is a bad row, not the header.
            if (filled_cells(record) > width && (ending < 2 || width < 2))
                width = filled_cells(record), widest = rest, widest_line = line, ending = 0;
            ending += !record_is_blank(record) && record->cells.count >= width;
            line += record->lines;
            rest = text_from(rest, record->size);
        }
        bool supported = widest.data == text->data || ending > 1;
        if (width > inference->dialect.columns && supported)
            inference->dialect = trial, inference->dialect.columns = width, best = widest, best_line = widest_line;
    }
    if (record_scan(record, &inference->dialect, best, true, inference->job->error) != SCAN_RECORD) return false;
    for (int i = 0; i < filled_cells(record); i++) {
        Text name = record->cells.items[i].text;
        if (type_of_text(name, true).kind != TYPE_VARCHAR)
            return JOB_FAIL(inference->job, NOWHERE,
                            "the file must start with a header that names its columns, and '%s' is a value",
                            EXCERPT(name));
        TRY(add_column(inference, name));
    }
    inference->line = best_line + record->lines;
    *text = text_from(best, record->size);
    return true;
}

static bool observe(Inference *inference, Text *text, bool last) {
    Record *record = &inference->record;
    bool json = inference->dialect.format == FORMAT_JSONL;
    if (!inference->started && !json) TRY(read_header(inference, text, last));
    for (inference->started = true; text->size; *text = text_from(*text, record->size)) {
        Scan scan = record_scan(record, &inference->dialect, *text, last, inference->job->error);
        if (scan != SCAN_RECORD) return scan == SCAN_NEEDS_MORE;
        for (int i = 0; i < record->cells.count && !record_is_blank(record); i++) {
            const Cell *cell = &record->cells.items[i];
            if (json ? !cell->key.data : i >= inference->columns.count) continue;
            bool in_place =
                !json || (i < inference->columns.count && text_is(cell->key, inference->columns.items[i].name));
            int index = in_place ? i : header_find_column(&record->arena, inference->columns, cell->key);
            if (index < 0) TRY((index = inference->columns.count, add_column(inference, cell->key)));
            inference->columns.items[index].type =
                widen(inference->columns.items[index].type, type_of_cell(inference, cell), json);
        }
        inference->line += record->lines;
    }
    return true;
}

static bool infer_columns(Inference *inference, const Spool *file) {
    Error *error = inference->job->error;
    CLEANUP(decoder_free) Decoder decoder = {0};
    SCOPED_BUFFER(bytes);
    SCOPED_BUFFER(decoded);
    for (size_t offset = 0; offset < spool_size(file); offset += PIECE, bytes.size = 0) {
        bool last = offset + PIECE >= spool_size(file);
        TRY(spool_read(file, offset, PIECE, &bytes, error) &&
            decoder_add(&decoder, text_in(&bytes), last, &decoded, error));
        Text text = {buffer_string(&decoded), decoded.size};
        if (!observe(inference, &text, last)) return error_locate(error, (Position){inference->line, 0});
        buffer_drop(&decoded, decoded.size - text.size);
    }
    FOR_EACH (column, inference->columns)
        column->type = column->type.kind == TYPE_NUMBER ? type_number(DECIMAL_DIGITS, column->type.scale)
                       : column->type.kind              ? column->type
                                                        : type_of(TYPE_VARCHAR);
    return inference->columns.count || FAIL(error, EINVAL, "the file has no columns");
}

bool load_new_table(Job *job, const Statement *create, Format format, const Spool *file) {
    Inference inference = {.job = job,
                           .dialect = {format, format == FORMAT_TSV ? '\t' : ',', format == FORMAT_CSV ? '"' : 0, 0},
                           .line = 1};
    bool ok = infer_columns(&inference, file);
    record_free(&inference.record);
    Creation creation;
    TRY(ok && job_write(job) && object_create(job, create, name_last(create->name), &creation));
    table_create(&job->catalog, creation.object, inference.columns);
    Loader *loader = loader_new(job, creation.object, LOAD_APPEND, format);
    TRY(loader);
    loader->reader.decimal = '.'; // inference took only plain numerals for numbers
    loader->options.delimiter = loader->reader.dialect.delimiter = inference.dialect.delimiter;
    SCOPED_BUFFER(bytes);
    for (size_t offset = 0; ok && offset < spool_size(file); offset += PIECE, bytes.size = 0)
        ok = spool_read(file, offset, PIECE, &bytes, job->error) &&
             loader_add(loader, text_in(&bytes), offset + PIECE >= spool_size(file), job->error);
    ok = ok && loader_commit(loader, job);
    loader_free(loader);
    return ok;
}
