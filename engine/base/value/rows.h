// Rows set aside in order: a statement's result, a load that waits for its commit, the changes that DML will make.
// One thread adds; once it has stopped, any number may read and share.
#pragma once

#include "base/spool.h"
#include "base/value/value.h"

typedef struct {
    atomic_int holders;
    Arena arena;
    Fields fields;
    int64_t count;
    const Zone *zone;    // in which to show TIMESTAMP_LTZ
    const char **models; // NULL, or for each field the format model in which to show it, if any
    Spool spool;
} Rows;

Rows *rows_new(const char *scratch_directory, Fields fields) __attribute__((returns_nonnull)); // copies the fields
Rows *rows_hold(Rows *rows);
void rows_release(Rows *rows); // NULL is allowed
bool rows_add(Rows *rows, const Value *values, Error *error);
bool rows_append(Rows *rows, const Rows *more, Error *error); // of the same types
void rows_clear(Rows *rows);

// A place to go back to, dropping the rows that were added since.
typedef struct {
    size_t size;
    int64_t count;
} RowsMark;
RowsMark rows_mark(const Rows *rows);
bool rows_truncate(Rows *rows, RowsMark mark, Error *error);

static inline void rows_release_at(Rows **rows) {
    rows_release(*rows);
}
#define SCOPED_ROWS(name, ...) CLEANUP(rows_release_at) Rows *name = (__VA_ARGS__)

typedef struct {
    const Rows *rows;
    size_t offset, used; // where `window` starts in the spool, and how much of it has been read
    Buffer window;
} RowCursor;

#define SCOPED_CURSOR(name, source) CLEANUP(row_cursor_close) RowCursor name = {.rows = (source)}

// Whether a step gave a row, reached the end, or failed.
typedef enum { STEP_FAILED, STEP_ROW, STEP_END } Step;

// Fills `values`, whose text lasts until the next step.
Step row_cursor_next(RowCursor *cursor, Value *values, Error *error);

// Steps over the next row and gives its encoded bytes, which row_decode() reads.
Step row_cursor_next_bytes(RowCursor *cursor, Text *bytes, Error *error);
void row_cursor_close(RowCursor *cursor);

void row_encode(Buffer *out, Fields fields, const Value *values); // the same bytes exactly for identical values
void row_decode(Text bytes, Fields fields, Value *values);
