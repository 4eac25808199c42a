// A table's past.
//
// Before a row is updated or deleted, it is copied to the table's undo log. Each version that changes the table leaves
// a mark with its highest row id and its last undo entry. The table at a mark is the rows up to that id, each as its
// first undo entry after the mark has it, or as it is now if it has none.
//
// The log is kept in blocks, each of which is a piece (store/piece.h) under the number of its last entry. No block
// spans a mark. Failures stick to the connection.
#pragma once

#include "base/sorter.h"
#include "store/piece_reader.h"

// Each appends a block and moves the mark on. The first takes rows as rows_store() does.
void undo_add_rows(const TableStore *store, ChunkBuffer *rows, Mark *mark);
// False if the piece has recent rows. The values that they hide would outlast their own history.
bool undo_add_piece(const TableStore *store, const Piece *piece, Mark *mark);

int64_t undo_next_block(const TableStore *store, int64_t after); // the last entry of the block that follows one

// Gives the rows that have entries in a stretch of the log, in order of id, each as the first of those has it.
typedef struct {
    PieceReader blocks;
    int64_t after, upto; // the entries
    int64_t first, last; // the ids
    bool listed;
    Sorter entries; // a row's id, its block and about its size
    ChunkBuffer rows;
    Arena arena;
} UndoReader;

UndoReader undo_reader_new(TableStore store, Arena *arena, ReadColumns columns, int64_t after, int64_t upto,
                           RowChoice ids);
int64_t undo_reader_peek(UndoReader *reader, int64_t from); // passes over ids below that; INT64_MAX at the end
// At most `most` more of those that are chosen, with the row ids last. It has no rows if there are none.
Chunk undo_reader_next(UndoReader *reader, RowChoice choice, int most);
void undo_reader_rewind(UndoReader *reader);
void undo_reader_free(UndoReader *reader);

// Whether history_forget() would find anything.
bool history_reaches_before(const Catalog *catalog, int64_t table, int64_t version);
// Deletes what only versions before `version` need, until the database has `enough` free pages. True if that was all.
// It needs the write lock.
bool history_forget(const Catalog *catalog, int64_t table, int64_t version, int64_t enough);
