// A table from a file: one pass finds the columns and their types, and a second loads the rows.
#include "load/loader.h"
#include "load/sniff.h"
#include "session/object.h"
#include "store/storage.h"
#include "value/json.h"

enum { PIECE = 1 << 18 };

typedef struct {
    Scanner scanner; // first, so that a Scanner is its inference
    Job *job;
    Columns columns;
} Inference;

static Type type_of_cell(const Inference *inference, const Cell *cell) {
    if (inference->scanner.dialect.format != FORMAT_JSONL)
        return cell->null || (!cell->text.size && !cell->quoted) ? type_of(TYPE_NULL) : type_of_text(cell->text, true);
    return type_of_json(cell->text);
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

static Scan read_header(Scanner *scanner, Text text, bool last, Error *error) {
    Inference *inference = (Inference *)scanner;
    Arena *arena = inference->job->arena;
    Record *record = &scanner->record;
    Scan scan = sniff_layout(&scanner->dialect, &scanner->options, text, last, record, &scanner->layout, error);
    if (scan != SCAN_RECORD) return scan;
    int width = record->cells.count; // spreadsheets leave empty fields after the last name
    while (width && !text_trim(record->cells.items[width - 1].text).size) width--;
    for (int i = 0; i < record->cells.count; i++) {
        Text name = text_trim(record->cells.items[i].text);
        PUSH(arena, scanner->layout.columns, i < width ? i : -1);
        bool ok =
            i >= width ||
            (type_of_text(name, true).kind == TYPE_VARCHAR
                 ? add_column(inference, name.size ? name : text_of(header_unnamed(arena, i)))
                 : FAIL(error, EINVAL, "the file must start with a header that names its columns, and '%s' is a value",
                        EXCERPT(name)));
        if (!ok) return error->at.line = scanner->layout.lines, SCAN_FAILED;
    }
    return SCAN_RECORD;
}

static bool observe(Scanner *scanner, Error *error) {
    (void)error;
    Inference *inference = (Inference *)scanner;
    Record *record = &scanner->record;
    bool json = scanner->dialect.format == FORMAT_JSONL;
    for (int i = 0; i < record->cells.count; i++) {
        const Cell *cell = &record->cells.items[i];
        if (json ? !cell->key.data : i >= inference->columns.count) continue;
        bool in_place = !json || (i < inference->columns.count && text_is(cell->key, inference->columns.items[i].name));
        int index = in_place ? i : header_find_column(&record->arena, inference->columns, cell->key);
        if (index < 0) TRY((index = inference->columns.count, add_column(inference, cell->key)));
        Column *column = &inference->columns.items[index];
        column->type = type_holding(column->type, type_of_cell(inference, cell), json);
    }
    return true;
}

static bool scan_file(Scanner *scanner, const Spool *file, Job *job) {
    SCOPED_BUFFER(bytes);
    for (size_t offset = 0; offset < spool_size(file); offset += PIECE, bytes.size = 0)
        TRY(spool_read(file, offset, PIECE, &bytes, job->error) && waiter_check(job->waiter, job->error) &&
            scanner_add(scanner, text_in(&bytes), offset + PIECE >= spool_size(file), job->error));
    return true;
}

static bool infer_columns(Inference *inference, const Spool *file) {
    Error *error = inference->job->error;
    TRY(scan_file(&inference->scanner, file, inference->job));
    FOR_EACH (column, inference->columns)
        column->type = column->type.kind == TYPE_NUMBER ? type_number(DECIMAL_DIGITS, column->type.scale)
                       : column->type.kind              ? column->type
                                                        : type_of(TYPE_VARCHAR);
    return inference->columns.count || FAIL(error, EINVAL, "the file has no columns");
}

static bool create_and_load(Inference *inference, const CreateStatement *create, const Spool *file) {
    Job *job = inference->job;
    Creation creation;
    TRY(job_write(job) && object_create(job, create, name_last(create->name), &creation));
    table_create(&job->catalog, creation.object, inference->columns);
    Loader *loader = loader_new(job, creation.object, LOAD_APPEND, inference->scanner.dialect.format);
    TRY(loader);
    loader->reader.decimal = '.'; // inference took only plain numerals for numbers
    loader_lay_out_as(loader, &inference->scanner);
    bool ok = scan_file(&loader->scanner, file, job) && loader_commit(loader, job);
    loader_free(loader);
    return ok;
}

bool load_new_table(Job *job, const CreateStatement *create, Format format, const Spool *file) {
    static const ScannerOwner owner = {read_header, observe};
    Inference inference = {.job = job};
    scanner_start(&inference.scanner, &owner, format, 0);
    bool ok = infer_columns(&inference, file) && create_and_load(&inference, create, file);
    scanner_free(&inference.scanner);
    return ok;
}
