// Runs the SQL of a task or an alert, in a session of its own and as the role that owns it.
//
// The job comes from system_job_start(). A refresh, a pipe or a procedure has no session of its own, since it is part
// of a transaction that is under way. It takes the same authority (session/owner.h).
#pragma once

#include "session/job.h"

// Gives the job's session the owner's role, the object's schema and its warehouse. The job must be reading.
void body_enter(Job *job, const Object *object);
// Whether the owner may run objects of that kind, on that warehouse or without one.
bool body_is_allowed(Job *job, const Object *object);

// A body of one statement that writes is left uncommitted, so that the caller's record of its success commits with it.
// That is what makes a run exactly-once. Scripts and procedures commit as they go. `noun` is for messages.
bool body_run(Job *job, const char *sql, const char *noun, char query_id[QUERY_ID_SIZE]);
