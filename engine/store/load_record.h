// The history of the files that COPY and pipes have tried, and of the records that they rejected.
// Failures stick to the connection.
#pragma once

#include "store/run_history.h"

typedef enum { FILE_NOT_TRIED, FILE_LOADED, FILE_PARTIALLY_LOADED, FILE_LOAD_FAILED } LoadStatus;
const char *load_status_name(LoadStatus status);   // as PARTIALLY_LOADED
const char *load_status_phrase(LoadStatus status); // as "Partially loaded", which is what the store keeps

typedef struct {
    int64_t table, pipe; // the second is 0 for COPY
    const char *path, *location;
    LoadStatus status;
    int64_t time, size;
    int64_t parsed, loaded, errors, error_limit;
    const char *message, *column; // of the first error
    int64_t line;
} FileLoadRecord;

void load_record_add(const Catalog *catalog, const FileLoadRecord *load);

// The oldest comes first. A `pipe` of 0 stands for any, and for COPY.
RecordCursor load_records_all(const Catalog *catalog);
RecordCursor load_records_of_table(const Catalog *catalog, int64_t table, int64_t pipe, int64_t start, int64_t end);
RecordCursor load_records_of_copy(const Catalog *catalog, int64_t since);

// The newest comes first.
RecordCursor load_records_of_pipe(const Catalog *catalog, int64_t pipe, const char *path); // NULL for any path
RecordCursor load_records_with_rows(const Catalog *catalog, int64_t pipe);

bool load_record_next(RecordCursor *cursor, FileLoadRecord *load);

// One run of COPY.
typedef struct {
    int64_t target; // the table, or else the pipe
    int64_t statement, time;
} CopyRun;

typedef struct {
    const char *message, *file, *category, *column, *record;
    int64_t offset;
    int64_t line, code, row_number; // 0 where there is none
} CopyError;

void copy_run_add(const Catalog *catalog, CopyRun run); // before its errors
void copy_error_add(const Catalog *catalog, CopyRun run, const CopyError *error);
bool copy_run_exists(const Catalog *catalog, int64_t target, int64_t statement);

RecordCursor copy_errors_of_run(const Catalog *catalog, int64_t target, int64_t statement);
RecordCursor copy_errors_between(const Catalog *catalog, int64_t target, int64_t start, int64_t end);
bool copy_error_next(RecordCursor *cursor, CopyError *error);
