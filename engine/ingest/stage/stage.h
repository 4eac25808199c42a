// Stages and the statements that use them.
#pragma once

#include "ingest/stage/place.h"
#include "session/execution.h"
#include "sql/bind/binder.h"
#include "store/run_history.h"

bool run_copy(Execution *execution);
bool run_unload(Execution *execution);
bool run_list(Execution *execution);
bool run_remove(Execution *execution);
bool run_put(Execution *execution);
bool run_get(Execution *execution);

// Upcalls.bind_staged: FROM @stage.
bool bind_staged(Binder *b, const From *from, Relation *out);

// A pipe's COPY. The job has its owner's current, and must be reading.
typedef struct {
    const Object *pipe;
    const CopyStatement *statement;
    const TextList *paths; // NULL for all
    bool arrived;          // they have just come, so they are wanted even if they were there before the pipe
    bool refreshing;       // it is a REFRESH, which also leaves out what a COPY has loaded into the table
} PipeCopy;

bool copy_for_pipe(Job *job, const PipeCopy *request);
// Loads nothing. `failed`, unless it is NULL, gets the files that a pipe will not try again until they change.
bool copy_check(Job *job, const PipeCopy *request, Place *place, StagedFiles *unloaded, TextList *failed);

typedef struct {
    int64_t files, failed, rows; // ever
} PipeCounts;
PipeCounts pipe_counts(const Catalog *catalog, int64_t pipe);

// The parts of a table's or a pipe's memos. A key is a place's key and a path.
enum { MEMO_LOADED = 1, MEMO_PASSED_OVER, MEMO_MIRRORED, MEMO_FIRST_NAMES, MEMO_COUNTS };

extern const char *const LOAD_STATES[RUN_STATE_COUNT]; // as COPY names them

// How the load of one file went.
typedef struct {
    StagedFile file;
    RunState status; // RUN_NONE until it is tried
    int64_t parsed, loaded, errors, limit;
    const char *message, *column; // of the first error
    int64_t line;
} FileLoad;

void loads_add(Job *job, int64_t table, int64_t pipe, const Place *place,
               const FileLoad *load);                                     // the job must be writing
const char *pipe_error_of_file(Job *job, int64_t pipe, const char *path); // NULL unless the job may read it
Rows *pipe_history(Job *job, const Object *pipe);

extern const FunctionFamily LOAD_FUNCTIONS, VALIDATION_FUNCTIONS, INFERENCE_FUNCTIONS, PATH_FUNCTIONS;
