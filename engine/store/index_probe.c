// Seeks keys among an index's entries, and scans the rows that it does not cover.
#include "store/index_probe.h"

#include "base/value/equality.h"
#include "store/compaction.h"
#include "store/db.h"
#include "store/index_entry.h"
#include "store/piece_reader.h"
#include "store/segment.h"

#include <xxhash.h>

enum { SCANNED_SEGMENTS = 2 }; // a probe that scans more rows than these hold asks for more entries

typedef struct {
    const TableStore *store;
    const IndexProbe *probe;
    Arena *arena;
    IdList found;
} Search;

static bool has_key(Text entry, Text key) {
    return entry.size >= key.size + ID_BYTES && !memcmp(entry.data, key.data, key.size);
}

// The entries of a key come in order of the next column, with its NULLs first. Those may come first in the ranking too.
static void find_best(Search *search, IndexBlocks *blocks, Text key) {
    const IndexProbe *probe = search->probe;
    Type type = index_key_type(search->store->table, probe->lookup->best);
    SCOPED_BUFFER(null);
    SCOPED_BUFFER(best);
    key_encode(&null, type, &NULL_VALUE);
    int start = search->found.count; // of the rows that have the best value so far
    for (Text entry = index_blocks_seek(blocks, key); has_key(entry, key); entry = index_blocks_next(blocks)) {
        int64_t rid = entry_id(entry);
        if (rid > probe->last_row || (probe->changed.bytes && bits_have(probe->changed, rid))) continue;
        Text value = {entry.data + key.size, entry.size - key.size - ID_BYTES};
        if (text_equal(value, text_in(&null))) {
            start++;
        } else if (!text_equal(value, text_in(&best))) {
            if (best.size && !probe->lookup->descending) return;
            buffer_set(&best, value);
            search->found.count = start;
        }
        PUSH(search->arena, search->found, rid);
    }
}

static int compare_texts(const void *a, const void *b) {
    return text_compare(*(const Text *)a, *(const Text *)b);
}

// The lookup has the index's first `usable` columns.
static void find_in_index(Search *search, IndexBlocks *blocks, Indexes index, int usable) {
    const Lookup *lookup = search->probe->lookup;
    Chunk keys = search->probe->keys;
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(bytes);
    int *places = RAW_ARRAY(&arena, int, usable);
    for (int i = 0; i < usable; i++) places[i] = indexes_find(lookup->columns, index.items[i]);
    Text *sorted = RAW_ARRAY(&arena, Text, keys.count);
    Value *row = RAW_ARRAY(&arena, Value, keys.width);
    for (int i = 0; i < keys.count; i++) {
        chunk_get(keys, i, row);
        sorted[i] =
            text_copy(&arena, index_key_of(&bytes, search->store->table, (Indexes){index.items, usable}, places, row));
    }
    qsort(sorted, (size_t)keys.count, sizeof *sorted, compare_texts);

    bool ranked = lookup->ranked && usable == lookup->columns.count && index.count == usable + 1 &&
                  index.items[usable] == lookup->best;
    for (const Text *key = sorted; key < sorted + keys.count; key++) {
        if (key > sorted && text_equal(*key, key[-1])) continue;
        if (ranked) {
            find_best(search, blocks, *key);
            continue;
        }
        for (Text entry = index_blocks_seek(blocks, *key); has_key(entry, *key); entry = index_blocks_next(blocks))
            if (entry_id(entry) <= search->probe->last_row) PUSH(search->arena, search->found, entry_id(entry));
    }
}

// Equal keys get equal hashes, and none gets 0.
static uint64_t *hash_keys(Arena *arena, const Table *table, Indexes columns, Chunk keys) {
    uint64_t *hashes = NEW_ARRAY(arena, uint64_t, keys.count);
    SCOPED_BUFFER(bytes);
    for (int i = 0; i < columns.count; i++) {
        Type type = index_key_type(table, columns.items[i]);
        if (!type_has_spellings(type)) {
            vector_hash(&keys.vectors[i], keys.count, hashes);
            continue;
        }
        for (int row = 0; row < keys.count; row++) {
            Value value = vector_get(&keys.vectors[i], row);
            bytes.size = 0;
            key_encode(&bytes, type, &value);
            hashes[row] = XXH3_64bits_withSeed(bytes.data, bytes.size, hashes[row]);
        }
    }
    for (int row = 0; row < keys.count; row++) hashes[row] |= UINT64_C(1) << 63;
    return hashes;
}

