// Reads and writes the records `pieces`, `recent_rows` and `long_rows`.
#include "store/piece.h"

#include "store/image.h"
#include "store/parts.h"
#include "store/pending.h"
#include "store/records.h"
#include "store/segment.h"

// SQLite keeps a recent row beside its key, so a seek reads all of each row that it passes. A longer image is NULL
// there, and lies in `long_rows`.
enum { LONGEST_INLINE = 500 };

TableStore table_store(const Catalog *catalog, const Table *table) {
    Db *db = catalog->db;
    int64_t committed = db->pending ? mark_committed(db, table->id).last_row : PROVISIONAL;
    return (TableStore){db, catalog->write, table, committed, db->store ? store_segment_rows(db->store) : SEGMENT_ROWS};
}

int64_t stored_id(const TableStore *store, int64_t rid) {
    return rid <= store->committed ? rid : rid - store->committed + PROVISIONAL;
}

int64_t row_id(const TableStore *store, int64_t stored) {
    return stored <= PROVISIONAL ? stored : stored - PROVISIONAL + store->committed;
}

Piece piece_with(const TableStore *store, int64_t rid, int64_t last) {
    READING_TABLE(store->db, store->table);
    SCOPED_WHERE(pieces, store->db, PIECES, BY_KEY, "object = ? AND last >= ?", INT(store->table->id),
                 INT(stored_id(store, rid)));
    const DbQuery *next = records_next(&pieces);
    int64_t first = next ? row_id(store, db_int(next, 2)) : INT64_MAX;
    if (first <= rid)
        return (Piece){first, row_id(store, db_int(next, 1)), db_int(next, 3), (int)db_int(next, 4), db_int(next, 5)};
    if (rid <= store->committed) last = MIN(last, store->committed); // no piece has ids of both kinds
    return (Piece){rid, MIN(first - 1, last)};
}

Pieces pieces_within(const TableStore *store, Arena *arena, int64_t first, int64_t last) {
    Pieces pieces = {0};
    for (; first <= last; first = pieces.items[pieces.count - 1].last + 1)
        PUSH(arena, pieces, piece_with(store, first, last));
    return pieces;
}

bool table_has_segments(const Catalog *catalog, int64_t table) {
    return RECORDS_EXIST(catalog->db, PIECES, "object = ?", INT(table));
}

void piece_put(const TableStore *store, const Piece *piece) {
    assert(piece->segment && (piece->first <= store->committed) == (piece->last <= store->committed));
    RECORD_PUT(store->db, PIECES, INT(store->table->id), INT(stored_id(store, piece->last)),
               INT(stored_id(store, piece->first)), INT(piece->segment), INT(piece->count), INT(piece->size));
}

void piece_remove(const TableStore *store, const Piece *piece) {
    if (!piece->segment) return;
    RECORD_REMOVE(store->db, PIECES, INT(store->table->id), INT(stored_id(store, piece->last)));
    segment_release(store->write, piece->segment);
}

static bool segment_is_within(const TableStore *store, const Piece *piece, ColumnBounds bounds) {
    SCOPED_ARENA(arena);
    Segment segment;
    Columns columns = store->table->columns;
    if (!segment_open(&segment, store->db, &arena, store->table, piece->segment)) return false;
    FOR_EACH (bound, bounds) {
        const SegmentPart *part =
            bound->column < columns.count ? segment_part(&segment, columns.items[bound->column].id, PART_VALUES) : NULL;
        if (part && MAX(part->low, bound->low) > MIN(part->high, bound->high)) return false;
    }
    return true;
}

bool piece_narrow(const TableStore *store, Piece *piece, ColumnBounds bounds) {
    FOR_EACH (bound, bounds)
        if (bound->column == store->table->columns.count && (bound->low > piece->last || bound->high < piece->first))
            return false;
    if (piece->segment && (!bounds.count || segment_is_within(store, piece, bounds))) return true;
    *piece = (Piece){piece->first, piece->last};
    CLEANUP(recent_rows_close) RecentRows rows = recent_rows(store, piece->first, piece->last);
    return recent_rows_next(&rows, &(int64_t){0}, &(Text){0});
}

#define IN_RANGE(store, first, last)                                                                                   \
    "object = ? AND rid BETWEEN ? AND ?",                                                                              \
        DB_ARGUMENTS(INT((store)->table->id), INT(stored_id(store, first)), INT(stored_id(store, last)))

