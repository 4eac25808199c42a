// Whole numbers that lie close together get a bitmap. Other keys get a Bloom filter in which each sets three bits of
// one word, so a test costs one cache miss at most.
#include "sql/plan/key_filter.h"

#include "base/value/equality.h"
#include "base/value/packed.h"

enum { KEYS_PER_WORD = 4, BITS_PER_KEY = 1024, MOST_BITS = 1 << 27, HASHED_AT_ONCE = 2048 };

bool key_filter_takes(Type type) {
    return !type_has_spellings(type);
}

static uint64_t bits_of(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) | UINT64_C(1) << (hash >> 46 & 63);
}

static inline bool has_hash(const KeyFilter *filter, uint64_t hash) {
    return !(bits_of(hash) & ~filter->words[hash & filter->mask]);
}

// The bit after the last is never set, and stands for every number out of range.
static inline bool has_number(const KeyFilter *filter, int64_t n) {
    uint64_t bit = MIN((uint64_t)n - (uint64_t)filter->low, (uint64_t)filter->high - (uint64_t)filter->low + 1);
    return filter->words[bit / 64] >> bit % 64 & 1;
}

static const uint64_t *hash_rows(Arena *arena, Chunk keys) {
    uint64_t *hashes = NEW_ARRAY(arena, uint64_t, keys.count);
    for (int i = 0; i < keys.width; i++) vector_hash(&keys.vectors[i], keys.count, hashes);
    return hashes;
}

KeyFilter *key_filter_new(Arena *arena, Exprs columns, Chunk keys) {
    KeyFilter *filter = NEW(arena, KeyFilter);
    filter->columns = (Exprs){columns.items, keys.width = MIN(keys.width, MOST_FILTERED_KEYS)};
    filter->ranged = !keys.vectors->nulls && vector_range(keys.vectors, keys.count, &filter->low, &filter->high);
    uint64_t span = (uint64_t)filter->high - (uint64_t)filter->low;
    filter->exact = filter->ranged && keys.width == 1 &&
                    span < MIN(((uint64_t)keys.count + BITS_PER_KEY) * BITS_PER_KEY, MOST_BITS);
    if (filter->exact) {
        filter->words = NEW_ARRAY(arena, uint64_t, (span + 1) / 64 + 1);
        for (int i = 0; i < keys.count; i++) {
            uint64_t bit = (uint64_t)keys.vectors->ints[i] - (uint64_t)filter->low;
            filter->words[bit / 64] |= UINT64_C(1) << bit % 64;
        }
        return filter;
    }
    while ((int64_t)filter->mask * KEYS_PER_WORD < keys.count) filter->mask = 2 * filter->mask + 1;
    filter->words = NEW_ARRAY(arena, uint64_t, filter->mask + 1);
    SCOPED_ARENA(scratch);
    for (int first = 0; first < keys.count; first += HASHED_AT_ONCE, arena_reset(&scratch)) {
        int count = MIN(keys.count - first, HASHED_AT_ONCE);
        const uint64_t *hashes = hash_rows(&scratch, chunk_slice(&scratch, keys, first, count));
        for (int i = 0; i < count; i++) filter->words[hashes[i] & filter->mask] |= bits_of(hashes[i]);
    }
    return filter;
}

// The item of a NULL may happen to be admitted, which does no harm.
Selection key_filter_select(const KeyFilter *shared, Arena *arena, Chunk keys, Selection of) {
    const KeyFilter filter = {.words = shared->words, .mask = shared->mask, .low = shared->low, .high = shared->high};
    int *rows = RAW_ARRAY(arena, int, of.count), count = 0;
    if (shared->exact && keys.vectors->form != FORM_INTS) return of;
    if (shared->exact) {
        const int64_t *ints = keys.vectors->ints;
        for (int i = 0; i < of.count; i++) {
            rows[count] = selected_row(of, i);
            count += has_number(&filter, ints[i]);
        }
    } else {
        const uint64_t *hashes = hash_rows(arena, keys);
        for (int i = 0; i < of.count; i++) {
            rows[count] = selected_row(of, i);
            count += has_hash(&filter, hashes[i]);
        }
    }
    return (Selection){rows, count};
}
