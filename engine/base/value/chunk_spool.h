// Chunks that are set aside in order, in memory while few and then in a scratch file.
#pragma once

#include "base/value/rows.h"
#include "base/value/vector.h"

typedef struct ChunkSpool {
    Spool spool;
    int width;
    int64_t count; // of rows
} ChunkSpool;

ChunkSpool chunk_spool_new(const char *scratch_directory, int width);
bool chunk_spool_add(ChunkSpool *spool, Chunk chunk, Error *error);
void chunk_spool_free(ChunkSpool *spool); // a zeroed one is allowed

// It is at the start when all but `spool` is zero.
typedef struct {
    const ChunkSpool *spool;
    size_t offset;
    Buffer bytes;
    Arena arena;
} ChunkCursor;

Step chunk_cursor_next(ChunkCursor *cursor, Chunk *out, Error *error); // the chunk lasts until the next step
void chunk_cursor_close(ChunkCursor *cursor);                          // it is then at the start again
