// Allocation that cannot fail, and arenas.
#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum { FIRST_BLOCK = 2048, LARGEST_BLOCK = 1 << 20, ALIGNMENT = 16 };

struct ArenaBlock {
    struct ArenaBlock *previous;
    size_t size, total; // its own bytes, and those of all blocks up to it
    alignas(ALIGNMENT) char bytes[];
};

static void *checked(void *memory) {
    if (memory) return memory;
    fputs("firnfs: out of memory\n", stderr);
    abort();
}

void *memory_alloc(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

// Huge pages spare it most of its page faults and misses of the TLB. The advice may be ignored.
void *memory_alloc_dense(size_t size) {
    const size_t huge = 2 << 20;
    char *memory = memory_alloc(size);
    size_t skipped = -(uintptr_t)memory % huge;
    if (size >= skipped + huge) madvise(memory + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
    return memory;
}

void *memory_resize(void *memory, size_t size) {
    return checked(realloc(memory, size ? size : 1));
}

char *memory_text(const char *text) {
    return checked(strdup(text));
}

size_t arena_size(const Arena *arena) {
    return arena->block ? arena->block->total : 0;
}

void *arena_take(Arena *arena, size_t size) {
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->block || arena->block->size - arena->used < size) {
        size_t wanted = arena->block ? MIN(arena->block->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
        wanted = MAX(wanted, size);
        struct ArenaBlock *block = checked(malloc(sizeof *block + wanted));
        *block = (struct ArenaBlock){arena->block, wanted, arena_size(arena) + wanted};
        *arena = (Arena){block, 0};
    }
    void *memory = arena->block->bytes + arena->used;
    arena->used += size;
    return memory;
}

void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}

char *arena_bytes(Arena *arena, const void *bytes, size_t size) {
    char *copy = arena_take(arena, size + 1);
    if (size) memcpy(copy, bytes, size);
    copy[size] = 0;
    return copy;
}

char *arena_text(Arena *arena, const char *text) {
    return text ? arena_bytes(arena, text, strlen(text)) : NULL;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_take(arena, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

static void free_blocks(struct ArenaBlock *block) {
    while (block) {
        struct ArenaBlock *previous = block->previous;
        free(block);
        block = previous;
    }
}

void arena_reset(Arena *arena) {
    if (!arena->block) return;
    free_blocks(arena->block->previous);
    arena->block->previous = NULL;
    arena->block->total = arena->block->size;
    arena->used = 0;
}

void arena_free(Arena *arena) {
    free_blocks(arena->block);
    *arena = (Arena){0};
}

void *arena_grow(Arena *arena, const void *items, size_t item_size, int count, int *capacity) {
    *capacity = MAX(count * 2, 2);
    void *grown = arena_take(arena, item_size * (size_t)*capacity);
    if (items) memcpy(grown, items, item_size * (size_t)count);
    return grown;
}

bool ids_contain(IdList ids, int64_t id) {
    FOR_EACH (item, ids)
        if (*item == id) return true;
    return false;
}

void ids_add(Arena *arena, IdList *ids, int64_t id) {
    if (!ids_contain(*ids, id)) PUSH(arena, *ids, id);
}

static int compare_ids(const void *a, const void *b) {
    return ORDER_OF(*(const int64_t *)a, *(const int64_t *)b);
}

void ids_sort(IdList ids) {
    if (ids.count) qsort(ids.items, (size_t)ids.count, sizeof *ids.items, compare_ids);
}
