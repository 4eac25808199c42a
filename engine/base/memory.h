// Allocation, arenas and growable lists.
//
// Running out of memory aborts: every input has a stated limit, and the store is safe across a crash.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Whether a value of an enum is among some others. Tests use this, and not <, so that no order of an enum matters.
#define ONE_OF(value, ...)                                                                                             \
    one_of((int)(value), (const int[]){__VA_ARGS__}, (int)(sizeof((const int[]){__VA_ARGS__}) / sizeof(int)))
static inline bool one_of(int value, const int *choices, int count) {
    bool found = false;
    for (int i = 0; i < count; i++) found |= choices[i] == value;
    return found;
}

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

// Zeroed heap memory, released with free().
void *memory_alloc(size_t size) __attribute__((returns_nonnull));
void *memory_alloc_dense(size_t size); // likewise, for what will be touched all over, as a hash table is
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));
char *memory_text(const char *text) __attribute__((returns_nonnull));

// Memory that is released all at once. A zeroed Arena is empty.
typedef struct {
    struct ArenaBlock *block;
    size_t used;
} Arena;

#define SCOPED_ARENA(name) CLEANUP(arena_free) Arena name = {0}
#define NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define NEW_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (size_t)(count)))
#define RAW_ARRAY(arena, type, count) ((type *)arena_take(arena, sizeof(type) * (size_t)(count)))

void *arena_take(Arena *arena, size_t size) __attribute__((returns_nonnull));                     // not zeroed
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));                    // zeroed
char *arena_bytes(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull)); // adds a NUL
char *arena_text(Arena *arena, const char *text);                                                 // NULL stays NULL
char *arena_printf(Arena *arena, const char *format, ...) PRINTF(2, 3) __attribute__((returns_nonnull));
size_t arena_size(const Arena *arena); // the bytes that it holds
void arena_reset(Arena *arena);        // keeps one block for the next round
void arena_free(Arena *arena);

// A list in an arena. A zeroed list is empty.
#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        int count, capacity;                                                                                           \
    }

#define PUSH(arena, list, ...)                                                                                         \
    do {                                                                                                               \
        __typeof__(*(list).items) pushed_ = (__VA_ARGS__);                                                             \
        if ((list).count >= (list).capacity)                                                                           \
            (list).items =                                                                                             \
                arena_grow(arena, (list).items, sizeof(__typeof__(pushed_)), (list).count, &(list).capacity);          \
        (list).items[(list).count++] = pushed_;                                                                        \
    } while (0)

#define FOR_EACH(item, list)                                                                                           \
    for (__auto_type item = (list).items; (item) && (item) < (list).items + (list).count; (item)++)

void *arena_grow(Arena *arena, const void *items, size_t item_size, int count, int *capacity)
    __attribute__((returns_nonnull));

typedef LIST(const char *) TextList;
typedef LIST(int64_t) IdList;

bool ids_contain(IdList ids, int64_t id);
void ids_add(Arena *arena, IdList *ids, int64_t id); // unless it is there
void ids_sort(IdList ids);
