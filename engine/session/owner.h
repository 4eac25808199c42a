// Stored code acts with the authority of the role that owns it. session/authority.h has the rules.
#pragma once

#include "session/job.h"

// For the code of a view, policy or routine that the job has come to.
Authority authority_of_owner(Job *job, const Object *object);
void job_act_as_owner(Job *job, const Object *object); // and its session with it, from now on

// Whether the code that is running is on the reader's side, and so may see the session's past results.
bool job_shares_session(const Job *job);
