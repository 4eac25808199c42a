// What a session starts with.
#pragma once

#include "session/job.h"

// Gives the session its user's identity, default role and parameters. The job must be reading.
void job_sign_in(Job *job);
