// What the two halves of COPY INTO a table share: planning it, and carrying it out.
// Only the job's thread may call.
#pragma once

#include "stage/mapping.h"
#include "stage/stage.h"
#include "store/bulk_insert.h"
#include "store/memo.h"

typedef enum { ON_ERROR_ABORT, ON_ERROR_CONTINUE, ON_ERROR_SKIP_FILE } OnError;

typedef struct {
    FileLoad load;
    const char *key, *known, *digest; // `known` is what the record of loads had for it
    bool renamed;                     // a pipe has loaded it under another name
} Candidate;

typedef struct {
    Job *job;
    const PipeCopy *request; // with no pipe for a plain COPY
    Table *table;
    Place place;
    Options options;
    FileFormat format;
    Mapping *mapping;
    OnError on_error;
    int64_t error_limit;
    bool percent;
    const char *validation;
    int64_t wanted_rows; // of VALIDATION_MODE = RETURN_n_ROWS
    LIST(Candidate) files;
    Rows *rows, *errors;
    BulkInsert *bulk;
} Copy;

// Reads the statement, and finds the files that have not been loaded.
bool copy_plan(Copy *copy);

Memo copy_memo(const Copy *copy, int part);
const char *copy_recall(const Copy *copy, int part, const char *key); // NULL if there is nothing
