// The verbs of the root's `ctl`, from SQL. Only the job's thread may call.
#pragma once

#include "session/job.h"

bool ctl_run(Job *job, Text verb); // Firn.control; the job is reading
