// NEXTVAL, on the counters of store/sequences.h. The job must be reading.
#pragma once

#include "session/job.h"

bool sequence_next(Job *job, int64_t sequence, int64_t *value);
int64_t sequence_peek(Job *job, int64_t sequence);
