// How far back tables can be read, and the deletion of what has expired.
#pragma once

#include "session/job.h"

// Fail with ESTALE unless the table's retention time still covers that version or time. The job must be reading.
bool retention_require_version(Job *job, const Object *table, int64_t version, Position at);
bool retention_version_at(Job *job, const Object *table, Int128 time, Position at, int64_t *version);

// The oldest version that time travel can reach.
int64_t retention_horizon(Job *job, const Object *table);

bool retention_keeps_dropped(Job *job, const Object *object);

// Deletes the history that neither time travel nor a stream needs, and dropped objects past their retention.
// It goes in small transactions, so it needs little room. `freed` says whether there is space to give back.
bool retention_sweep(Job *job, bool *freed);
