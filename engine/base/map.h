// A hash table from byte strings to pointers. It copies keys; values stay the caller's.
// A zeroed Map is empty.
#pragma once

#include "base/text.h"

typedef struct Map {
    struct MapEntry **buckets;
    size_t bucket_count, count;
    Arena *arena; // if set, the entries are kept there, which is quicker for a short life
} Map;

#define SCOPED_MAP(name) CLEANUP(map_free) Map name = {0}

// A key made of the bytes of a variable.
#define KEY_OF(variable) ((Text){(const char *)&(variable), sizeof(variable)})

void *map_get(const Map *map, Text key);
void **map_slot(Map *map, Text key); // adds the key with a NULL value if it is new
bool map_add(Map *map, Text key);    // for sets: true if the key is new
void *map_remove(Map *map, Text key);
void map_each(const Map *map, void (*visit)(void *value, void *context), void *context);
TextList map_keys(const Map *map, Arena *arena); // sorted, for keys that are text
void map_free(Map *map);
void map_free_with(Map *map, void (*free_value)(void *));
