// One run of an alert: its condition, its action, and the record of both.
#include "pipeline/alert/alert.h"
#include "pipeline/run/body.h"
#include "session/client/client.h"
#include "session/option.h"
#include "session/stream/retention.h"
#include "session/stream/stream.h"
#include "session/system_job.h"

#include <stdio.h>

// A table that was made since the alert last looked needs no history, since all its rows are new.
static bool check_history(Job *job, int64_t alert, Span span) {
    const Catalog *catalog = &job->catalog;
    IdList tables = link_targets(catalog, alert, LINK_WATCHES);
    FOR_EACH (table, tables)
        if (!mark_at(catalog, *table, span.from.version).version &&
            STATE_GET(TableState, catalog, *table, born) <= span.from.version)
            return FAIL(job->error, ESTALE, "it cannot tell which rows of %s are new: that is past retention",
                        object_name_of(catalog, *table));
    return true;
}

static bool attempt(Job *job, AlertRun *run, const Object *alert, const Span *span) {
    const char *condition = STATE_GET(AlertState, &job->catalog, alert->id, condition),
               *action = STATE_GET(AlertState, &job->catalog, alert->id, body);
    bool on_new_data = !STATE_HAS(AlertState, &job->catalog, alert->id, SCHEDULE);
    run->state = RUN_FAILED;
    TRY(job_settle(job, body_is_allowed(job, alert) && (!on_new_data || check_history(job, alert->id, *span))));

    run->state = RUN_CONDITION_FAILED;
    SCOPED_REQUEST(test, job, source_of(condition));
    job->session->new_rows = on_new_data ? span : NULL;
    bool ok = request_execute(&test);
    job->session->new_rows = NULL;
    TRY(ok);
    snprintf(run->condition_id, sizeof run->condition_id, "%s", test.query_id);
    if (!test.result->count) {
        run->state = RUN_CONDITION_FALSE;
        return true;
    }

    run->state = RUN_ACTION_FAILED;
    TRY(body_run(job, action, "action", run->action_id));
    run->state = RUN_TRIGGERED;
    return true;
}

static bool record(Job *job, const AlertRun *run, int64_t version, const Error *failure) {
    TRY(job_write(job));
    const Catalog *catalog = &job->catalog;
    const Object *alert = object_get(catalog, run->alert);
    if (!alert) return true;
    RunRecord record = {ALERT_RUN,
                        .object = run->alert,
                        .origin = run->origin,
                        .scheduled = run->scheduled,
                        .completed = job->now,
                        .state = run->state,
                        .query_id = *run->action_id ? run->action_id : NULL,
                        .error_code = failure->code ? error_number(failure) : 0,
                        .error_message = failure->code ? failure->message : NULL,
                        .alert.condition_id = *run->condition_id ? run->condition_id : NULL};
    run_save(catalog, &record);
    if (run->origin != BY_HAND) STATE_SET(AlertState, catalog, alert->id, scheduled, run->scheduled);
    offset_save(catalog, alert, (Offset){version});
    if (failure->code) {
        object_count_failure(catalog, alert->id, job->now,
                             STATE_OPTION(AlertState, catalog, alert, SUSPEND_ALERT_AFTER_NUM_FAILURES));
    } else {
        STATE_SET(AlertState, catalog, alert->id, succeeded, run->scheduled);
        STATE_CLEAR(StartState, catalog, alert->id, failures);
    }
    job->firn->journal.counters[failure->code ? COUNT_ALERTS_FAILED : COUNT_ALERTS_SUCCEEDED]++;
    object_touch(catalog, alert->id);
    if (failure->code)
        journal_add(&job->firn->journal, job->now, "alert %s %s: %s", alert->name, RUN_STATES[run->state],
                    failure->message);
    return true;
}

static bool run_as_owner(Job *job, AlertRun *run, Error *failure) {
    Session *session = job->session;
    const Catalog *catalog = &job->catalog;
    const Object *alert = job_read(job) ? object_get(catalog, run->alert) : NULL;
    if (!alert) return job_check(job);
    body_enter(job, alert);
    session->alert = run;
    run->config = STATE_GET(AlertState, catalog, alert->id, CONFIG);
    run->last_success = STATE_GET(AlertState, catalog, alert->id, succeeded);
    Span span = {offset_load(catalog, alert), job->state.version, .mode = APPEND_ONLY};
    if (!attempt(job, run, alert, &span)) {
        *failure = *job->error;
        transaction_rollback(session);
        TRY(waiter_check(job->waiter, job->error)); // one that is cancelled stays due
    }
    job->now = clock_now(&job->firn->clock);
    return job_settle(job, record(job, run, span.to, failure)) && transaction_commit(session, job->waiter, job->error);
}

bool alert_run(Job *outer, AlertRun *run, Error *failure) {
    Job job;
    system_job_start(&job, outer->firn, AS_NOBODY, outer->waiter, outer->error);
    return system_job_finish(&job, run_as_owner(&job, run, failure));
}

// Whether it has no new rows to look at, and yet keeps history that has expired.
static bool holds_history_idly(Job *job, const Object *alert) {
    const Catalog *catalog = &job->catalog;
    if (!object_is_started(catalog, alert->id)) return false;
    if (alert_next_run(job->firn, catalog, alert, job->now) != NEVER) return false;
    int64_t seen = offset_load(catalog, alert).version;
    IdList tables = link_targets(catalog, alert->id, LINK_WATCHES);
    FOR_EACH (id, tables) {
        const Object *table = object_get(catalog, *id);
        if (table && seen < retention_horizon(job, table)) return true;
    }
    return false;
}

bool alerts_release_history(Job *job) {
    TRY(job_read(job));
    Objects alerts = object_list(&job->catalog, ACCOUNT_ID, KIND_ALERT, 0);
    FOR_EACH (alert, alerts) {
        if (!holds_history_idly(job, *alert)) continue;
        TRY(job_write(job));
        if (holds_history_idly(job, *alert)) // rows may have come before the write lock did
            offset_save(&job->catalog, *alert, (Offset){job->state.version});
    }
    return job_settle(job, true);
}
