// Open addressing with linear probing. A slot has the high half of its key's hash, and then its number plus one.
//
// A chunk is looked up in three loops: one finds the first slot with each row's hash, one for each part checks the
// keys of those, and only what is then left goes row by row.
#include "sql/execute/key_table.h"

#include "base/cores.h"
#include "base/value/equality.h"
#include "base/value/key.h"
#include "base/value/packed.h"

enum { UNSURE = -2, PREFETCH_DISTANCE = 16, SLICE = 2048 };
enum { FEWEST_SHARED_KEYS = 1 << 16 }; // a smaller table is in the processor's cache, and quick to search

KeyTable key_table_new(Arena *arena, Fields fields) {
    KeyTable table = {fields.count, .compared = NEW_ARRAY(arena, int, fields.count)};
    Fields kept = {0};
    FOR_EACH (field, fields) PUSH(arena, kept, *field);
    for (int i = 0; i < fields.count; i++) {
        table.compared[i] = type_has_spellings(fields.items[i].type) ? kept.count : i;
        if (table.compared[i] != i) PUSH(arena, kept, (Field){"", type_of(TYPE_BINARY)});
    }
    table.keys = chunk_buffer_new(arena, kept);
    return table;
}

static void drop_index(KeyTable *table) {
    free(table->direct);
    free(table->slots);
    table->direct = NULL;
    table->slots = NULL;
    table->size = 0;
}

void key_table_clear(KeyTable *table) {
    drop_index(table);
    chunk_buffer_free(&table->keys);
}

size_t key_table_memory(const KeyTable *table) {
    return chunk_buffer_memory(&table->keys) + table->size * (table->direct ? sizeof(int) : sizeof(uint64_t));
}

// The keys with the same vectors as the table keeps.
static Chunk with_encodings(const KeyTable *table, Arena *scratch, Chunk keys) {
    assert(keys.width == table->width);
    if (table->keys.chunk.width == table->width) return keys;
    Chunk whole = chunk_new(scratch, table->keys.chunk.width, keys.count);
    SCOPED_BUFFER(bytes);
    for (int part = 0; part < table->width; part++) {
        whole.vectors[part] = keys.vectors[part];
        if (table->compared[part] == part) continue;
        Text *texts = (whole.vectors[table->compared[part]] = vector_new(scratch, FORM_TEXTS, keys.count)).texts;
        for (int row = 0; row < keys.count; row++) {
            Value value = vector_get(&keys.vectors[part], row);
            bytes.size = 0;
            key_encode(&bytes, table->keys.fields.items[part].type, &value);
            texts[row] = text_copy(scratch, text_in(&bytes));
        }
    }
    return whole;
}

static uint64_t *hashes_of(const KeyTable *table, Arena *scratch, Chunk keys) {
    uint64_t *hashes = NEW_ARRAY(scratch, uint64_t, keys.count + PREFETCH_DISTANCE);
    for (int part = 0; part < table->width; part++)
        vector_hash(&keys.vectors[table->compared[part]], keys.count, hashes);
    return hashes;
}

uint64_t *key_table_hash(const KeyTable *table, Arena *scratch, Chunk keys) {
    return hashes_of(table, scratch, with_encodings(table, scratch, keys));
}

static inline size_t home_of(const KeyTable *table, uint64_t hash) {
    return (hash >> 32) * table->size >> 32;
}

// From `at` on: the first slot that is empty, or has that hash.
static inline size_t probe(const KeyTable *table, size_t at, uint64_t hash) {
    while (table->slots[at] && (table->slots[at] ^ hash) >> 32) at = (at + 1) & (table->size - 1);
    return at;
}

static inline int number_in(uint64_t slot) {
    return (int)(uint32_t)slot - 1;
}

static inline uint64_t slot_for(uint64_t hash, int number) {
    return hash >> 32 << 32 | (uint32_t)(number + 1);
}

static inline bool same_item(const Vector *one, int one_row, const Vector *other, int other_row) {
    Value a = vector_get(one, one_row), b = vector_get(other, other_row);
    return a.null || b.null ? a.null == b.null : one->form == FORM_TEXTS ? text_equal(a.text, b.text) : a.n == b.n;
}

static bool same_key(const KeyTable *table, const Vector *one, int one_row, const Vector *other, int other_row) {
    for (const int *place = table->compared; place < table->compared + table->width; place++)
        if (!same_item(&one[*place], one_row, &other[*place], other_row)) return false;
    return true;
}

