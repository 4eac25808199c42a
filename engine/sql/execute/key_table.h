// Numbers the distinct keys of a join or a grouping, from 0, in the order in which they come. NULL is a key like any
// other. One thread adds; once it has stopped, any number may search.
#pragma once

#include "base/value/chunk_buffer.h"

enum { NO_KEY = -1 };

typedef struct {
    int width;
    // By number: each key as it first came. Then come the bytes of base/value/key.h for each part whose type has
    // spellings.
    ChunkBuffer keys;
    int *compared; // for each part, the place there by which it is compared

    // Whole numbers that lie close together are looked up by their distance from the least, and other keys by hash.
    int *direct;
    int64_t least;
    uint64_t *slots;
    size_t size; // of either
    int threads; // that may share the search for a large chunk that is being added
} KeyTable;

KeyTable key_table_new(Arena *arena, Fields fields);
void key_table_clear(KeyTable *table); // and frees its memory
size_t key_table_memory(const KeyTable *table);

// Each gives a number for every row.
int *key_table_find(const KeyTable *table, Arena *scratch, Chunk keys); // or NO_KEY
int *key_table_add(KeyTable *table, Arena *scratch, Chunk keys);
uint64_t *key_table_hash(const KeyTable *table, Arena *scratch, Chunk keys);

// The rows whose keys were new, given what key_table_add() returned and how many keys there were before it.
Selection rows_with_new_keys(Arena *scratch, const int *numbers, int count, int before);

static inline int key_count(const KeyTable *table) {
    return table->keys.chunk.count;
}
static inline Chunk key_table_keys(const KeyTable *table) {
    return (Chunk){table->keys.chunk.vectors, table->width, key_count(table)};
}
