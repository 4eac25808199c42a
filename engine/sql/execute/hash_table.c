// Open addressing with linear probing. A slot has its key's hash, so most misses touch no entry.
#include "sql/execute/hash_table.h"

#include <stdlib.h>
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

typedef struct HashSlot {
    uint64_t hash;
    HashEntry *entry;
} HashSlot;

// The key's slot, or the empty one where it belongs. At least a third of the slots are empty.
static HashSlot *slot_for(const HashTable *table, Text key, uint64_t hash) {
    for (size_t at = hash;; at++) {
        HashSlot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->entry || (slot->hash == hash && text_equal(hash_key(table, slot->entry), key))) return slot;
    }
}

static void grow(HashTable *table) {
    size_t capacity = MAX(2 * table->capacity, FIRST_CAPACITY);
    HashSlot *slots = memory_alloc(capacity * sizeof *slots);
    for (size_t i = 0; i < table->capacity; i++) {
        if (!table->slots[i].entry) continue;
        size_t at = table->slots[i].hash;
        while (slots[at & (capacity - 1)].entry) at++;
        slots[at & (capacity - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
}

HashEntry *hash_find(const HashTable *table, Text key) {
    return table->count ? slot_for(table, key, XXH3_64bits(key.data, key.size))->entry : NULL;
}

HashEntry *hash_enter(HashTable *table, Text key, bool *added) {
    if (3 * table->count >= 2 * table->capacity) grow(table);
    uint64_t hash = XXH3_64bits(key.data, key.size);
    HashSlot *slot = slot_for(table, key, hash);
    *added = !slot->entry;
    if (slot->entry) return slot->entry;
    HashEntry *entry = arena_alloc(&table->arena, sizeof *entry + table->record_size + key.size);
    entry->key_size = key.size;
    memcpy(entry->record + table->record_size, key.data, key.size);
    *(table->last ? &table->last->next : &table->first) = entry;
    *slot = (HashSlot){hash, entry};
    table->count++;
    return table->last = entry;
}

size_t hash_memory(const HashTable *table) {
    return arena_size(&table->arena) + table->capacity * sizeof(HashSlot);
}

void hash_clear(HashTable *table) {
    free(table->slots);
    arena_free(&table->arena);
    *table = (HashTable){table->record_size};
}
