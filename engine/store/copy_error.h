// The records that each COPY has rejected, for VALIDATE.
// Failures stick to the connection.
#pragma once

#include "store/run_history.h"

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
