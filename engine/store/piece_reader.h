// Reads some columns of a piece: from its segment, with its recent rows put in their places. A column is read only when
// it is asked for, so a filter that leaves no row spares the others. Failures stick to the connection.
#pragma once

#include "store/piece.h"
#include "store/segment.h"

typedef struct {
    int column; // by place in the table; the row id comes after the last
    Texts path; // into it, if any
} ReadColumn;
typedef LIST(ReadColumn) ReadColumns;
ReadColumns read_columns(Arena *arena, Indexes columns);

// Which rows are wanted: those with ids from `first` to `last` and, if it has any `ids`, only those.
typedef struct {
    int64_t first, last;
    IdList ids; // ascending
} RowChoice;

static inline RowChoice rows_with_ids(IdList ids) {
    return ids.count ? (RowChoice){ids.items[0], ids.items[ids.count - 1], ids} : (RowChoice){1, 0};
}
void row_choice_skip(RowChoice *choice, int64_t past); // drops the ids up to that one

typedef struct {
    TableStore store;
    ReadColumns columns;
    int batch;                      // the most recent rows that it reads at once
    int64_t rows_seen, recent_seen; // so far

    Piece piece;
    RowChoice rest; // of the piece
    Segment segment;
    Arena segment_arena;

    // The rows at hand.
    int count;
    Selection present;  // those of them that have not been deleted
    Selection taken;    // the segment's rows that they are
    ChunkBuffer recent; // the row id is last
    Selection updated;  // the rows at hand that those replace
    Packed *packed;     // by column; its `count` is 0 until it has been read
    Value *image, *row;
    Arena arena;
} PieceReader;

PieceReader piece_reader_new(TableStore store, Arena *arena, ReadColumns columns);
void piece_reader_start(PieceReader *reader, const Piece *piece, RowChoice choice);
bool piece_reader_next(PieceReader *reader); // to more rows, which may be none; mostly all at once. False at the end.
// The row id has the index after the reader's columns. NULL after a failure.
const Packed *piece_reader_column(PieceReader *reader, int index);
Chunk piece_reader_chunk(PieceReader *reader); // all that is present, with the row ids last; empty after a failure
void piece_reader_free(PieceReader *reader);
