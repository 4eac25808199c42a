// The mtime of an object's files: the last time at which what they show can have changed.
#pragma once

#include "session/job.h"

// Notes the time on each object whose definition or name the transaction has changed. For the holder of the write lock.
void modified_record(Write *write, int64_t now);

// The job must be reading.
int64_t modified_time(Job *job, const Object *object);
