// Reads and writes the tables `loads` and `copy_errors`.
#include "store/load_record.h"

#include "store/db.h"

#define SELECT_LOADS                                                                                                   \
    "SELECT target, pipe, path, location, status, time, size, parsed, loaded, errors, error_limit, message,"           \
    " column, line FROM loads "
#define SELECT_ERRORS                                                                                                  \
    "SELECT error, file, category, column, record, offset, line, code, number FROM copy_errors"                        \
    " WHERE target = ? AND error NOT NULL "

static const struct {
    const char *name, *phrase;
} STATUSES[] = {
    [FILE_LOADED] = {"LOADED", "Loaded"},
    [FILE_PARTIALLY_LOADED] = {"PARTIALLY_LOADED", "Partially loaded"},
    [FILE_LOAD_FAILED] = {"LOAD_FAILED", "Load failed"},
};

const char *load_status_name(LoadStatus status) {
    return STATUSES[status].name;
}

const char *load_status_phrase(LoadStatus status) {
    return STATUSES[status].phrase;
}

static LoadStatus parse_status(const char *phrase) {
    for (LoadStatus status = FILE_LOADED; status < FILE_LOAD_FAILED; status++)
        if (same(STATUSES[status].phrase, phrase)) return status;
    return FILE_LOAD_FAILED;
}

void load_record_add(const Catalog *catalog, const FileLoadRecord *load) {
    assert(load->status != FILE_NOT_TRIED);
    DB_RUN(catalog->db, "INSERT INTO loads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?)",
           INT(load->table), INT(load->pipe), STR(load->path), STR(load->location), INT(load->time), INT(load->loaded),
           INT(load->parsed), INT(load->size), STR(load->message), INT(load->line), STR(load->column),
           INT(load->errors), INT(load->error_limit), STR(load_status_phrase(load->status)));
}

RecordCursor load_records_all(const Catalog *catalog) {
    return OPEN_RECORDS(catalog, SELECT_LOADS "ORDER BY id");
}

RecordCursor load_records_of_table(const Catalog *catalog, int64_t table, int64_t pipe, int64_t start, int64_t end) {
    return OPEN_RECORDS(catalog,
                        SELECT_LOADS "WHERE target = ? AND ? IN (0, pipe) AND time BETWEEN ? AND ? ORDER BY id",
                        INT(table), INT(pipe), INT(start), INT(end));
}

RecordCursor load_records_of_copy(const Catalog *catalog, int64_t since) {
    return OPEN_RECORDS(catalog, SELECT_LOADS "WHERE pipe = 0 AND time >= ? ORDER BY id", INT(since));
}

RecordCursor load_records_of_pipe(const Catalog *catalog, int64_t pipe, const char *path) {
    return OPEN_RECORDS(catalog, SELECT_LOADS "WHERE pipe = ? AND ifnull(path = ?, 1) ORDER BY id DESC", INT(pipe),
                        STR(path));
}

RecordCursor load_records_with_rows(const Catalog *catalog, int64_t pipe) {
    return OPEN_RECORDS(catalog, SELECT_LOADS "WHERE pipe = ? AND loaded ORDER BY id DESC", INT(pipe));
}

bool load_record_next(RecordCursor *cursor, FileLoadRecord *load) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *load = (FileLoadRecord){.table = db_int(query, 0),
                             .pipe = db_int(query, 1),
                             .path = db_string(query, 2),
                             .location = db_string(query, 3),
                             .status = parse_status(db_string(query, 4)),
                             .time = db_int(query, 5),
                             .size = db_int(query, 6),
                             .parsed = db_int(query, 7),
                             .loaded = db_int(query, 8),
                             .errors = db_int(query, 9),
                             .error_limit = db_int(query, 10),
                             .message = db_string(query, 11),
                             .column = db_string(query, 12),
                             .line = db_int(query, 13)};
    return true;
}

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
