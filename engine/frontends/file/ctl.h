// The verbs of the root's `ctl`, from SQL.
#pragma once

#include "session/job.h"

bool ctl_run(Job *job, Text verb); // Upcalls.control; the job is reading
