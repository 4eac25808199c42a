// Reads and writes the table `copy_errors`.
#include "store/copy_error.h"

#include "store/parts.h"
#include "store/records.h"

// A run is a record with no error.
void copy_run_add(const Catalog *catalog, CopyRun run) {
    copy_error_add(catalog, run, &(CopyError){0});
}

void copy_error_add(const Catalog *catalog, CopyRun run, const CopyError *error) {
    RECORD_PUT(catalog->db, COPY_ERRORS, INT(store_next_id(catalog->write->store, COPY_ERRORS)), INT(run.target),
               INT(run.statement), INT(run.time), STR(error->message), STR(error->file), INT(error->line),
               INT(error->offset), STR(error->category), INT(error->code), STR(error->column), INT(error->row_number),
               STR(error->record));
}

bool copy_run_exists(const Catalog *catalog, int64_t target, int64_t statement) {
    return RECORDS_EXIST(catalog->db, COPY_ERRORS, "target = ? AND statement = ?", INT(target), INT(statement));
}

RecordCursor copy_errors_of_run(const Catalog *catalog, int64_t target, int64_t statement) {
    return RECORDS_WHERE(catalog->db, COPY_ERRORS, BY_KEY, "target = ? AND error NOT NULL AND statement = ?",
                         INT(target), INT(statement));
}

RecordCursor copy_errors_between(const Catalog *catalog, int64_t target, int64_t start, int64_t end) {
    return RECORDS_WHERE(catalog->db, COPY_ERRORS, BY_KEY, "target = ? AND error NOT NULL AND time BETWEEN ? AND ?",
                         INT(target), INT(start), INT(end));
}

bool copy_error_next(RecordCursor *cursor, CopyError *error) {
    const DbQuery *record = records_next(cursor);
    if (!record) return false;
    *error = (CopyError){.message = db_string(record, 4),
                         .file = db_string(record, 5),
                         .line = db_int(record, 6),
                         .offset = db_int(record, 7),
                         .category = db_string(record, 8),
                         .code = db_int(record, 9),
                         .column = db_string(record, 10),
                         .row_number = db_int(record, 11),
                         .record = db_string(record, 12)};
    return true;
}
