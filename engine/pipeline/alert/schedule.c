// Runs each alert when it is due, or asked for.
#include "base/scheduler.h"
#include "base/syntax/lexer.h"
#include "pipeline/alert/alert.h"
#include "session/locking.h"
#include "session/resolve.h"
#include "session/system_job.h"

static void on_due(void *firn, int64_t id, int64_t due);

// A time that has passed is run once, however many have.
static int64_t due_time(Firn *firn, const Catalog *catalog, const Object *alert) {
    if (!alert) return NEVER;
    int64_t last =
        MAX(STATE_GET(AlertState, catalog, alert->id, scheduled), STATE_GET(StartState, catalog, alert->id, resumed));
    return alert_next_run(firn, catalog, alert, MIN(last, clock_now(&firn->clock)));
}

static void plan(Firn *firn, const Catalog *catalog, int64_t id) {
    int64_t due = due_time(firn, catalog, object_get(catalog, id));
    scheduler_set(firn->scheduler, (TimerKey){on_due, id}, MAX(due, clock_now(&firn->clock)));
}

// The lock keeps two runs of one alert apart. `asked` is the alert as it was when a run was asked for by hand, or NULL.
static bool run_locked(Job *job, int64_t id, const Object *asked, Error *failure) {
    TRY(job_lock(job, id, TO_CHANGE) && job_read(job));
    const Object *alert = object_get(&job->catalog, id);
    AlertRun run = {id, job->now = clock_now(&job->firn->clock), .origin = asked ? BY_HAND : BY_SCHEDULE};
    if (asked ? !object_is_alive(&job->catalog, alert) || alert->owner != asked->owner
              : due_time(job->firn, &job->catalog, alert) > job->now) {
        plan(job->firn, &job->catalog, id);
        return true;
    }
    if (!asked && !STATE_HAS(AlertState, &job->catalog, id, SCHEDULE)) run.origin = BY_TRIGGER;
    return job_park(job) && alert_run(job, &run, failure);
}

static bool run_if_due(Job *job, int64_t id) {
    return run_locked(job, id, NULL, &(Error){0});
}

static void on_due(void *context, int64_t id, int64_t due) {
    (void)due;
    Firn *firn = context;
    if (!system_job_run_logged(firn, run_if_due, id, "running an alert"))
        scheduler_set(firn->scheduler, (TimerKey){on_due, id}, clock_now(&firn->clock) + RETRY_DELAY);
}

static bool run_as_asked(Job *job, int64_t id) {
    TRY(job_read(job));
    const Object *alert = object_get(&job->catalog, id);
    return !alert || run_locked(job, id, alert, &(Error){0});
}

static void on_request(void *firn, int64_t id, int64_t due) {
    (void)due;
    system_job_run_logged(firn, run_as_asked, id, "running an alert");
}

static bool may_execute(Job *job, const Object *alert) {
    TRY(access_require(job, alert, "OPERATE", NOWHERE));
    if (job->firn->read_only) return FAIL(job->error, EROFS, "the store is open read-only");
    return STATE_HAS(AlertState, &job->catalog, alert->id, SCHEDULE) ||
           JOB_FAIL(job, NOWHERE, "%s runs on new data, and cannot be run by hand", name_text(job->arena, alert->name));
}

bool run_execute_alert(Execution *execution) {
    Job *job = execution->job;
    const Object *alert = job_read(job) ? resolve(job, KIND_ALERT, execution->statement->execute_task.name) : NULL;
    TRY(alert && may_execute(job, alert));

    scheduler_set(job->firn->scheduler, (TimerKey){on_request, alert->id}, job->now);
    return give_status(execution, "Alert %s is scheduled to run immediately.", alert->name);
}

bool alert_execute(Job *job, const Object *alert) {
    Error failure = {0};
    TRY(may_execute(job, alert) && run_locked(job, alert->id, alert, &failure));
    return !failure.code || FAIL(job->error, ECANCELED, "the alert failed: %s", failure.message);
}

static bool waits_for_data(const Catalog *catalog, const Object *alert) {
    return object_is_alive(catalog, alert) && object_is_started(catalog, alert->id) &&
           !STATE_HAS(AlertState, catalog, alert->id, SCHEDULE);
}

static bool watches_exactly(const Catalog *catalog, int64_t alert, IdList tables) {
    IdList watched = link_targets(catalog, alert, LINK_WATCHES);
    FOR_EACH (table, tables)
        if (!ids_contain(watched, *table)) return false;
    FOR_EACH (table, watched)
        if (!ids_contain(tables, *table)) return false;
    return true;
}

// Watches the tables that the condition's names stand for now. If they stand for none, nothing would ever wake the
// alert, so it runs once, and its failure tells why.
static bool watch_again(Job *job, int64_t id) {
    TRY(job_lock(job, id, TO_CHANGE) && job_read(job));
    const Object *alert = object_get(&job->catalog, id);
    if (!waits_for_data(&job->catalog, alert)) return true;
    IdList tables = {0};
    if (!alert_find_watched(job, alert, &tables)) {
        TRY(waiter_check(job->waiter, job->error) && job_check(job));
        *job->error = (Error){0};
        tables = (IdList){0};
    }
    if (watches_exactly(&job->catalog, id, tables)) return true;
    if (!tables.count) {
        AlertRun run = {id, clock_now(&job->firn->clock), .origin = BY_TRIGGER};
        TRY(job_park(job) && alert_run(job, &run, &(Error){0}));
    }
    TRY(job_write(job));
    if (object_get(&job->catalog, id)) alert_watch(&job->catalog, id, tables);
    return true;
}

static void on_redefinition(void *context, int64_t id, int64_t due) {
    (void)due;
    Firn *firn = context;
    if (!system_job_run_logged(firn, watch_again, id, "finding the tables of an alert"))
        scheduler_set(firn->scheduler, (TimerKey){on_redefinition, id}, clock_now(&firn->clock) + RETRY_DELAY);
}

// With `redefined`, names may have come to stand for other tables.
static void plan_all(Firn *firn, const Catalog *catalog, bool redefined) {
    IdList alerts = object_ids_of_kind(catalog, KIND_ALERT);
    FOR_EACH (id, alerts) {
        plan(firn, catalog, *id);
        if (redefined && waits_for_data(catalog, object_get(catalog, *id)))
            scheduler_set(firn->scheduler, (TimerKey){on_redefinition, *id}, clock_now(&firn->clock));
    }
}

bool alerts_start(Job *job) {
    TRY(job_read(job));
    plan_all(job->firn, &job->catalog, true);
    return true;
}

bool alerts_jump(Job *job) {
    TRY(job_read(job));
    Objects alerts = object_list(&job->catalog, ACCOUNT_ID, KIND_ALERT, 0);
    TRY(!alerts.count || job_write(job));
    FOR_EACH (alert, alerts) {
        STATE_SET(AlertState, &job->catalog, (*alert)->id, scheduled, job->now);
        object_touch(&job->catalog, (*alert)->id);
    }
    return true;
}

void alerts_committed(Firn *firn, const Write *write) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){write->db, &arena, NULL};
    if (write->defines || write->objects.count) return plan_all(firn, catalog, write->defines);
    FOR_EACH (table, write->tables) {
        IdList alerts = link_sources(catalog, *table, LINK_WATCHES);
        FOR_EACH (alert, alerts) plan(firn, catalog, *alert);
    }
}
