// A chunk is a header and then its packed vectors.
#include "base/value/chunk_spool.h"

#include "base/value/packed.h"

typedef struct {
    uint64_t size, count;
} Header;

ChunkSpool chunk_spool_new(const char *scratch_directory, int width) {
    ChunkSpool spool = {.width = width};
    spool_init(&spool.spool, scratch_directory);
    return spool;
}

bool chunk_spool_add(ChunkSpool *spool, Chunk chunk, Error *error) {
    assert(chunk.width == spool->width);
    if (!chunk.count) return true;
    Buffer *out = &spool->spool.tail;
    size_t start = out->size;
    Header header = {0, (uint64_t)chunk.count};
    buffer_add(out, &header, sizeof header);
    for (int i = 0; i < chunk.width; i++) vector_pack(out, &chunk.vectors[i], chunk.count, false);
    header.size = out->size - start - sizeof header;
    memcpy(out->data + start, &header, sizeof header);
    spool->count += chunk.count;
    return spool_settle(&spool->spool, error);
}

void chunk_spool_free(ChunkSpool *spool) {
    if (spool->spool.directory) spool_free(&spool->spool);
    spool->count = 0;
}

static bool read_bytes(ChunkCursor *cursor, size_t size, Error *error) {
    cursor->bytes.size = 0;
    cursor->offset += size;
    return spool_read(&cursor->spool->spool, cursor->offset - size, size, &cursor->bytes, error);
}

Step chunk_cursor_next(ChunkCursor *cursor, Chunk *out, Error *error) {
    if (cursor->offset == spool_size(&cursor->spool->spool)) return STEP_END;
    Header header;
    TRY(read_bytes(cursor, sizeof header, error));
    memcpy(&header, text_in(&cursor->bytes).data, sizeof header);
    TRY(read_bytes(cursor, header.size, error));
    arena_reset(&cursor->arena);
    *out = chunk_new(&cursor->arena, cursor->spool->width, (int)header.count);
    Text bytes = text_in(&cursor->bytes);
    for (int i = 0; i < out->width; i++) {
        Packed packed;
        TRY(packed_open(&cursor->arena, &bytes, &packed) || FAIL(error, EIO, "a scratch file is damaged"));
        out->vectors[i] = packed_take(&cursor->arena, &packed, 0, first_rows(out->count));
    }
    return STEP_ROW;
}

void chunk_cursor_close(ChunkCursor *cursor) {
    buffer_free(&cursor->bytes);
    arena_free(&cursor->arena);
    cursor->offset = 0;
}
