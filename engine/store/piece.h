// A table's rows as they now are: a list of segments, and recent rows on top of it.
//
// A piece is a range of row ids, which one segment has, or none. A recent row is the image (store/image.h) of a row
// that is in no segment, or that has changed since its segment was made. An empty image says that it has been deleted.
//
// Everything here speaks of rows by their ids. A pending transaction's new rows have the ids that follow those of its
// snapshot, so they move up when others append. Only their records have PROVISIONAL ids, which never change.
// Failures stick to the connection.
#pragma once

#include "base/value/chunk_buffer.h"
#include "store/mark.h"
#include "store/table.h"

// A table, as one connection sees it.
typedef struct {
    Db *db;
    Write *write; // NULL unless it is to be changed
    const Table *table;
    int64_t committed; // the last id that is not provisional
    int segment_rows;  // the most that a new segment gets
} TableStore;

TableStore table_store(const Catalog *catalog, const Table *table);
int64_t stored_id(const TableStore *store, int64_t rid);
int64_t row_id(const TableStore *store, int64_t stored);

// Fewer rows than this stay recent rows, and do not make a segment.
static inline int fewest_segment_rows(const TableStore *store) {
    return MAX(store->segment_rows / 64, 2);
}

typedef struct {
    int64_t first, last;
    int64_t segment; // or 0. Its ids count from `first`.
    int count;       // of the segment's rows
    int64_t size;    // of those in memory, about

    bool undone; // it is a block of the undo log, and has `images` in place of the table's recent rows
    Text images;
} Piece;
typedef LIST(Piece) Pieces;

// The piece that has that id. One with no segment starts there, and ends by `last`.
Piece piece_with(const TableStore *store, int64_t rid, int64_t last);
Pieces pieces_within(const TableStore *store, Arena *arena, int64_t first, int64_t last);
bool table_has_segments(const Catalog *catalog, int64_t table);
void piece_put(const TableStore *store, const Piece *piece);
void piece_remove(const TableStore *store, const Piece *piece); // but not its recent rows

// Whether the piece's segment may have a number from `low` to `high` in each of some columns.
typedef struct {
    int column; // its place; the row id comes after the table's last
    int64_t low, high;
} ColumnBound;
typedef LIST(ColumnBound) ColumnBounds;
// Leaves out the segment if it can have no row within the bounds. False if nothing is left of the piece.
bool piece_narrow(const TableStore *store, Piece *piece, ColumnBounds bounds);

typedef struct {
    const TableStore *store;
    RecordCursor records;
    DbQuery long_row;
} RecentRows;
RecentRows recent_rows(const TableStore *store, int64_t first, int64_t last); // in order
bool recent_rows_next(RecentRows *rows, int64_t *rid, Text *image);           // which lasts until the next
void recent_rows_close(RecentRows *rows);
void recent_row_put(const TableStore *store, int64_t rid, Text image);
void recent_rows_remove(const TableStore *store, int64_t first, int64_t last);

// Of the table's columns, and then the row id.
ChunkBuffer stored_rows_buffer(Arena *arena, const Table *table);
int64_t rows_size(const ChunkBuffer *rows); // unpacked
bool fills_segment(const TableStore *store, const ChunkBuffer *rows);
static inline const int64_t *ids_of(Chunk rows) {
    return rows.vectors[rows.width - 1].ints;
}

// Stores such rows, whose ids no segment may cover, and empties the buffer. They become a piece unless they are few.
void rows_store(const TableStore *store, ChunkBuffer *rows);
void rows_gather(const TableStore *store, ChunkBuffer *rows,
                 Chunk more); // stores them each time that they fill a segment
