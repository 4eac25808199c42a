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
    bool matched;   // only the rows that the matcher wants are applied
    Map equal_keys; // for an upsert whose key has several spellings: each key in the file, and its rows as an IdList
    Value *row, *old;
    Arena scratch;
} Commit;

static inline bool commit_omits(const Commit *commit, int index) {
    Text omitted = commit->row[commit->table->columns.count + NOTE_OMITTED].text;
    return omitted.size && omitted.data[index];
}

bool commit_insert(Commit *commit);      // the row in hand, with defaults for what it omits
void commit_look_up_key(Commit *commit); // readies `lookup` for the rows that have its key
bool commit_changes(Commit *commit);     // those of apply.*
