// Finds the faults of a statement whose semicolon has not come, so that they can fail the write that brought it.
//
// A fault counts only if no later text could mend it. In
//
//     SELECT misspelt FROM absent
//
// ABSENT does, unless there is a schema of that name, whose `.table` could follow. If the table existed, MISSPELT would
// not count until a WHERE had ended the FROM, since a JOIN could bring such a column. Nothing runs and nothing changes.
#pragma once

#include "session/job.h"

// What the statement will need of the store, if it has come far enough to tell.
typedef struct {
    int64_t table;  // that it writes to, or 0
    bool changes;   // it updates, deletes or reads there
    bool adds;      // it only inserts there
    IdList streams; // that it consumes; in the job's arena
} Target;

bool unfinished_check(Job *job, const Unfinished *unfinished, Target *out);
