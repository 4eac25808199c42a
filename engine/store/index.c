// Makes an index's entries, and changes them with the rows.
#include "store/index.h"

#include "base/sorter.h"
#include "store/compaction.h"
#include "store/db.h"
#include "store/index_entry.h"
#include "store/table_scan.h"

#include <endian.h>
#include <xxhash.h>

enum { SEGMENTS_PER_STEP = 512, CHANGES_AT_ONCE = 1 << 17 };

typedef struct {
    Indexes columns;
    IndexBlocks blocks;
    int64_t covered;
    LIST(EntryChange) changes;
} OpenIndex;

struct IndexWriter {
    const Table *table;
    LIST(OpenIndex) indexes;
    Arena changes;
    int change_count;
    Buffer old, new;
};

IndexWriter *index_writer_new(const Catalog *catalog, const TableStore *store) {
    IndexWriter writer = {store->table};
    IndexList all = table_indexes(catalog, store->table);
    FOR_EACH (columns, all) {
        OpenIndex index = {*columns, index_open(catalog, store->table, *columns)};
        index.covered = index_blocks_covered(&index.blocks);
        if (index.covered) PUSH(catalog->arena, writer.indexes, index);
    }
    return writer.indexes.count ? memcpy(NEW(catalog->arena, IndexWriter), &writer, sizeof writer) : NULL;
}

static int compare_changes(const void *a, const void *b) {
    return text_compare(((const EntryChange *)a)->entry, ((const EntryChange *)b)->entry);
}

static void save_changes(IndexWriter *writer) {
    FOR_EACH (index, writer->indexes) {
        if (index->changes.count)
            qsort(index->changes.items, (size_t)index->changes.count, sizeof(EntryChange), compare_changes);
        index_blocks_change(&index->blocks, index->changes.items, index->changes.count);
        memset(&index->changes, 0, sizeof index->changes);
    }
    arena_reset(&writer->changes);
    writer->change_count = 0;
}

static void add_change(IndexWriter *writer, OpenIndex *index, Buffer *key, int64_t rid, bool removed) {
    PUSH(&writer->changes, index->changes, (EntryChange){text_copy(&writer->changes, entry_add_id(key, rid)), removed});
    writer->change_count++;
}

void index_writer_change(IndexWriter *writer, int64_t rid, const Value *old, const Value *new) {
    FOR_EACH (index, writer->indexes) {
        if (rid > index->covered) continue;
        Indexes columns = index->columns;
        Text old_key = index_key_of(&writer->old, writer->table, columns, columns.items, old);
        if (new) {
            Text new_key = index_key_of(&writer->new, writer->table, columns, columns.items, new);
            if (text_equal(old_key, new_key)) continue;
        }
        add_change(writer, index, &writer->old, rid, true);
        if (new) add_change(writer, index, &writer->new, rid, false);
    }
    if (writer->change_count >= CHANGES_AT_ONCE) save_changes(writer);
}

void index_writer_close(IndexWriter *writer) {
    save_changes(writer);
    FOR_EACH (index, writer->indexes) index_blocks_close(&index->blocks);
    arena_free(&writer->changes);
    buffer_free(&writer->old);
    buffer_free(&writer->new);
}

// Of the rows after an id, with the index's columns and then the row id.
static TableScan *scan_keys(const Catalog *catalog, const Table *table, Indexes columns, int64_t after) {
    ScanRequest request = {table, {columns.items, columns.count}, .after = after};
    PUSH(catalog->arena, request.columns, table->columns.count + SCAN_ROW_ID);
    return table_scan_open(catalog, request);
}

static Text entry_of(Buffer *entry, const Table *table, Indexes columns, const Value *row) {
    index_key_of(entry, table, columns, NULL, row);
    return entry_add_id(entry, (int64_t)row[columns.count].n);
}

// To be sorted as words, an entry is padded with zeros, and its size goes in the last byte. No entry starts another.
enum { MOST_WORDS = (LONGEST_KEY + ID_BYTES) / sizeof(uint64_t) + 1 };