static void check_part(const Vector *given, const Vector *kept, int *numbers, int count) {
    bool plain = !given->nulls && !kept->nulls && given->form == kept->form;
    if (plain && given->form == FORM_INTS) {
        for (int i = 0; i < count; i++)
            if (numbers[i] >= 0 && given->ints[i] != kept->ints[numbers[i]]) numbers[i] = UNSURE;
    } else if (plain && given->form == FORM_TEXTS) {
        for (int i = 0; i < count; i++)
            if (numbers[i] >= 0 && !text_equal(given->texts[i], kept->texts[numbers[i]])) numbers[i] = UNSURE;
    } else {
        for (int i = 0; i < count; i++)
            if (numbers[i] >= 0 && !same_item(given, i, kept, numbers[i])) numbers[i] = UNSURE;
    }
}

// A row is UNSURE if another key has its hash.
static int *find_likely(const KeyTable *table, Arena *scratch, Chunk keys, const uint64_t *hashes) {
    int *numbers = RAW_ARRAY(scratch, int, keys.count);
    for (int i = 0; i < keys.count; i++) {
        __builtin_prefetch(&table->slots[home_of(table, hashes[i + PREFETCH_DISTANCE])]);
        numbers[i] = number_in(table->slots[probe(table, home_of(table, hashes[i]), hashes[i])]);
    }
    for (const int *place = table->compared; place < table->compared + table->width; place++)
        check_part(&keys.vectors[*place], &table->keys.chunk.vectors[*place], numbers, keys.count);
    return numbers;
}

// The slot of a row's key, or the empty one where it belongs. Keys that are not kept yet are the rows `added`.
static uint64_t *find_slot(const KeyTable *table, Chunk keys, int row, uint64_t hash, const int *added) {
    for (size_t at = home_of(table, hash);; at = (at + 1) & (table->size - 1)) {
        uint64_t *slot = &table->slots[at = probe(table, at, hash)];
        int number = number_in(*slot), kept = key_count(table);
        if (!*slot || (number < kept ? same_key(table, keys.vectors, row, table->keys.chunk.vectors, number)
                                     : added && same_key(table, keys.vectors, row, keys.vectors, added[number - kept])))
            return slot;
    }
}

static int *find_directly(const KeyTable *table, Arena *scratch, const Vector *keys, int count) {
    int *numbers = RAW_ARRAY(scratch, int, count);
    const int *direct = table->direct;
    uint64_t least = (uint64_t)table->least, size = table->size;
    if (keys->form == FORM_INTS && !keys->nulls) {
        for (int i = 0; i < count; i++) numbers[i] = direct[MIN((uint64_t)keys->ints[i] - least, size)] - 1;
        return numbers;
    }
    for (int i = 0; i < count; i++) {
        Value key = vector_get(keys, i);
        numbers[i] = key.null || !fits_int64(key.n) ? NO_KEY : direct[MIN((uint64_t)key.n - least, size)] - 1;
    }
    return numbers;
}

int *key_table_find(const KeyTable *table, Arena *scratch, Chunk keys) {
    if (!table->size) return memset(RAW_ARRAY(scratch, int, keys.count), NO_KEY, sizeof(int) * (size_t)keys.count);
    if (table->direct) return find_directly(table, scratch, keys.vectors, keys.count);
    keys = with_encodings(table, scratch, keys);
    const uint64_t *hashes = hashes_of(table, scratch, keys);
    int *numbers = find_likely(table, scratch, keys, hashes);
    for (int i = 0; i < keys.count; i++)
        if (numbers[i] == UNSURE) numbers[i] = number_in(*find_slot(table, keys, i, hashes[i], NULL));
    return numbers;
}

// Makes the direct index for the keys and for more between `low` and `high`, unless it would be mostly empty.
static bool index_directly(KeyTable *table, int64_t low, int64_t high, size_t most_keys) {
    enum { SPARSEST = 256, CACHED = 2 << 20, SPARSEST_BEYOND = 8 };
    const Vector *kept = table->keys.chunk.vectors;
    int64_t least, greatest;
    if (kept->form != FORM_INTS || kept->nulls) return false;
    if (vector_range(kept, key_count(table), &least, &greatest)) {
        low = MIN(low, least);
        high = MAX(high, greatest);
    }
    Int128 span = (Int128)high - low + 1;
    if (span > (Int128)MIN(SPARSEST * most_keys, CACHED + SPARSEST_BEYOND * most_keys)) return false;
    // There is room to grow both ways, but most upward. One entry beyond the end stays empty, for keys out of range.
    Int128 from = MAX(low - span / 8, INT64_MIN), to = MIN(high + span / 2, INT64_MAX);
    table->least = (int64_t)from;
    table->size = (size_t)(to - from + 1);
    table->direct = memory_alloc_dense(sizeof(int) * (table->size + 1));
    for (int i = 0; i < key_count(table); i++) table->direct[kept->ints[i] - table->least] = i + 1;
    return true;
}

static inline void place_slot(KeyTable *table, uint64_t slot) {
    size_t at = home_of(table, slot);
    while (table->slots[at]) at = (at + 1) & (table->size - 1);
    table->slots[at] = slot;
}

