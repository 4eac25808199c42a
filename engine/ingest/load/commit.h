// A loader's rows on their way into the table. The job must be writing.
#pragma once

#include "ingest/load/loader.h"
#include "sql/bind/binder.h"
#include "store/editor.h"
#include "store/table_cursor.h"

typedef struct {
    Loader *loader;
    Origins *origins;
    Job *job;
    Table *table;
    Editor editor;
    Binder binder;
    Expr **defaults;
    RowUpdate update;
    TableCursor lookup;
    Value *row;    // the loader's that is in hand
    Value *merged; // that, with the values that it leaves to a stored row
    Buffer before, after;
    Arena scratch;
} Commit;

static inline bool commit_omits(const Commit *commit, int index) {
    Text omitted = commit->row[commit->table->columns.count + NOTE_OMITTED].text;
    return omitted.size && omitted.data[index];
}

typedef struct {
    int64_t rid;
    Value *values;
} StoredRow;
typedef LIST(StoredRow) StoredRows;

StoredRows commit_read_found(Commit *commit); // by `lookup`; they last as long as the scratch arena

// These are for the row in hand.
bool commit_insert(Commit *commit); // with defaults for what it omits
bool commit_differs(Commit *commit, const Value *stored);
void commit_update(Commit *commit, const StoredRow *stored); // unless it would change nothing

bool commit_changes(Commit *commit); // those of apply.* or upsert.*
