// A hash table with byte strings as keys.
#include "base/map.h"

#include <xxhash.h>

struct MapEntry {
    struct MapEntry *next;
    void *value;
    uint32_t hash, size;
    char key[];
};

static uint32_t hash_of(Text key) {
    return (uint32_t)XXH3_64bits(key.data, key.size);
}

static struct MapEntry **find(const Map *map, Text key, uint32_t hash) {
    struct MapEntry **link = &map->buckets[hash & (map->bucket_count - 1)];
    while (*link && ((*link)->hash != hash || !text_equal((Text){(*link)->key, (*link)->size}, key)))
        link = &(*link)->next;
    return link;
}

static void grow(Map *map) {
    size_t count = MAX(map->bucket_count * 2, 8);
    struct MapEntry **buckets = memory_alloc(count * sizeof(struct MapEntry *));
    for (size_t i = 0; i < map->bucket_count; i++)
        for (struct MapEntry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
}

void *map_get(const Map *map, Text key) {
    struct MapEntry *entry = map->count ? *find(map, key, hash_of(key)) : NULL;
    return entry ? entry->value : NULL;
}

void **map_slot(Map *map, Text key) {
    if (map->count >= map->bucket_count) grow(map);
    uint32_t hash = hash_of(key);
    struct MapEntry **link = find(map, key, hash);
    if (!*link) {
        size_t size = sizeof **link + key.size;
        *link = map->arena ? arena_alloc(map->arena, size) : memory_alloc(size);
        (*link)->hash = hash;
        (*link)->size = (uint32_t)key.size;
        if (key.size) memcpy((*link)->key, key.data, key.size);
        map->count++;
    }
    return &(*link)->value;
}

bool map_add(Map *map, Text key) {
    size_t before = map->count;
    void **slot = map_slot(map, key);
    *slot = slot;
    return map->count > before;
}

void *map_remove(Map *map, Text key) {
    if (!map->count) return NULL;
    struct MapEntry **link = find(map, key, hash_of(key)), *entry = *link;
    if (!entry) return NULL;
    void *value = entry->value;
    *link = entry->next;
    if (!map->arena) free(entry);
    map->count--;
    return value;
}

void map_each(const Map *map, void (*visit)(void *value, void *context), void *context) {
    for (size_t i = 0; i < map->bucket_count; i++)
        for (struct MapEntry *entry = map->buckets[i]; entry; entry = entry->next) visit(entry->value, context);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

TextList map_keys(const Map *map, Arena *arena) {
    TextList keys = {0};
    for (size_t i = 0; i < map->bucket_count; i++)
        for (struct MapEntry *entry = map->buckets[i]; entry; entry = entry->next)
            PUSH(arena, keys, arena_bytes(arena, entry->key, entry->size));
    if (keys.count) qsort(keys.items, (size_t)keys.count, sizeof(const char *), compare_keys);
    return keys;
}

void map_free_with(Map *map, void (*free_value)(void *)) {
    for (size_t i = 0; i < map->bucket_count; i++)
        for (struct MapEntry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            if (free_value) free_value(entry->value);
            if (!map->arena) free(entry);
        }
    free(map->buckets);
    *map = (Map){.arena = map->arena};
}

void map_free(Map *map) {
    map_free_with(map, NULL);
}