typedef struct {
    uint64_t *slots, mask;
} HashSet;

static uint64_t *slot_for(HashSet set, uint64_t hash) {
    uint64_t at = hash & set.mask;
    while (set.slots[at] && set.slots[at] != hash) at = (at + 1) & set.mask;
    return &set.slots[at];
}

// It is left mostly empty, so that a row whose key is not in it seldom looks at a second slot.
static HashSet hash_set_of(Arena *arena, const uint64_t *hashes, int count) {
    enum { SLOTS_PER_KEY = 8 };
    size_t size = 1;
    while (size <= (size_t)count * SLOTS_PER_KEY) size *= 2;
    HashSet set = {NEW_ARRAY(arena, uint64_t, size), size - 1};
    for (int i = 0; i < count; i++) *slot_for(set, hashes[i]) = hashes[i];
    return set;
}

static ColumnBounds bounds_of(Arena *arena, const IndexProbe *probe) {
    ColumnBounds bounds = {0};
    for (int i = 0; i < probe->lookup->columns.count; i++) {
        const Vector *keys = &probe->keys.vectors[i];
        ColumnBound bound = {probe->lookup->columns.items[i]};
        bool has_null = keys->nulls && memchr(keys->nulls, true, (size_t)probe->keys.count);
        if (!has_null && vector_range(keys, probe->keys.count, &bound.low, &bound.high)) PUSH(arena, bounds, bound);
    }
    return bounds;
}

// Gives how many rows it has looked at.
static int64_t find_by_scan(Search *search, int64_t first) {
    const IndexProbe *probe = search->probe;
    const Table *table = search->store->table;
    Indexes columns = probe->lookup->columns;
    if (first > probe->last_row) return 0;
    SCOPED_ARENA(arena);
    HashSet keys = hash_set_of(&arena, hash_keys(&arena, table, columns, probe->keys), probe->keys.count);
    ColumnBounds bounds = bounds_of(&arena, probe);
    CLEANUP(piece_reader_free)
    PieceReader reader = piece_reader_new(*search->store, &arena, read_columns(&arena, columns));
    Pieces pieces = pieces_within(search->store, &arena, first, probe->last_row);
    int64_t scanned = 0;
    FOR_EACH (piece, pieces) {
        if (!piece_narrow(search->store, piece, bounds)) continue;
        piece_reader_start(&reader, piece, (RowChoice){first, probe->last_row});
        while (piece_reader_next(&reader)) {
            Chunk rows = piece_reader_chunk(&reader);
            const uint64_t *hashes = rows.count ? hash_keys(&reader.arena, table, columns, rows) : NULL;
            for (int i = 0; i < rows.count; i++)
                if (*slot_for(keys, hashes[i])) PUSH(search->arena, search->found, ids_of(rows)[i]);
            scanned += rows.count;
        }
    }
    return scanned + reader.recent_seen * RECENT_ROW_COST;
}

IdList index_probe(const Catalog *catalog, const TableStore *store, const IndexProbe *probe) {
    Search search = {store, probe, catalog->arena};
    if (!probe->keys.count) return search.found;
    READING_TABLE(store->db, store->table);
    const Lookup *lookup = probe->lookup;
    IndexChoice choice = table_choose_index(catalog, store->table, lookup->columns, lookup->ranked ? lookup->best : -1);
    CLEANUP(index_blocks_close) IndexBlocks blocks = index_open(catalog, store->table, choice.columns);
    int64_t covered = choice.usable ? index_blocks_covered(&blocks) : 0;
    if (covered) find_in_index(&search, &blocks, choice.columns, choice.usable);
    ids_sort(search.found);
    int64_t scanned = find_by_scan(&search, covered + 1);
    if (choice.usable && scanned > (int64_t)SCANNED_SEGMENTS * store->segment_rows)
        store_want_upkeep(store->db->store, (Upkeep){store->table->id, EXTEND_INDEX, choice.place});
    return search.found;
}
