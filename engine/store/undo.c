// Writes, reads and expires the records `undo_blocks`.
#include "store/undo.h"

#include "store/image.h"
#include "store/parts.h"
#include "store/records.h"
#include "store/segment.h"
#include "store/state.h"

enum { ENTRY_ID, ENTRY_BLOCK, ENTRY_SIZE, ENTRY_WIDTH };

static void add_block(const TableStore *store, const Piece *block, int entries, Mark *mark) {
    assert((block->first <= store->committed) == (block->last <= store->committed));
    mark->last_undo += entries;
    RECORD_PUT(store->db, UNDO_BLOCKS, INT(store->table->id), INT(mark->last_undo), INT(stored_id(store, block->last)),
               INT(stored_id(store, block->first)), INT(block->segment), INT(entries), INT(block->size),
               BYTES(block->images));
}

static Piece block_of(const TableStore *store, const DbQuery *record) {
    return (Piece){.last = row_id(store, db_int(record, 2)),
                   .first = row_id(store, db_int(record, 3)),
                   .segment = db_int(record, 4),
                   .count = (int)db_int(record, 5),
                   .size = db_int(record, 6),
                   .undone = true,
                   .images = db_bytes(record, 7)};
}

// Each is an id, counted from the first, a size and the image.
static void encode_images(Buffer *images, const Table *table, Chunk rows) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(image);
    Value *row = RAW_ARRAY(&arena, Value, rows.width);
    for (int i = 0; i < rows.count; i++) {
        chunk_get(rows, i, row);
        image_encode(&image, table->columns, row);
        varint_add(images, (uint64_t)(ids_of(rows)[i] - ids_of(rows)[0]));
        varint_add(images, image.size);
        buffer_add(images, image.data, image.size);
    }
}

void undo_add_rows(const TableStore *store, ChunkBuffer *rows, Mark *mark) {
    Chunk chunk = rows->chunk;
    if (!chunk.count) return;
    SCOPED_BUFFER(images);
    Piece block = {ids_of(chunk)[0], ids_of(chunk)[chunk.count - 1], .size = (int64_t)rows->text_size};
    if (chunk.count < fewest_segment_rows(store)) {
        encode_images(&images, store->table, chunk);
    } else {
        NewSegment segment = segment_pack(store->table, chunk, block.first, false);
        block.segment = segment_save(store->write, &segment);
    }
    block.images = text_in(&images);
    add_block(store, &block, chunk.count, mark);
    chunk_buffer_clear(rows);
}

bool undo_add_piece(const TableStore *store, const Piece *piece, Mark *mark) {
    assert(piece->segment);
    CLEANUP(recent_rows_close) RecentRows recent = recent_rows(store, piece->first, piece->last);
    if (recent_rows_next(&recent, &(int64_t){0}, &(Text){0})) return false;
    add_block(store, piece, piece->count, mark);
    return true;
}

int64_t undo_next_block(const TableStore *store, int64_t after) {
    READING_TABLE(store->db, store->table);
    SCOPED_WHERE(blocks, store->db, UNDO_BLOCKS, BY_KEY, "object = ? AND seq > ?", INT(store->table->id), INT(after));
    const DbQuery *block = records_next(&blocks);
    return block ? db_int(block, 1) : after;
}

UndoReader undo_reader_new(TableStore store, Arena *arena, ReadColumns columns, int64_t after, int64_t upto,
                           RowChoice ids) {
    UndoReader reader = {piece_reader_new(store, arena, columns), after, upto, ids.first, ids.last};
    reader.entries = sorter_new(db_scratch_directory(), ENTRY_WIDTH);
    reader.rows = chunk_buffer_new(arena, reader.blocks.recent.fields);
    return reader;
}

static void list_block(UndoReader *reader, PieceReader *ids, const Piece *block, int64_t number) {
    Db *db = ids->store.db;
    uint64_t size = (uint64_t)(block->size / MAX(block->count, 1));
    piece_reader_start(ids, block, (RowChoice){reader->first, reader->last});
    while (piece_reader_next(ids)) {
        Chunk chunk = piece_reader_chunk(ids);
        for (int i = 0; i < chunk.count; i++) {
            uint64_t entry[ENTRY_WIDTH] = {(uint64_t)ids_of(chunk)[i], (uint64_t)number, size};
            if (!sorter_add(&reader->entries, entry, &db->failure)) return;
        }
    }
}

// Only the ids are read for this, and only they are sorted.
static void list_entries(UndoReader *reader) {
    reader->listed = true;
    if (reader->after >= reader->upto || reader->first > reader->last) return;
    const TableStore *store = &reader->blocks.store;
    READING_TABLE(store->db, store->table);
    SCOPED_ARENA(arena);
    CLEANUP(piece_reader_free) PieceReader ids = piece_reader_new(*store, &arena, (ReadColumns){0});
    SCOPED_WHERE(blocks, store->db, UNDO_BLOCKS, BY_KEY, "object = ? AND seq > ? AND seq <= ?", INT(store->table->id),
                 INT(reader->after), INT(reader->upto));
    EACH_RECORD (record, blocks) {
        Piece block = block_of(store, record);
        if (block.first <= reader->last && block.last >= reader->first)
            list_block(reader, &ids, &block, db_int(record, 1));
    }
    undo_reader_rewind(reader);
}

void undo_reader_rewind(UndoReader *reader) {
    Db *db = reader->blocks.store.db;
    if (!db->failure.code) sorter_rewind(&reader->entries, &db->failure);
}

