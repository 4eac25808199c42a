// Starts the timers, runs retention sweeps, and moves the manual clock.
#include "frontends/file/maintenance.h"

#include "base/scheduler.h"
#include "ingest/source/source.h"
#include "ingest/stage/stage.h"
#include "pipeline/alert/alert.h"
#include "pipeline/dynamic/dynamic.h"
#include "pipeline/task/run.h"
#include "pipeline/task/runner.h"
#include "session/access.h"
#include "session/stream/retention.h"
#include "session/system_job.h"
#include "store/run_history.h"

#define SYSTEM_JOB(name) static bool name(Job *job, __attribute__((unused)) int64_t id)

static bool delete_expired_runs(Job *job) {
    TRY(job_read(job));
    if (!runs_have_expired(&job->catalog, job->now)) return true;
    TRY(job_write(job));
    runs_delete_expired(&job->catalog, job->now);
    return true;
}

SYSTEM_JOB(sweep) {
    bool deleted;
    return alerts_release_history(job) && retention_sweep(job, &deleted) && delete_expired_runs(job) &&
           job_settle(job, true) &&
           (!deleted || store_compact(job->firn->store, job->waiter, job->lock_wait, job->error));
}

// A sweep that nobody asked for gives way to a transaction that is writing; the next one catches up.
SYSTEM_JOB(sweep_if_free) {
    job->lock_wait = BRIEF_WAIT;
    return sweep(job, 0) || job->error->code == EBUSY;
}

static void sweep_on_time(void *firn, int64_t id, int64_t due) {
    (void)id;
    (void)due;
    system_chore_run(firn, sweep_if_free, "deleting expired history");
    scheduler_set(((Firn *)firn)->scheduler, (TimerKey){sweep_on_time, 0}, clock_now(&((Firn *)firn)->clock) + HOUR);
}

SYSTEM_JOB(start_timers) {
    return tasks_start(job) && dynamics_start(job, false) && alerts_start(job) && sources_start(job);
}

void maintenance_start(Firn *firn) {
    if (firn->read_only || atomic_exchange(&firn->started, true)) return;
    system_job_run_logged(firn, start_timers, 0, "starting tasks, refreshes and pipes");
    if (!firn->clock.manual)
        scheduler_set(firn->scheduler, (TimerKey){sweep_on_time, 0}, clock_now(&firn->clock) + MINUTE);
}

bool maintenance_vacuum(Firn *firn, Waiter *waiter, Error *error) {
    return system_job_run(firn, sweep, 0, waiter, error) && store_compact(firn->store, waiter, 0, error);
}

// Every commit records the time, so an empty one does. If another transaction is writing, its commit will.
SYSTEM_JOB(commit_time) {
    job->lock_wait = BRIEF_WAIT;
    return job->firn->read_only || !job->firn->clock.manual || job_write(job) || job->error->code == EBUSY;
}

bool maintenance_save_clock(Firn *firn, Error *error) {
    return system_job_run(firn, commit_time, 0, NULL, error);
}

static bool after_moving(Firn *firn, Waiter *waiter, Error *error) {
    sessions_expire(firn);
    return firn->read_only || (maintenance_save_clock(firn, error) && store_sync(firn->store, error) &&
                               system_job_run(firn, sweep_if_free, 0, waiter, error));
}

static bool require_manual(Firn *firn, Int128 time, Error *error) {
    if (!firn->clock.manual) return FAIL(error, EINVAL, "the clock is real; to move it, mount with -o clock=manual");
    return (time > 0 && time <= CLOCK_LIMIT) || FAIL(error, EINVAL, "the clock runs only from 1970 to 2250");
}

bool maintenance_advance(Firn *firn, int64_t duration, Waiter *waiter, Error *error) {
    TRY(require_manual(firn, (Int128)clock_now(&firn->clock) + duration, error));
    int64_t target = clock_now(&firn->clock) + duration;
    bool ok;
    firn->hurried++;
    while ((ok = waiter_check(waiter, error) && scheduler_settle(firn->scheduler, waiter, error)) &&
           scheduler_step(firn->scheduler, target))
        sessions_expire(firn);
    firn->hurried--;
    return after_moving(firn, waiter, ok ? error : &(Error){0}) && ok;
}

SYSTEM_JOB(require_empty_store) {
    TRY(job_write(job));
    if (job->state.version > 1 || object_last_id(job->firn->store) > OUTBOX_ID)
        return JOB_FAIL(job, NOWHERE, "the clock can go backward only in a store that is still empty");
    return true;
}

SYSTEM_JOB(redate_built_ins) {
    TRY(job_write(job));
    catalog_redate(&job->catalog, job->now);
    return true;
}

SYSTEM_JOB(replan_refreshes) {
    return job->firn->read_only || (dynamics_start(job, true) && alerts_jump(job) && tasks_record_jump(job));
}

bool maintenance_set_clock(Firn *firn, int64_t time, Waiter *waiter, Error *error) {
    bool backward = time < clock_now(&firn->clock);
    TRY(require_manual(firn, time, error) &&
        (!backward || system_job_run(firn, require_empty_store, 0, waiter, error)));
    clock_set(&firn->clock, time);
    tasks_clock_jumped(firn->tasks);
    TRY(system_job_run(firn, replan_refreshes, 0, waiter, error));
    return (!backward || system_job_run(firn, redate_built_ins, 0, waiter, error)) && after_moving(firn, waiter, error);
}
