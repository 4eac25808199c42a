// A page that must go is picked at random, so a scan of more than fits still finds a part of its pages.
#include "store/page_cache.h"

#include "base/bits.h"
#include "base/map.h"
#include "base/mutex.h"

#include <stdlib.h>

enum { SHARDS = 16, BUDGET_SHARE = 4 };

typedef struct {
    int64_t id;
    size_t size;
    char bytes[];
} Page;

typedef struct {
    Mutex mutex; // guards what follows
    Map by_id;
    Buffer pages; // pointers
    uint64_t picks;
} Shard;

struct PageCache {
    const Budget *budget;
    Shard shards[SHARDS];
};

PageCache *page_cache_new(const Budget *budget) {
    PageCache *cache = memory_alloc(sizeof *cache);
    cache->budget = budget;
    for (int i = 0; i < SHARDS; i++) mutex_init(&cache->shards[i].mutex, LOCK_PAGE_CACHE);
    return cache;
}

void page_cache_free(PageCache *cache) {
    for (int i = 0; i < SHARDS; i++) {
        map_free_with(&cache->shards[i].by_id, free);
        buffer_free(&cache->shards[i].pages);
    }
    free(cache);
}

static Shard *shard_of(PageCache *cache, int64_t id) {
    return &cache->shards[bits_mix((uint64_t)id) % SHARDS];
}

static void trim(const PageCache *cache, Shard *shard) {
    size_t most = MIN(budget_spare(cache->budget), cache->budget->limit / BUDGET_SHARE) / SHARDS / PAGE_BYTES;
    Page **pages = (Page **)(void *)shard->pages.data;
    for (size_t count = shard->pages.size / sizeof(Page *); count > most; count--) {
        size_t picked = bits_mix(++shard->picks) % count;
        Page *page = pages[picked];
        map_remove(&shard->by_id, KEY_OF(page->id));
        free(page);
        pages[picked] = pages[count - 1];
        shard->pages.size -= sizeof(Page *);
    }
}

bool page_cache_read(PageCache *cache, int64_t id, size_t start, size_t size, char *out) {
    Shard *shard = shard_of(cache, id);
    LOCKED(&shard->mutex);
    trim(cache, shard);
    const Page *page = map_get(&shard->by_id, KEY_OF(id));
    if (!page || start + size > page->size) return false;
    memcpy(out, page->bytes + start, size);
    return true;
}

void page_cache_add(PageCache *cache, int64_t id, Text bytes) {
    Shard *shard = shard_of(cache, id);
    LOCKED(&shard->mutex);
    void **slot = map_slot(&shard->by_id, KEY_OF(id));
    if (*slot) return;
    Page *page = *slot = memory_alloc(sizeof *page + bytes.size);
    *page = (Page){id, bytes.size};
    memcpy(page->bytes, bytes.data, bytes.size);
    buffer_add(&shard->pages, (const void *)&page, sizeof(Page *));
    trim(cache, shard);
}