int64_t undo_reader_peek(UndoReader *reader, int64_t from) {
    Db *db = reader->blocks.store.db;
    if (!reader->listed) list_entries(reader);
    Sorter *entries = &reader->entries;
    while (!db->failure.code && entries->head) {
        if ((int64_t)entries->head[ENTRY_ID] >= from) return (int64_t)entries->head[ENTRY_ID];
        sorter_advance(entries, &db->failure);
    }
    return INT64_MAX;
}

// Where a row's entry is, and its place in the result. These are sorted as words.
typedef struct {
    int64_t block, rid, place;
} Wanted;
typedef LIST(Wanted) WantedList;

static WantedList choose_entries(UndoReader *reader, RowChoice choice, int most) {
    WantedList wanted = {0};
    for (size_t size = 0; wanted.count < most && size < SEGMENT_BYTES;) {
        int64_t rid = choice.first <= choice.last ? undo_reader_peek(reader, choice.first) : INT64_MAX;
        if (rid > choice.last) break;
        row_choice_skip(&choice, rid - 1);
        if (choice.first != rid) continue;
        const uint64_t *entry = reader->entries.head;
        PUSH(&reader->arena, wanted, (Wanted){(int64_t)entry[ENTRY_BLOCK], rid, wanted.count});
        size += entry[ENTRY_SIZE] + sizeof(Value) * (size_t)reader->rows.chunk.width;
        row_choice_skip(&choice, rid);
        undo_reader_peek(reader, rid + 1);
    }
    return wanted;
}

static void read_block(UndoReader *reader, int64_t number, IdList ids) {
    const TableStore *store = &reader->blocks.store;
    SCOPED_RECORD(record, store->db, UNDO_BLOCKS, INT(store->table->id), INT(number));
    if (!record.statement) return;
    Piece block = block_of(store, &record);
    piece_reader_start(&reader->blocks, &block, rows_with_ids(ids));
    while (piece_reader_next(&reader->blocks)) {
        Chunk chunk = piece_reader_chunk(&reader->blocks);
        chunk_buffer_append(&reader->rows, chunk.vectors, first_rows(chunk.count));
    }
}

// The rows are read a block at a time, and then put back in order.
Chunk undo_reader_next(UndoReader *reader, RowChoice choice, int most) {
    arena_reset(&reader->arena);
    chunk_buffer_clear(&reader->rows);
    WantedList wanted = choose_entries(reader, choice, most);
    if (!wanted.count) return reader->rows.chunk;
    words_sort(wanted.items, (size_t)wanted.count, sizeof(Wanted) / sizeof(uint64_t));
    int64_t *ids = RAW_ARRAY(&reader->arena, int64_t, wanted.count);
    int *order = RAW_ARRAY(&reader->arena, int, wanted.count);
    for (int i = 0, start = 0; i < wanted.count; i++) {
        const Wanted *entry = &wanted.items[i];
        ids[i] = entry->rid;
        order[entry->place] = i;
        if (i + 1 < wanted.count && entry[1].block == entry->block) continue;
        read_block(reader, entry->block, (IdList){ids + start, i + 1 - start});
        start = i + 1;
    }
    if (reader->rows.chunk.count == wanted.count)
        return chunk_take(&reader->arena, reader->rows.chunk, (Selection){order, wanted.count});
    table_damaged(reader->blocks.store.db, reader->blocks.store.table);
    return (Chunk){0};
}

void undo_reader_free(UndoReader *reader) {
    if (!reader->blocks.packed) return;
    piece_reader_free(&reader->blocks);
    sorter_free(&reader->entries);
    chunk_buffer_free(&reader->rows);
    arena_free(&reader->arena);
}

// The property "forgetting" stands while undo entries remain whose marks have gone.
bool history_reaches_before(const Catalog *catalog, int64_t table, int64_t version) {
    return mark_after(catalog, table, 0).version < mark_at(catalog, table, version).version ||
           STATE_GET(TableState, catalog, table, forgetting);
}

static bool forget_marks(Db *db, int64_t table, int64_t before, int64_t enough) {
    while (store_free_pages(db) < enough) {
        DB_RUN(db,
               "DELETE FROM marks WHERE object = ?1 AND version IN"
               " (SELECT version FROM marks WHERE object = ?1 AND version < ?2 ORDER BY version LIMIT 256)",
               INT(table), INT(before));
        if (db->failure.code || !sqlite3_changes(db->handle)) return true;
    }
    return false;
}

static bool forget_blocks(Db *db, int64_t table, int64_t upto, int64_t enough) {
    SCOPED_ARENA(arena);
    while (store_free_pages(db) < enough) {
        arena_reset(&arena);
        IdList segments = db_ids(db, &arena,
                                 "DELETE FROM undo_blocks WHERE object = ?1 AND seq = (SELECT min(seq) FROM undo_blocks"
                                 " WHERE object = ?1) AND seq <= ?2 RETURNING segment",
                                 DB_ARGUMENTS(INT(table), INT(upto)));
        if (!segments.count) return true;
        segments_collect(db, segments);
    }
    return false;
}

// The marks go first, and the oldest first, so that each that remains has all the undo entries that it needs.
bool history_forget(const Catalog *catalog, int64_t table, int64_t version, int64_t enough) {
    assert(!catalog->db->pending);
    bool done = forget_marks(catalog->db, table, mark_at(catalog, table, version).version, enough) &&
                forget_blocks(catalog->db, table, mark_after(catalog, table, 0).last_undo, enough);
    STATE_SET(TableState, catalog, table, forgetting, done ? NULL : "1");
    return done;
}
