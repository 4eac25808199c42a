// A hash table from bytes to a record of a fixed size, for joins, groups and sets. Unlike a Map, it keeps the order in
// which keys came, never removes one, and knows how much memory it has. One thread at a time.
#pragma once

#include "base/memory.h"
#include "base/text.h"

#include <stdalign.h>

typedef struct HashEntry {
    struct HashEntry *next; // the one that came after it
    size_t key_size;
    alignas(max_align_t) char record[]; // and then the key
} HashEntry;

// It is empty when all but `record_size` is zero.
typedef struct {
    size_t record_size, count, capacity;
    struct HashSlot *slots;
    HashEntry *first, *last;
    Arena arena;
} HashTable;

HashEntry *hash_find(const HashTable *table, Text key);
HashEntry *hash_enter(HashTable *table, Text key, bool *added); // a new record is zeroed
size_t hash_memory(const HashTable *table);
void hash_clear(HashTable *table);

static inline Text hash_key(const HashTable *table, const HashEntry *entry) {
    return (Text){entry->record + table->record_size, entry->key_size};
}
static inline bool hash_add(HashTable *table, Text key) { // whether it is new
    bool added;
    return hash_enter(table, key, &added), added;
}
