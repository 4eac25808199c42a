// Reads some columns of a table's pieces as they now are: from the segment, with its changed rows put right, or else
// from the rows. Failures stick to the connection.
#pragma once

#include "base/value/chunk_buffer.h"
#include "base/value/packed.h"
#include "store/segment.h"
#include "store/table_rows.h"

typedef struct {
    int column; // by place in the table; the row id comes after the last
    Texts path; // into it, if any
} ReadColumn;
typedef LIST(ReadColumn) ReadColumns;
ReadColumns read_all_columns(Arena *arena, const Table *table);

typedef struct {
    Db *db;
    const Table *table;
    ReadColumns columns;
    RangeSql range_sql;
    const char *row_sql;
    int batch; // the most rows that it reads from the table at once

    const Piece *piece;
    int64_t after; // the ids that have been read
    bool from_segment;
    int count;         // of the rows at hand
    Selection present; // those of them that have not been deleted
    ChunkBuffer rows;  // from the table; the row id is last
    Selection updated; // the places in the segment that those take
    Packed *packed;    // by column; its `count` is 0 until it has been read
    Buffer *bytes;
    Arena arena;
} PieceReader;

PieceReader piece_reader_new(Db *db, Arena *arena, const Table *table, ReadColumns columns);
void piece_reader_start(PieceReader *reader, const Piece *piece);
bool piece_reader_next(PieceReader *reader); // to its next rows: all of a segment's at once. False at the end.
const Packed *piece_reader_column(PieceReader *reader, int index); // NULL after a failure
void piece_reader_free(PieceReader *reader);

// Whether some row of the piece may have a number from `low` to `high` in that column.
bool piece_may_have(const Piece *piece, const Table *table, int column, int64_t low, int64_t high);
