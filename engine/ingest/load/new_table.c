// One pass over a file finds the columns and their types, and a second loads the rows.
#include "ingest/load/new_table.h"

#include "ingest/load/inference.h"
#include "ingest/load/loader.h"
#include "ingest/load/sniff.h"
#include "session/locking.h"
#include "session/object.h"
#include "store/storage.h"

enum { PIECE = 1 << 18, LONGEST_NAME = 255 };

struct NewTable {
    RowFile file; // first, so that a RowFile is its table
    Inference inference;
    size_t scanned; // bytes of the file
};

static bool check_name(Text name, Error *error) {
    return (name.size && name.size <= LONGEST_NAME) || FAIL(error, EINVAL, "'%s' cannot name a column", EXCERPT(name));
}

static bool add_header_column(Inference *inference, Text name, Error *error) {
    int index = inference->columns.count;
    if (type_of_text(name).kind != TYPE_VARCHAR)
        return FAIL(error, EINVAL, "the file must start with a header that names its columns, and '%s' is a value",
                    EXCERPT(name));
    if (!name.size) name = text_of(header_unnamed(&inference->arena, index));
    TRY(check_name(name, error) && inference_find(inference, name, error) >= 0);
    return inference->columns.count > index ||
           FAIL(error, EINVAL, "the header names the column '%s' twice", EXCERPT(name));
}

static Scan read_header(RowFile *file, Text text, bool last, Error *error) {
    Inference *inference = &((NewTable *)file)->inference;
    Record *record = &file->scanner.record;
    Scan scan = sniff_layout(&inference->arena, &file->format, text, last, record, &file->layout, error);
    if (scan != SCAN_RECORD) return scan;
    int width = record->cells.count; // spreadsheets leave empty fields after the last name
    while (width && !text_trim(record->cells.items[width - 1].text).size) width--;
    for (int i = 0; i < record->cells.count; i++) {
        PUSH(&inference->arena, file->layout.columns, i < width ? i : -1);
        if (i < width && !add_header_column(inference, text_trim(record->cells.items[i].text), error))
            return error_locate(error, (Position){file->layout.lines, 0});
    }
    header_set_layout(&file->layout, record);
    return SCAN_RECORD;
}

static bool observe(RowFile *file, Error *error) {
    Inference *inference = &((NewTable *)file)->inference;
    const Record *record = &file->scanner.record;
    int known = inference->columns.count;
    TRY(!file->layout.has_header || layout_check_count(&file->layout, &file->format, record, error));
    TRY(inference_add_record(inference, record, &file->layout, error));
    for (int i = known; i < inference->columns.count; i++)
        TRY(check_name(text_of(inference->columns.items[i].name), error));
    return true;
}

// With `last`, the file ends where it does now.
static bool scan_file(RowFile *file, const Spool *spool, size_t offset, bool last, Waiter *waiter, Error *error) {
    SCOPED_BUFFER(bytes);
    do {
        bytes.size = 0;
        TRY(spool_read(spool, offset, PIECE, &bytes, error) && waiter_check(waiter, error));
        offset += bytes.size;
        TRY(row_file_add(file, text_in(&bytes), last && offset == spool_size(spool), error));
    } while (offset < spool_size(spool));
    return true;
}

static void start_over(NewTable *table, Format format) {
    static const RowFileOwner owner = {read_header, observe};
    FileFormat usual = row_format_default(format);
    row_file_free(&table->file);
    inference_free(&table->inference);
    row_file_start(&table->file, &owner, &usual);
    table->inference = (Inference){&table->file.format};
    table->scanned = 0;
}

NewTable *new_table_start(Format format) {
    NewTable *table = memory_alloc(sizeof *table);
    start_over(table, format);
    return table;
}

void new_table_free(NewTable *table) {
    if (!table) return;
    row_file_free(&table->file);
    inference_free(&table->inference);
    free(table);
}

static bool catch_up(NewTable *table, const Spool *file, bool last, Waiter *waiter, Error *error) {
    size_t from = table->scanned;
    table->scanned = spool_size(file);
    return scan_file(&table->file, file, from, last, waiter, error);
}

bool new_table_read(NewTable *table, const Spool *file, Waiter *waiter, Error *error) {
    return catch_up(table, file, false, waiter, error);
}

typedef struct {
    Job *job;
    const CreateStatement *create;
    Columns columns;
    const Table *made;
} Making;

static bool make_table(void *context) {
    Making *making = context;
    Job *job = making->job;
    Creation creation;
    TRY(job_write_rows(job) && object_create(job, making->create, name_last(making->create->name), &creation));
    making->made = table_create(&job->catalog, creation.object, making->columns);
    return true;
}

// The file is read before any lock is taken. Only then does the table exist, and the loader learn its ids.
static bool create_and_load(NewTable *table, Job *job, const CreateStatement *create, const Spool *file) {
    Columns columns = table->inference.columns;
    if (!columns.count) return JOB_FAIL(job, NOWHERE, "the file has no columns");
    FOR_EACH (column, columns) column->type = type_to_declare(column->type);
    CLEANUP(loader_free_at) Loader *loader = loader_for_new_table(job, columns, &table->file);
    TRY(job_park(job) && scan_file(&loader->file, file, 0, true, job->waiter, job->error));
    Making making = {job, create, columns};
    TRY(job_run_claiming(job, make_table, &making));
    loader->table.id = making.made->id;
    for (int i = 0; i < columns.count; i++) loader->table.columns.items[i].id = making.made->columns.items[i].id;
    return loader_commit(loader, job);
}

bool new_table_create(NewTable *table, Job *job, const CreateStatement *create, const Spool *file) {
    bool ok = catch_up(table, file, true, job->waiter, job->error) && create_and_load(table, job, create, file);
    // Its scanner has seen an end, so a file that goes on after an fsync() is read again.
    start_over(table, table->file.format.dialect.format);
    return ok;
}
