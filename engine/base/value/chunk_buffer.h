// A chunk that grows, and owns its vectors and their text. One thread adds; once it has stopped, any number may read.
#pragma once

#include "base/value/vector.h"

typedef struct {
    Chunk chunk; // its vectors move when it grows; its text does not
    Fields fields;
    int capacity;
    Arena text;
    size_t text_size;
} ChunkBuffer;

ChunkBuffer chunk_buffer_new(Arena *arena, Fields fields); // it borrows the fields
void chunk_buffer_add(ChunkBuffer *buffer, const Value *row);
void chunk_buffer_append(ChunkBuffer *buffer, const Vector *vectors, Selection selection);
size_t chunk_buffer_memory(const ChunkBuffer *buffer);
void chunk_buffer_clear(ChunkBuffer *buffer); // keeps the room for its items
void chunk_buffer_free(ChunkBuffer *buffer);  // it can be filled again
