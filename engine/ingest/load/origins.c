// Origins by row id, in pages or in a memo.
#include "ingest/load/origins.h"

#include <endian.h>
#include <xxhash.h>

enum { PAGE_ROWS = 64 };

uint64_t origin_of(Text row_id) {
    return row_id.size ? MAX(XXH3_64bits(row_id.data, row_id.size), UNNAMED_ORIGIN + 1) : UNNAMED_ORIGIN;
}

uint64_t origins_get(Origins *origins, int64_t rid) {
    int64_t number = rid / PAGE_ROWS;
    const uint64_t *page = map_get(&origins->pages, KEY_OF(number));
    if (!origins->stored) return page ? page[rid % PAGE_ROWS] : NO_ORIGIN;
    SCOPED_BUFFER(bytes);
    uint64_t key = htobe64(rid), origin = NO_ORIGIN;
    if (memo_read(origins->stored, KEY_OF(key), &bytes) && bytes.size == sizeof origin)
        memcpy(&origin, bytes.data, sizeof origin);
    return be64toh(origin);
}

void origins_set(Origins *origins, int64_t rid, uint64_t origin) {
    int64_t number = rid / PAGE_ROWS;
    uint64_t key = htobe64(rid), value = htobe64(origin);
    if (origins->stored && origin) {
        memo_put(origins->stored, KEY_OF(key), KEY_OF(value));
    } else if (origins->stored) {
        memo_remove(origins->stored, KEY_OF(key));
    } else if (origin) { // a deleted row's id never comes back, so its origin can stay
        void **page = map_slot(&origins->pages, KEY_OF(number));
        if (!*page) *page = memory_alloc(PAGE_ROWS * sizeof origin);
        ((uint64_t *)*page)[rid % PAGE_ROWS] = origin;
    }
}

void origins_free(Origins *origins) {
    map_free_with(&origins->pages, free);
}
