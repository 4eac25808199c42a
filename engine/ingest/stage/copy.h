// What the two halves of COPY INTO a table share: planning it, and carrying it out.
#pragma once

#include "ingest/stage/mapping.h"
#include "ingest/stage/stage.h"
#include "store/memo.h"

typedef enum { ON_ERROR_ABORT, ON_ERROR_CONTINUE, ON_ERROR_SKIP_FILE } OnError;

// What a table or a pipe remembers of a file that it has read. Stores have these letters.
typedef enum { NEVER_LOADED, WAS_LOADED = 'L', WAS_PARTLY_LOADED = 'P', FAILED_TO_LOAD = 'F' } LoadState;
typedef struct {
    LoadState state;
    const char *digest, *stamp; // of what it held then; empty if it was never loaded
} LoadRecord;

static inline bool record_has_rows(LoadRecord record) {
    return record.state == WAS_LOADED || record.state == WAS_PARTLY_LOADED;
}

typedef struct {
    FileLoad load;
    const char *key, *digest;
    LoadRecord known;      // to the pipe, or for a plain COPY to the table
    LoadRecord copied;     // in a pipe's REFRESH, what is known to the table
    bool loaded_otherwise; // by the pipe under another name, or by a COPY
    const char *refusal;   // why the table cannot gain its columns, or NULL
} Candidate;

typedef struct {
    Job *job;
    const PipeCopy *request; // with no pipe for a plain COPY
    Table *table;            // with the columns that it is to gain
    bool evolves;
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
} Copy;

// Reads the statement, and finds the files that have not been loaded.
bool copy_plan(Copy *copy);
bool copy_plan_mapping(Copy *copy); // a part of that

bool copy_plan_evolution(Copy *copy);             // for the columns that the files have, if the table allows that
void copy_evolve(const Copy *copy, Table *table); // gives it them; the job must be writing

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