RecentRows recent_rows(const TableStore *store, int64_t first, int64_t last) {
    return (RecentRows){store, records_where(store->db, RECENT_ROWS, BY_KEY, IN_RANGE(store, first, last))};
}

bool recent_rows_next(RecentRows *rows, int64_t *rid, Text *image) {
    READING_TABLE(rows->store->db, rows->store->table);
    const DbQuery *record = records_next(&rows->records);
    if (!record) return false;
    *rid = row_id(rows->store, db_int(record, 1));
    if (sqlite3_column_type(record->statement, 2) == SQLITE_NULL) {
        db_query_close(&rows->long_row);
        rows->long_row = record_get(rows->store->db, LONG_ROWS, DB_ARGUMENTS(db_value(record, 0), db_value(record, 1)));
        record = &rows->long_row;
    }
    if (!record->statement) {
        table_damaged(rows->store->db, rows->store->table);
        return false;
    }
    *image = db_bytes(record, 2);
    return true;
}

void recent_rows_close(RecentRows *rows) {
    record_cursor_close(&rows->records);
    db_query_close(&rows->long_row);
}

void recent_row_put(const TableStore *store, int64_t rid, Text image) {
    int64_t table = store->table->id;
    rid = stored_id(store, rid);
    bool is_long = image.size > LONGEST_INLINE;
    RECORD_PUT(store->db, RECENT_ROWS, INT(table), INT(rid), is_long ? STR(NULL) : BYTES(image));
    if (is_long)
        RECORD_PUT(store->db, LONG_ROWS, INT(table), INT(rid), BYTES(image));
    else
        RECORD_REMOVE(store->db, LONG_ROWS, INT(table), INT(rid));
}

void recent_rows_remove(const TableStore *store, int64_t first, int64_t last) {
    records_remove(store->db, RECENT_ROWS, IN_RANGE(store, first, last));
    records_remove(store->db, LONG_ROWS, IN_RANGE(store, first, last));
}

ChunkBuffer stored_rows_buffer(Arena *arena, const Table *table) {
    Fields fields = table_fields(arena, table);
    PUSH(arena, fields, (Field){"", type_of(TYPE_NUMBER)});
    return chunk_buffer_new(arena, fields);
}

// It is asked after every row, so it does not go through the columns as chunk_buffer_memory() does.
int64_t rows_size(const ChunkBuffer *rows) {
    return (int64_t)(sizeof(int64_t) * (size_t)rows->chunk.width * (size_t)rows->chunk.count + rows->text_size);
}

bool fills_segment(const TableStore *store, const ChunkBuffer *rows) {
    return rows->chunk.count >= store->segment_rows || rows_size(rows) >= SEGMENT_BYTES;
}

static void store_as_recent(const TableStore *store, Chunk rows) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(image);
    Value *row = RAW_ARRAY(&arena, Value, rows.width);
    for (int i = 0; i < rows.count; i++) {
        chunk_get(rows, i, row);
        recent_row_put(store, ids_of(rows)[i], image_encode(&image, store->table->columns, row));
    }
}

void rows_store(const TableStore *store, ChunkBuffer *rows) {
    Chunk chunk = rows->chunk;
    if (chunk.count >= fewest_segment_rows(store) || fills_segment(store, rows)) {
        Piece piece = {ids_of(chunk)[0], ids_of(chunk)[chunk.count - 1], .count = chunk.count};
        NewSegment segment = segment_pack(store->table, chunk, piece.first, true);
        piece.segment = segment_save(store->write, &segment);
        piece.size = rows_size(rows);
        piece_put(store, &piece);
    } else {
        store_as_recent(store, chunk);
    }
    chunk_buffer_clear(rows);
}

void rows_gather(const TableStore *store, ChunkBuffer *rows, Chunk more) {
    SCOPED_ARENA(arena);
    while (more.count) {
        Chunk part = chunk_slice(&arena, more, 0, MIN(more.count, store->segment_rows - rows->chunk.count));
        part.count = chunk_rows_within(part, SEGMENT_BYTES - rows->text_size);
        chunk_buffer_append(rows, part.vectors, first_rows(part.count));
        if (fills_segment(store, rows)) rows_store(store, rows);
        more = chunk_slice(&arena, more, part.count, more.count - part.count);
    }
}
