// Objects that follow files or write them: stages' directory tables, pipes, external tables and Iceberg tables.
// Those that define or alter are called with the job writing, once the object's options are stored. Those that
// refresh need it only to be reading.
#pragma once

#include "ingest/source/mirror.h"
#include "ingest/stage/stage.h"
#include "session/execution.h"
#include "sql/plan/function.h"

bool stage_define(Job *job, const Object *stage);
bool stage_refresh(Execution *execution, const Object *stage);
bool volume_define(Job *job, const Object *volume);
const char *volume_url(Job *job, const Object *volume); // of its first location, which is the one that is used

void pipe_dependencies(Job *job, const Object *pipe); // finds its table and its stage, as its owner
bool pipe_define(Job *job, const CreateStatement *statement, const Object *pipe);
bool pipe_refresh(Job *job, const Object *pipe, Options options, Rows **report);
bool pipe_pause(Job *job, const Object *pipe, bool paused);
bool pipe_reads_external_stage(Job *job, const Object *pipe);
void pipe_cloned(Job *job, const Object *original, const Object *copy); // the copy is paused
bool pipe_start_clone(Job *job,
                      const Object *pipe); // once a clone is resumed, it loads the files that come from then on
typedef struct {
    const char *state, *problem; // the problem, if any, keeps it from loading at all
    bool paused;
    int64_t pending;
    TextList failed; // the files that it could not load, and that are still there unchanged
} PipeStatus;
PipeStatus pipe_status(Job *job, const Object *pipe); // the job may be reading

// Refuses the options that belong to another subtype of table, and once it exists those that cannot change.
bool subtype_check_options(Job *job, const Object *table, Options options, bool altering);

// For the subtypes whose columns are not simply declared. These read no file: a mirror gives the rows, and an Iceberg
// table's columns too.
extern const MirrorSource EXTERNAL_FILES, ICEBERG_FILES;
bool external_define(Job *job, const CreateStatement *statement, const Object *table);
bool iceberg_register(Job *job, const CreateStatement *statement, const Object *table);
void external_dependencies(Job *job, const Object *table); // finds its stage, as its owner
bool external_refresh(Execution *execution, const Object *table);
void iceberg_dependencies(Job *job, const Object *table); // finds its volume, as its owner
bool iceberg_refresh(Execution *execution, const Object *table);

bool iceberg_is_foreign(Job *job, const Object *table); // another catalog's
bool iceberg_define(Job *job, const Object *table);     // one of ours, once it has its columns

bool sources_start(Job *job);
void sources_committed(Firn *firn, const Write *write);

extern const FunctionFamily PIPE_FUNCTIONS, ICEBERG_FUNCTIONS;
