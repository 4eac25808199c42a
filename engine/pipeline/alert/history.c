// The record of alerts' runs, and the functions that tell of them.
#include "base/syntax/redact.h"
#include "pipeline/alert/alert.h"
#include "session/access.h"
#include "sql/bind/disclosure.h"
#include "sql/plan/function.h"
#include "store/alert_record.h"

#define COLUMNS                                                                                                        \
    "NAME DATABASE_NAME SCHEMA_NAME CONDITION CONDITION_QUERY_ID ACTION ACTION_QUERY_ID STATE SQL_ERROR_CODE:i "       \
    "SQL_ERROR_MESSAGE SCHEDULED_TIME:t COMPLETED_TIME:t SCHEDULED_FROM"

void alert_history_add(Job *job, const AlertRun *run, const Error *failure) {
    AlertRecord record = {.alert = run->alert,
                          .scheduled = run->scheduled,
                          .completed = job->now,
                          .state = run->state,
                          .origin = run->origin,
                          .condition_id = run->condition_id,
                          .action_id = run->action_id,
                          .error_code = failure->code ? error_number(failure) : 0,
                          .error_message = failure->code ? failure->message : NULL};
    alert_record_add(&job->catalog, &record);
}

static bool add_run(Job *job, const Object *alert, const AlertRecord *run, Rows *out) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){job->catalog.db, &arena, NULL};
    return rows_add(
        out,
        (Value[]){value_string(alert->name), value_string(object_ancestor_name(catalog, alert, KIND_DATABASE)),
                  value_string(object_ancestor_name(catalog, alert, KIND_SCHEMA)),
                  value_string(sql_redact_string(&arena, STATE_GET(AlertState, catalog, alert->id, condition))),
                  value_string(run->condition_id),
                  value_string(sql_redact_string(&arena, STATE_GET(AlertState, catalog, alert->id, body))),
                  value_string(run->action_id), value_string(RUN_STATES[run->state]),
                  run->state != RUN_NONE ? value_int(run->error_code) : NULL_VALUE,
                  value_string(run_error_shown(job, alert, run->error_message)), value_time(run->scheduled),
                  value_time(run->completed), value_string(run->origin)},
        job->error);
}

// Newest first.
static bool add_runs(Job *job, Objects alerts, int64_t start, int64_t end, int64_t limit, Rows *out) {
    SCOPED_MAP(shown);
    FOR_EACH (alert, alerts) {
        if (!object_is_alive(&job->catalog, *alert) || !may_monitor(job, *alert)) continue;
        *map_slot(&shown, KEY_OF((*alert)->id)) = *alert;
        int64_t next = alert_next_run(job->firn, &job->catalog, *alert, job->now);
        if (next != NEVER && next >= start && next <= end && out->count < limit)
            TRY(add_run(job, *alert, &(AlertRecord){.scheduled = next, .origin = "SCHEDULE"}, out));
    }
    SCOPED_RECORDS(runs, alert_records_between(&job->catalog, MAX(start, runs_kept_since(ALERT_RUNS, job->now)), end));
    for (AlertRecord run; shown.count && out->count < limit && alert_record_next(&runs, &run);) {
        const Object *alert = map_get(&shown, KEY_OF(run.alert));
        if (alert) TRY(add_run(job, alert, &run, out));
    }
    return job_check(job);
}

Rows *alert_history(Job *job, const Object *alert) {
    Rows *rows = job_rows(job, fields_parse(job->arena, COLUMNS));
    if (add_runs(job, (Objects){(Object **)&alert, 1}, 0, job->now, INT64_MAX, rows)) return rows;
    rows_release(rows);
    return NULL;
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    Objects all = object_list(&job->catalog, ACCOUNT_ID, KIND_ALERT, 0), named = {0};
    int64_t limit;
    TRY(read_result_limit(job, &args[2], USUAL_RESULTS, &limit));
    FOR_EACH (alert, all)
        if (args[3].null || !strcasecmp((*alert)->name, text_copy(job->arena, args[3].text).data))
            PUSH(job->arena, named, *alert);
    return add_runs(job, named, time_or(&args[0], 0), time_or(&args[1], NEVER), limit, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    return add_runs(job, object_list(&job->catalog, ACCOUNT_ID, KIND_ALERT, 0), 0, job->now, INT64_MAX, out);
}

enum { SCHEDULED_TIME, LAST_SUCCESS, CONDITION_QUERY, CONFIG };

static bool run_context(Call *c) {
    const AlertRun *run = c->job->session->alert;
    if (!run) return CALL_FAIL(c, "%s can only be called in an alert", c->expr->function->names);
    if (c->tag == CONDITION_QUERY) return give(c, value_string(*run->condition_id ? run->condition_id : NULL));
    if (c->tag != CONFIG) return give(c, value_time(c->tag == SCHEDULED_TIME ? run->scheduled : run->last_success));
    if (!run->config) return give_null(c);
    Text json;
    TRY(json_parse(c->arena, text_of(run->config), &json, c->job->error) &&
        (!c->count || json_follow(&json, c->args[0].text, c->job->error)));
    return json_kind(json) >= JSON_NULL
               ? give_null(c)
               : give_text(c, json_kind(json) == JSON_STRING ? json_string(c->arena, json) : json);
}

static const Function FUNCTIONS[] = {
    {"ALERT_HISTORY", "SCHEDULED_TIME_RANGE_START:t SCHEDULED_TIME_RANGE_END:t RESULT_LIMIT:i ALERT_NAME",
     .columns = COLUMNS, .produce = produce_history},
    {"SNOWFLAKE.ACCOUNT_USAGE.ALERT_HISTORY", "", .flags = IS_VIEW, .columns = COLUMNS, .produce = produce_usage},
    {"SNOWFLAKE.ALERT.SCHEDULED_TIME", ">l", run_context, VOLATILE, SCHEDULED_TIME},
    {"SNOWFLAKE.ALERT.LAST_SUCCESSFUL_SCHEDULED_TIME", ">l", run_context, VOLATILE, LAST_SUCCESS},
    {"SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID", ">s", run_context, VOLATILE, CONDITION_QUERY},
    {"SYSTEM$GET_ALERT_CONFIG", "[s>s", run_context, VOLATILE, CONFIG},
};
IMPURE_FAMILY(ALERT_FUNCTIONS, "Alerts", FUNCTIONS);
