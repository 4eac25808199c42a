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
    const char *refusal;              // why the table cannot gain its columns, or NULL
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
    TextList failed; // before, and left alone now
    Rows *rows, *errors;
    BulkInsert *bulk;
} Copy;

// Reads the statement, and finds the files that have not been loaded.
bool copy_plan(Copy *copy);

// Gives the table the columns that the files have, if it allows that. If it `changed`, the plan must be made again.
bool copy_evolve(Copy *copy, bool *changed);

#define ERROR_COLUMNS                                                                                                  \
    "ERROR FILE LINE:i CHARACTER:i BYTE_OFFSET:i CATEGORY CODE:i SQL_STATE COLUMN_NAME ROW_NUMBER:i ROW_START_LINE:i " \
    "REJECTED_RECORD"
bool copy_keep_errors(const Copy *copy); // for VALIDATE and VALIDATE_PIPE_LOAD; the job must be writing
// The part of a COPY's query id that is known while it runs.
static inline int64_t copy_key(int64_t nonce, uint16_t salt) {
    return nonce << 16 | salt;
}

Memo copy_memo(const Copy *copy, int part);
const char *copy_recall(const Copy *copy, int part, const char *key); // NULL if there is nothing