static int words_for(const Table *table, Indexes columns) {
    enum { LONGEST_NUMBER = 1 + sizeof(Int128) };
    int size = 0;
    FOR_EACH (column, columns) size += type_holds_text(index_key_type(table, *column)) ? LONGEST_KEY : LONGEST_NUMBER;
    return (MIN(size, LONGEST_KEY) + ID_BYTES) / (int)sizeof(uint64_t) + 1;
}

static bool sort_entry(Sorter *sorter, Text entry, Error *error) {
    uint64_t words[MOST_WORDS] = {0};
    assert(entry.size < sorter->width * sizeof(uint64_t));
    memcpy(words, entry.data, entry.size);
    for (int i = 0; i < sorter->width; i++) words[i] = be64toh(words[i]);
    words[sorter->width - 1] |= entry.size;
    return sorter_add(sorter, words, error);
}

static Text sorted_entry(const Sorter *sorter, Arena *arena) {
    uint64_t *words = RAW_ARRAY(arena, uint64_t, sorter->width);
    for (int i = 0; i < sorter->width; i++) words[i] = htobe64(sorter->head[i]);
    return (Text){(const char *)words, sorter->head[sorter->width - 1] & UINT8_MAX};
}

static void add_sorted(IndexBlocks *blocks, Sorter *entries, Error *failure) {
    if (failure->code || !sorter_rewind(entries, failure)) return;
    while (entries->head && !failure->code) {
        SCOPED_ARENA(arena);
        LIST(EntryChange) batch = {0};
        do PUSH(&arena, batch, (EntryChange){sorted_entry(entries, &arena)});
        while (sorter_advance(entries, failure) && entries->head && batch.count < CHANGES_AT_ONCE);
        index_blocks_change(blocks, batch.items, batch.count);
    }
}

// A step may rewrite every block, so it takes many rows. But it keeps others from changing the table's.
bool index_extend(const Catalog *catalog, const Table *table, int place) {
    IndexList all = table_indexes(catalog, table);
    if (place >= all.count) return false;
    Indexes columns = all.items[place];
    Error *failure = &catalog->db->failure;
    CLEANUP(index_blocks_close) IndexBlocks blocks = index_open(catalog, table, columns);
    CLEANUP(table_scan_close) TableScan *rows = scan_keys(catalog, table, columns, index_blocks_covered(&blocks));
    CLEANUP(sorter_free) Sorter entries = sorter_new(db_scratch_directory(), words_for(table, columns));
    SCOPED_BUFFER(entry);
    Value *row = NEW_ARRAY(catalog->arena, Value, columns.count + 1);
    int most = SEGMENTS_PER_STEP * table_store(catalog, table).segment_rows;
    int count = 0;
    while (count < most && table_scan_next_row(rows, row) &&
           sort_entry(&entries, entry_of(&entry, table, columns, row), failure))
        count++;
    if (!count) return false;
    layout_change(catalog, table->id);
    index_blocks_cover(&blocks, (int64_t)row[columns.count].n);
    add_sorted(&blocks, &entries, failure);
    return count == most;
}

// The sum of the entries' hashes does not depend on their order.
bool index_agrees(const Catalog *catalog, const Table *table, Indexes columns) {
    CLEANUP(index_blocks_close) IndexBlocks blocks = index_open(catalog, table, columns);
    int64_t covered = index_blocks_covered(&blocks);
    uint64_t sum = 0;
    for (Text entry = index_blocks_seek(&blocks, text_of("")); entry.size; entry = index_blocks_next(&blocks))
        sum += XXH3_64bits(entry.data, entry.size);
    CLEANUP(table_scan_close) TableScan *rows = scan_keys(catalog, table, columns, 0);
    SCOPED_BUFFER(bytes);
    Value *row = NEW_ARRAY(catalog->arena, Value, columns.count + 1);
    while (covered && table_scan_next_row(rows, row) && row[columns.count].n <= covered) {
        Text entry = entry_of(&bytes, table, columns, row);
        sum -= XXH3_64bits(entry.data, entry.size);
    }
    return sum == 0;
}

void indexes_clear(const Catalog *catalog, int64_t table) {
    Memo memo = memo_open(catalog->db, table, MEMO_INDEXES);
    memo_clear(&memo);
}