static void index_by_hash(KeyTable *table, size_t most_keys) {
    uint64_t *old = table->slots;
    size_t old_size = table->size;
    for (table->size = 16; table->size < 3 * most_keys;) table->size *= 2;
    table->slots = memory_alloc_dense(sizeof(uint64_t) * table->size);
    // Slots are nearly in the order of their hashes, in a table of any size, so they move without a jump.
    for (const uint64_t *slot = old; old && slot < old + old_size; slot++)
        if (*slot) place_slot(table, *slot);
    if (old) return free(old);
    SCOPED_ARENA(arena);
    for (int first = 0; first < key_count(table); first += SLICE, arena_reset(&arena)) {
        Chunk some = chunk_slice(&arena, table->keys.chunk, first, MIN(key_count(table) - first, SLICE));
        const uint64_t *hashes = hashes_of(table, &arena, some);
        for (int i = 0; i < some.count; i++) {
            __builtin_prefetch(&table->slots[home_of(table, hashes[i + PREFETCH_DISTANCE])]);
            place_slot(table, slot_for(hashes[i], first + i));
        }
    }
}

// At least a third of the slots stay empty.
static void make_room(KeyTable *table, Chunk keys) {
    size_t most_keys = (size_t)key_count(table) + (size_t)keys.count;
    int64_t low = 0, high = 0;
    if (table->slots && 3 * most_keys <= 2 * table->size) return;
    bool whole = keys.width == 1 && !keys.vectors->nulls && vector_range(keys.vectors, keys.count, &low, &high);
    if (table->direct && whole && low >= table->least && (uint64_t)high - (uint64_t)table->least < table->size) return;
    free(table->direct);
    table->direct = NULL;
    if (whole && index_directly(table, low, high, most_keys)) {
        free(table->slots);
        table->slots = NULL;
    } else {
        index_by_hash(table, most_keys);
    }
}

// The search for a chunk's keys, which changes nothing and so can be shared out.
typedef struct {
    const KeyTable *table;
    Chunk keys;
    uint64_t *hashes;
    int *numbers;
} Search;

static void search_slice(void *context, int slice) {
    Search *s = context;
    SCOPED_ARENA(arena);
    int first = slice * SLICE;
    Chunk keys = chunk_slice(&arena, s->keys, first, MIN(s->keys.count - first, SLICE));
    const uint64_t *hashes = hashes_of(s->table, &arena, keys);
    memcpy(s->hashes + first, hashes, sizeof *hashes * (size_t)keys.count);
    memcpy(s->numbers + first, find_likely(s->table, &arena, keys, hashes), sizeof(int) * (size_t)keys.count);
}

static Search search(const KeyTable *table, Arena *scratch, Chunk keys) {
    Search s = {table, keys, NEW_ARRAY(scratch, uint64_t, keys.count + PREFETCH_DISTANCE),
                RAW_ARRAY(scratch, int, keys.count)};
    run_in_parallel(key_count(table) < FEWEST_SHARED_KEYS ? 1 : table->threads, (keys.count + SLICE - 1) / SLICE,
                    search_slice, &s);
    return s;
}

int *key_table_add(KeyTable *table, Arena *scratch, Chunk keys) {
    int *added = RAW_ARRAY(scratch, int, keys.count), count = 0, before = key_count(table), *numbers;
    if (!keys.count) return added;
    keys = with_encodings(table, scratch, keys);
    make_room(table, keys);
    if (table->direct) {
        numbers = RAW_ARRAY(scratch, int, keys.count);
        for (int i = 0; i < keys.count; i++) {
            int *entry = &table->direct[keys.vectors->ints[i] - table->least];
            if (!*entry) {
                added[count++] = i;
                *entry = before + count;
            }
            numbers[i] = *entry - 1;
        }
    } else {
        Search found = search(table, scratch, keys);
        const uint64_t *hashes = found.hashes;
        numbers = found.numbers;
        for (int i = 0; i < keys.count; i++) {
            __builtin_prefetch(&table->slots[home_of(table, hashes[i + PREFETCH_DISTANCE])]);
            if (numbers[i] >= 0) continue;
            uint64_t *slot = find_slot(table, keys, i, hashes[i], added);
            if (!*slot) {
                *slot = slot_for(hashes[i], before + count);
                added[count++] = i;
            }
            numbers[i] = number_in(*slot);
        }
    }
    chunk_buffer_append(&table->keys, keys.vectors, (Selection){added, count});
    return numbers;
}

Selection rows_with_new_keys(Arena *scratch, const int *numbers, int count, int before) {
    int *rows = RAW_ARRAY(scratch, int, count), found = 0;
    for (int i = 0; i < count; i++) {
        rows[found] = i;
        found += numbers[i] == before + found;
    }
    return (Selection){rows, found};
}
