// The one way that a table's rows change. It keeps the undo log, the indexes and the mark in step with them.
//
// Changes wait in the editor, and no scan sees them, until it is flushed or closed. Values already have their columns'
// types. Failures stick to the connection.
#pragma once

#include "base/sorter.h"
#include "store/piece.h"
#include "store/statistics.h"

typedef struct {
    const Catalog *catalog;
    Table *table;
    TableStore store;
    Waiter *waiter;
    Mark mark;
    int64_t inserted, updated, deleted; // so far

    ChunkBuffer new_rows;
    Value *row;
    Spool edits;  // for each update, the image of its new values
    Sorter order; // for each update and deletion: the row's id, and the start and size of that image
    int64_t edit_count;

    Sketch *sketches;  // of the values written
    int64_t first_row; // the last id that they do not cover
} Editor;

void editor_open(Editor *editor, const Catalog *catalog, Table *table, int64_t now, Waiter *waiter);
void editor_insert(Editor *editor, const Value *row);
bool editor_insert_all(Editor *editor, const Rows *rows, Error *error); // their first columns
void editor_insert_piece(Editor *editor,
                         Piece piece); // a new segment, whose rows get the next ids. Before any other row.
// The row must exist. It may be one that this editor has inserted or updated.
void editor_update(Editor *editor, int64_t rid, Indexes columns, const Value *values);
void editor_delete(Editor *editor, int64_t rid);
void editor_truncate(Editor *editor);

// Fills an empty table with another's rows as they were at a mark, under the same row ids. It shares their segments, so
// the columns of both must have the same ids.
void editor_copy(Editor *editor, const Table *source, Mark at);

// The next value of an identity column, in that column's type.
bool editor_next_identity(Editor *editor, int index, Value *out, Error *error);

// The id that the next row will have. It holds until the job's next snapshot.
static inline int64_t editor_next_rid(const Editor *editor) {
    return editor->mark.last_row + 1;
}

void editor_flush(Editor *editor);
void editor_close(Editor *editor);

// Between store/editor.c and store/edits.c, which carries out the updates and deletions that wait.
enum { EDIT_ID, EDIT_START, EDIT_SIZE, EDIT_WIDTH }; // the words of an edit; a deletion has the size 0
void edits_apply(Editor *editor);
