// A file on its way into a table. Records are checked as they arrive and set aside, with no lock held, and
// loader_commit() applies them all. One thread at a time.
#pragma once

#include "load/background_scan.h"
#include "load/header.h"
#include "load/scanner.h"
#include "store/bulk_insert.h"

typedef enum { LOAD_APPEND, LOAD_REPLACE, LOAD_UPSERT } LoadMode;

typedef struct {
    Scanner scanner; // first, so that a Scanner is its loader
    Arena arena, scratch;
    LoadMode mode;
    bool may_empty; // a replacement with no header and no rows empties the table, rather than doing nothing
    Table table;    // as it was at the start
    Indexes key;
    Value *defaults; // of the columns whose default is a constant
    bool *computed;  // identities, and defaults such as CURRENT_TIMESTAMP, which are worked out at the commit

    Map keys;             // of JSON Lines, to their columns
    const Scanner *model; // of loader_lay_out_as()
    FieldReader reader;

    Value *row; // the columns, then a byte for each that says whether it was left out; no bytes if none was
    char *omitted;
    Rows *rows;
    Matcher matcher;
    Store *store; // if another core may help
    BackgroundScan *scan;
    BulkInsert *bulk;
} Loader;

// The job must be reading.
Loader *loader_new(Job *job, const Object *table, LoadMode mode, Format format);
// For a file whose start another scanner has laid out already.
void loader_lay_out_as(Loader *loader, const Scanner *other);
void loader_free(Loader *loader);

void loader_start_bulk_insert(Loader *loader, Store *store); // allowed if its commit will be a transaction of its own
bool loader_add(Loader *loader, Text bytes, bool last, Error *error);
bool loader_commit(Loader *loader, Job *job); // may be called again for the rows that follow

// For fsync(). A replacement makes the table equal to its file so far, and goes on as the same file.
bool loader_commit_so_far(Loader *loader, Job *job);

// A loader with the same rows, for the table as it is after a change to its columns.
Loader *loader_adapt(const Loader *loader, Job *job, const Object *table);

// Creates a table for the text in `file`, with the types that lose nothing of it, and loads it.
bool load_new_table(Job *job, const CreateStatement *create, Format format, const Spool *file);
