// Reads and writes the table `copy_errors`.
#include "store/copy_error.h"

#include "store/db.h"

#define SELECT_ERRORS                                                                                                  \
    "SELECT error, file, category, column, record, offset, line, code, number FROM copy_errors"                        \
    " WHERE target = ? AND error NOT NULL "

// A run is a row with no error.
void copy_run_add(const Catalog *catalog, CopyRun run) {
    DB_RUN(catalog->db, "INSERT INTO copy_errors(target, statement, time) VALUES (?, ?, ?)", INT(run.target),
           INT(run.statement), INT(run.time));
}

void copy_error_add(const Catalog *catalog, CopyRun run, const CopyError *error) {
    assert(error->message);
    DB_RUN(catalog->db,
           "INSERT INTO copy_errors VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, ?, nullif(?, 0), ?, nullif(?, 0), ?)",
           INT(run.target), INT(run.statement), INT(run.time), STR(error->message), STR(error->file), INT(error->line),
           INT(error->offset), STR(error->category), INT(error->code), STR(error->column), INT(error->row_number),
           STR(error->record));
}

bool copy_run_exists(const Catalog *catalog, int64_t target, int64_t statement) {
    return DB_RUN(catalog->db, "SELECT 1 FROM copy_errors WHERE target = ? AND statement = ? LIMIT 1", INT(target),
                  INT(statement));
}

RecordCursor copy_errors_of_run(const Catalog *catalog, int64_t target, int64_t statement) {
    return OPEN_RECORDS(catalog, SELECT_ERRORS "AND statement = ? ORDER BY rowid", INT(target), INT(statement));
}

RecordCursor copy_errors_between(const Catalog *catalog, int64_t target, int64_t start, int64_t end) {
    return OPEN_RECORDS(catalog, SELECT_ERRORS "AND time BETWEEN ? AND ? ORDER BY rowid", INT(target), INT(start),
                        INT(end));
}

bool copy_error_next(RecordCursor *cursor, CopyError *error) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *error = (CopyError){.message = db_string(query, 0),
                         .file = db_string(query, 1),
                         .category = db_string(query, 2),
                         .column = db_string(query, 3),
                         .record = db_string(query, 4),
                         .offset = db_int(query, 5),
                         .line = db_int(query, 6),
                         .code = db_int(query, 7),
                         .row_number = db_int(query, 8)};
    return true;
}
