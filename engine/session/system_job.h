// Jobs that the engine starts itself.
// Any thread may start one.
#pragma once

#include "session/job.h"

#define RETRY_DELAY (10 * SECOND) // after a system job that the store itself failed

// Starts a job in a session of its own, which system_job_finish() frees. One that is AS_NOBODY has no privilege until
// it acts as an object's owner (session/owner.h).
typedef enum { AS_NOBODY, AS_ADMINISTRATOR } SystemRole;
void system_job_start(Job *job, Firn *firn, SystemRole role, Waiter *waiter, Error *error);
bool system_job_finish(Job *job, bool ok);

// Runs a job as ACCOUNTADMIN. `waiter` may be NULL.
bool system_job_run(Firn *firn, bool (*work)(Job *job, int64_t id), int64_t id, Waiter *waiter, Error *error);

// Likewise for a timer's work: unmounting cancels it, and a failure goes to the log.
bool system_job_run_logged(Firn *firn, bool (*work)(Job *job, int64_t id), int64_t id, const char *what);
// Likewise for upkeep in short transactions. A user's LOCK_TIMEOUT does not run out on it.
bool system_chore_run(Firn *firn, bool (*work)(Job *job, int64_t id), const char *what);
void system_jobs_stop(Firn *firn);

// Commits a system job that set `bookkeeping`, and brings it to the disk if it changed a table.
bool system_job_commit(Job *job);

// A job on the same connection and in the same transaction as `outer`, but with the role and schema of an object's
// owner and none of the outer session's settings or temporary tables.
void job_start_within(Job *inner, Job *outer, const Object *object);
void job_finish_within(Job *inner);

// Runs a step of a job that is writing, and undoes it if it fails. False if the transaction cannot go on: it was
// cancelled, or the store failed. Otherwise `ok` says how the step went.
bool job_attempt(Job *job, bool (*step)(void *context), void *context, bool *ok);
