// A result in pieces that a client can fetch one at a time.
#pragma once

#include "base/value/rows.h"

typedef struct {
    size_t offset, size; // in the rows' spool
    int64_t count;
} ResultChunk;

typedef struct {
    Rows *rows;
    LIST(ResultChunk) list; // there is always a first, which is small and comes with the reply
    bool *wide;             // by column: it has a number that 64 bits do not hold
} Chunks;

bool chunks_plan(Arena *arena, Rows *rows, Chunks *out, Error *error);

#define SCOPED_CHUNK_CURSOR(name, chunks, index)                                                                       \
    CLEANUP(row_cursor_close) RowCursor name = {.rows = (chunks)->rows, .offset = (chunks)->list.items[index].offset}
