// A loader's rows on their way into the table. The job must be writing.
#pragma once

#include "ingest/load/loader.h"
#include "sql/bind/binder.h"
#include "store/editor.h"
#include "store/table_scan.h"

typedef struct {
    Loader *loader;
    Origins *origins;
    Job *job;
    Table *table;
    Editor editor;
    Binder binder;
    Expr **defaults;
    Indexes changing; // the columns that an update sets
    Value *row;       // the loader's that is in hand
    Value *merged;    // that, with the values that it leaves to a stored row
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

// A loader's rows are taken a window at a time, and the stored rows that they concern are read in one batch.
enum { WINDOW_ROWS = 1 << 16, WINDOW_BYTES = 8 << 20 };

// These are for the row in hand.
bool commit_insert(Commit *commit); // with defaults for what it omits
bool commit_differs(Commit *commit, const Value *stored);
bool commit_update(Commit *commit, const StoredRow *stored); // false if it would change nothing. It leaves `merged`.

bool commit_changes(Commit *commit); // those of apply.* or upsert.*
