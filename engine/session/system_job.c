// Sessions for the engine's own jobs, and jobs within jobs.
#include "session/system_job.h"

#include "session/access.h"
#include "session/owner.h"
#include "session/resolve.h"

#define STOPPING "the store is being unmounted"

void system_job_start(Job *job, Firn *firn, SystemRole role, Waiter *waiter, Error *error) {
    job_start(job, session_new(firn, "SYSTEM", role == AS_ADMINISTRATOR), waiter, error);
}

bool system_job_finish(Job *job, bool ok) {
    ok = job_finish(job, ok);
    session_free(job->session);
    return ok;
}

bool system_job_run(Firn *firn, bool (*work)(Job *, int64_t), int64_t id, Waiter *waiter, Error *error) {
    CLEANUP(waiter_destroy) Waiter own;
    Job job;
    waiter_init(&own);
    system_job_start(&job, firn, AS_ADMINISTRATOR, waiter ? waiter : &own, error);
    return system_job_finish(&job, work(&job, id));
}

static void enlist(Firn *firn, Waiter *waiter, bool running) {
    LOCKED(&firn->mutex);
    uintptr_t address = (uintptr_t)waiter;
    if (running)
        *map_slot(&firn->system_jobs, KEY_OF(address)) = waiter;
    else
        map_remove(&firn->system_jobs, KEY_OF(address));
    if (firn->stopped) waiter_cancel(waiter, STOPPING);
}

static bool run_logged(Firn *firn, bool (*work)(Job *, int64_t), int64_t id, const char *what, bool chore) {
    Waiter waiter;
    Error error;
    waiter_init(&waiter);
    waiter.chore = chore;
    enlist(firn, &waiter, true);
    bool ok = waiter_check(&waiter, &error) && system_job_run(firn, work, id, &waiter, &error);
    enlist(firn, &waiter, false);
    if (!ok && !waiter.cancelled) journal_failure(&firn->journal, clock_now(&firn->clock), what, &error);
    waiter_destroy(&waiter);
    return ok;
}

bool system_job_run_logged(Firn *firn, bool (*work)(Job *, int64_t), int64_t id, const char *what) {
    return run_logged(firn, work, id, what, false);
}

bool system_chore_run(Firn *firn, bool (*work)(Job *, int64_t), const char *what) {
    return run_logged(firn, work, 0, what, true);
}

static void cancel(void *waiter, void *unused) {
    (void)unused;
    waiter_cancel(waiter, STOPPING);
}

void system_jobs_stop(Firn *firn) {
    LOCKED(&firn->mutex);
    firn->stopped = true;
    map_each(&firn->system_jobs, cancel, NULL);
}

bool system_job_commit(Job *job) {
    bool changed = job->catalog.write && job->catalog.write->tables.count;
    return job_settle(job, true) && (!changed || job->firn->hurried || store_sync(job->firn->store, job->error));
}

void job_start_within(Job *inner, Job *outer, const Object *object) {
    system_job_start(inner, outer->firn, AS_NOBODY, outer->waiter, outer->error);
    inner->session->trace = outer->session->trace;
    inner->outer = outer;
    inner->catalog.db = outer->catalog.db;
    inner->catalog.write = outer->catalog.write;
    job_act_as_owner(inner, object);
    inner->verified = true;
    inner->state = outer->state;
    inner->now = outer->now;
    inner->activity = outer->activity;
    // The rows that the work reads are for the object's owner to count, and not for whoever set it off.
    if (outer->profile && access_has(outer, object, "OWNERSHIP")) inner->profile = outer->profile;
}

void job_finish_within(Job *inner) {
    inner->catalog.db = NULL;
    inner->catalog.write = NULL;
    system_job_finish(inner, true);
}

bool job_attempt(Job *job, bool (*step)(void *), void *context, bool *ok) {
    Write *write = job->catalog.write;
    TRY(job_check(job));
    Savepoint savepoint = write_save(write);
    TRY(db_check(write->db, job->error));
    *ok = step(context);
    *ok = db_check(write->db, job->error) && *ok;
    if (*ok) {
        write_keep(write, savepoint);
        return true;
    }
    bool store_failed = db_failure_code(write->db) == EIO || job->error->code == ENOSPC;
    return write_undo(write, savepoint) && !store_failed && waiter_check(job->waiter, job->error);
}
