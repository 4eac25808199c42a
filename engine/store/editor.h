// The one way that a table's rows change: it keeps the undo log and the mark. Values already have their columns'
// types. Failures stick to the connection.
#pragma once

#include "store/batch.h"
#include "store/share.h"
#include "store/statistics.h"
#include "store/undo.h"

typedef struct {
    const Catalog *catalog;
    Table *table;
    Mark mark;
    int64_t inserted, updated, deleted;

    Arena batch_arena; // inserts wait here, to go many to a statement
    Value *batch;
    int batched, batch_rows;
    DbQuery insert_many, insert_one, save, remove; // each is prepared when it is first needed
    Unsharer unsharer;
    Sketch *sketches;  // of the values written
    int64_t first_row; // the last id that they do not cover
} Editor;

// New values for the same columns of many rows.
typedef struct {
    Indexes columns;
    Batch batch; // each row's id, then the values
    Value *row;  // room for one such
} RowUpdate;

void editor_open(Editor *editor, const Catalog *catalog, Table *table, int64_t now);
void editor_insert(Editor *editor, const Value *row);
void editor_flush(Editor *editor); // so that a query sees the rows that were inserted
bool editor_insert_all(Editor *editor, const Rows *rows, Waiter *waiter, Error *error); // their first columns
// The row may keep its old values until the updates are ended, so none may be updated twice, or also deleted.
void editor_update(Editor *editor, RowUpdate *update, int64_t rid, const Value *values);
void editor_end_updates(Editor *editor, RowUpdate *update);
void editor_delete(Editor *editor, int64_t rid);
void editor_truncate(Editor *editor);

// Fills an empty table with another's rows as they were at a mark, under the same row ids.
void editor_copy(Editor *editor, const Table *source, Mark at);

// The next value of an identity column, in that column's type.
bool editor_next_identity(Editor *editor, int index, Value *out, Error *error);

void editor_close(Editor *editor);
static inline int64_t editor_next_rid(const Editor *editor) {
    return editor->mark.last_row + editor->batched + 1;
}
