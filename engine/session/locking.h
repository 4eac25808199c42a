// How a job takes its transaction's locks.
//
// DML knows which it needs once it is bound, and takes them before it writes. DDL learns that only by running, so the
// store notes what it changes and refers to: its claims. If another holds one of those locks, or may have used it since
// the job took its snapshot, the work is undone. It then gets the lock, and runs again.
//
// Either way, two statements wait for each other only if they have an object or a name in common.
#pragma once

#include "session/job.h"

// If it has to wait, the job loses its connection first, and must read again. A job that is writing cannot wait: in
// work that claims, it fails so as to run again, and elsewhere it is taken to have its locks.
bool job_lock(Job *job, int64_t object, LockMode mode);
bool job_lock_all(Job *job, IdList objects, LockMode mode);
// Whether it may have missed a commit that a lock of that mode, had it been taken before, would have kept out.
bool job_is_behind(const Job *job, LockMode mode);
bool job_catch_up(Job *job);                                   // reads anew, from the last commit
bool job_lock_latest(Job *job, int64_t object, LockMode mode); // and leaves the job reading the object as it now is

// The work starts to write by itself, and must do nothing that a rollback would leave.
bool job_run_claiming(Job *job, bool (*work)(void *context), void *context);
// For such work, before it does something long: takes the locks for what it has defined. If this fails, so must the
// work.
bool job_claim(Job *job);
bool job_claim_last(Job *job); // likewise, and what it defines afterwards needs none
