// Reads a table's rows as they were at a mark, in order of id: its pieces, and in place of each row that has changed
// since, its entry in the undo log. Failures stick to the connection.
#pragma once

#include "store/undo.h"

typedef struct {
    PieceReader pieces;
    UndoReader past;
    RowChoice rest;      // of the pieces, after the one that is being read
    RowChoice rest_past; // of the undo log
    Chunk now;           // what is left of the rows that were last read from a piece
    int batch;           // about how many rows to give next. It grows with each step.
    ChunkBuffer merged;
    Value *row;
} MarkReader;

// Of the ids from `first`. `latest` is the table's last mark. It gives all of them unless some are chosen.
MarkReader mark_reader_new(TableStore store, Arena *arena, ReadColumns columns, Mark at, Mark latest, int64_t first);
// Each choice comes after those before it. The ids must last until they have been read.
void mark_reader_choose(MarkReader *reader, RowChoice choice);
// With the row ids last. It lasts until the next step, and has no rows at the end.
Chunk mark_reader_next(MarkReader *reader);
void mark_reader_free(MarkReader *reader);
