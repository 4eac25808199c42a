// A table from a file: one pass finds the columns and their types, and a second loads the rows.
#include "base/value/json.h"
#include "ingest/load/loader.h"
#include "ingest/load/sniff.h"
#include "session/object.h"
#include "store/storage.h"

#include <stdlib.h>

enum { PIECE = 1 << 18 };

struct FileInference {
    Scanner scanner; // first, so that a Scanner is its inference
    Arena arena;
    Columns columns;
    size_t scanned; // bytes of the file
};

static Type type_of_cell(const FileInference *inference, const Cell *cell) {
    if (inference->scanner.dialect.format != FORMAT_JSONL)
        return cell->null || (!cell->text.size && !cell->quoted) ? type_of(TYPE_NULL) : type_of_text(cell->text, true);
    return type_of_json(cell->text);
}

static bool add_column(FileInference *inference, Text name, Error *error) {
    Arena *arena = &inference->arena;
    if (!text_trim(name).size || name.size > 255 || utf8_valid_prefix(name) < name.size ||
        memchr(name.data, 0, name.size))
        return FAIL(error, EINVAL, "'%s' cannot name a column: the file must be UTF-8 and start with a header",
                    EXCERPT(name));
    if (inference->columns.count == COLUMN_LIMIT)
        return FAIL(error, EINVAL, "the file has more than the limit of %d columns", COLUMN_LIMIT);
    if (header_find_column(arena, inference->columns, name) >= 0)
        return FAIL(error, EINVAL, "the header names the column '%s' twice", EXCERPT(name));
    PUSH(arena, inference->columns, (Column){.name = header_column_name(arena, name)});
    return true;
}

static Scan read_header(Scanner *scanner, Text text, bool last, Error *error) {
    FileInference *inference = (FileInference *)scanner;
    Arena *arena = &inference->arena;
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
                 ? add_column(inference, name.size ? name : text_of(header_unnamed(arena, i)), error)
                 : FAIL(error, EINVAL, "the file must start with a header that names its columns, and '%s' is a value",
                        EXCERPT(name)));
        if (!ok) {
            error->at.line = scanner->layout.lines;
            return SCAN_FAILED;
        }
    }
    return SCAN_RECORD;
}

static bool observe(Scanner *scanner, Error *error) {
    FileInference *inference = (FileInference *)scanner;
    Record *record = &scanner->record;
    bool json = scanner->dialect.format == FORMAT_JSONL;
    TRY(json || scanner_check_field_count(scanner, error));
    for (int i = 0; i < record->cells.count; i++) {
        const Cell *cell = &record->cells.items[i];
        if (json ? !cell->key.data : i >= inference->columns.count) continue;
        bool in_place = !json || (i < inference->columns.count && text_is(cell->key, inference->columns.items[i].name));
        int index = in_place ? i : header_find_column(&record->arena, inference->columns, cell->key);
        if (index < 0) {
            index = inference->columns.count;
            TRY(add_column(inference, cell->key, error));
        }
        Column *column = &inference->columns.items[index];
        column->type = type_holding(column->type, type_of_cell(inference, cell), json);
    }
    return true;
}

// With `last`, the file ends where it does now.
static bool scan_file(Scanner *scanner, const Spool *file, size_t offset, bool last, Waiter *waiter, Error *error) {
    SCOPED_BUFFER(bytes);
    do {
        bytes.size = 0;
        TRY(spool_read(file, offset, PIECE, &bytes, error) && waiter_check(waiter, error));
        offset += bytes.size;
        TRY(scanner_add(scanner, text_in(&bytes), last && offset == spool_size(file), error));
    } while (offset < spool_size(file));
    return true;
}

static void start(FileInference *inference, Format format) {
    static const ScannerOwner owner = {read_header, observe};
    *inference = (FileInference){0};
    scanner_start(&inference->scanner, &owner, format, 0);
}

static void stop(FileInference *inference) {
    scanner_free(&inference->scanner);
    arena_free(&inference->arena);
}

static void restart(FileInference *inference) {
    Format format = inference->scanner.dialect.format;
    stop(inference);
    start(inference, format);
}

FileInference *file_inference_new(Format format) {
    FileInference *inference = memory_alloc(sizeof *inference);
    start(inference, format);
    return inference;
}

void file_inference_free(FileInference *inference) {
    if (!inference) return;
    stop(inference);
    free(inference);
}

static bool catch_up(FileInference *inference, const Spool *file, bool last, Waiter *waiter, Error *error) {
    if (!inference->scanned) restart(inference);
    size_t from = inference->scanned;
    inference->scanned = spool_size(file);
    return scan_file(&inference->scanner, file, from, last, waiter, error);
}

bool file_inference_read(FileInference *inference, const Spool *file, Waiter *waiter, Error *error) {
    return catch_up(inference, file, false, waiter, error);
}

static bool infer_columns(FileInference *inference, Job *job, const Spool *file) {
    Error *error = job->error;
    TRY(catch_up(inference, file, true, job->waiter, error));
    FOR_EACH (column, inference->columns)
        column->type = column->type.kind == TYPE_NUMBER ? type_number(DECIMAL_DIGITS, column->type.scale)
                       : column->type.kind              ? column->type
                                                        : type_of(TYPE_VARCHAR);
    return inference->columns.count || FAIL(error, EINVAL, "the file has no columns");
}

static bool create_and_load(FileInference *inference, Job *job, const CreateStatement *create, const Spool *file) {
    Creation creation;
    TRY(job_write(job) && object_create(job, create, name_last(create->name), &creation));
    table_create(&job->catalog, creation.object, inference->columns);
    Loader *loader = loader_new(job, creation.object, LOAD_APPEND, inference->scanner.dialect.format);
    TRY(loader);
    loader->reader.decimal = '.'; // inference took only plain numerals for numbers
    loader_lay_out_as(loader, &inference->scanner);
    bool ok = scan_file(&loader->scanner, file, 0, true, job->waiter, job->error) && loader_commit(loader, job);
    loader_free(loader);
    return ok;
}

bool load_new_table(FileInference *inference, Job *job, const CreateStatement *create, const Spool *file) {
    bool ok = infer_columns(inference, job, file) && create_and_load(inference, job, create, file);
    inference->scanned = 0; // its scanner has seen an end, so a file that goes on after an fsync() is read again
    return ok;
}
