// Compacts tables and extends their indexes. Each step is a short transaction of its own, which locks the table as an
// UPDATE does. If the lock is not to be had soon, the work is left for another time.
#pragma once

#include "session/job.h"

bool upkeep_do(Job *job, Upkeep upkeep);
// Rewrites the segments that may hide values which have expired. `changed` is set if there were any.
bool upkeep_scrub_all(Job *job, bool *changed);
