// ALERT_HISTORY, and the functions that tell a run about itself.
#include "pipeline/run/history.h"
#include "base/syntax/redact.h"
#include "pipeline/alert/alert.h"

#define COLUMNS(X)                                                                                                     \
    X("NAME", value_string(entry->of.name))                                                                            \
    X("DATABASE_NAME", value_string(entry->of.database))                                                               \
    X("SCHEMA_NAME", value_string(entry->of.schema))                                                                   \
    X("CONDITION",                                                                                                     \
      value_string(sql_redact_string(entry->arena, STATE_GET(AlertState, catalog, run->object, condition))))           \
    X("CONDITION_QUERY_ID", value_string(run->alert.condition_id))                                                     \
    X("ACTION", value_string(sql_redact_string(entry->arena, STATE_GET(AlertState, catalog, run->object, body))))      \
    X("ACTION_QUERY_ID", value_string(run->query_id))                                                                  \
    X("STATE", value_string(RUN_STATES[run->state]))                                                                   \
    X("SQL_ERROR_CODE:i", run->state == RUN_NONE ? NULL_VALUE : value_int(run->error_code))                            \
    X("SQL_ERROR_MESSAGE", value_string(entry->error))                                                                 \
    X("SCHEDULED_TIME:t", value_time(run->scheduled))                                                                  \
    X("COMPLETED_TIME:t", value_time(run->completed))                                                                  \
    X("SCHEDULED_FROM", value_string(RUN_ORIGINS[ALERT_RUN][run->origin]))

static bool add_run(Listing *listing, const RunEntry *entry) {
    const RunRecord *run = entry->run;
    const Catalog *catalog = &(Catalog){listing->job->catalog.db, entry->arena, NULL};
    return ADD_ROW(listing, COLUMNS);
}

static bool plan_runs(Listing *listing) {
    Job *job = listing->job;
    Objects alerts = object_list(&job->catalog, ACCOUNT_ID, KIND_ALERT, 0);
    FOR_EACH (alert, alerts) {
        int64_t next = alert_next_run(job->firn, &job->catalog, *alert, job->now);
        RunRecord run = {ALERT_RUN, .object = (*alert)->id, .origin = BY_SCHEDULE, .scheduled = next};
        if (next != NEVER) TRY(listing_offer_planned(listing, &run, NULL));
    }
    return true;
}

static const History ALERTS = {ALERT_RUN, NAMES_OF(COLUMNS), add_run, plan_runs};

static Listing runs_until(Job *job, Rows *out, int64_t end) {
    return (Listing){job, &ALERTS, out, {.start = runs_kept_since(ALERT_RUN, job->now), .end = end}, .planned = true};
}

Rows *alert_history(Job *job, const Object *alert) {
    Listing listing = runs_until(job, NULL, job->now);
    listing.search.object = alert->id;
    return listing_rows(listing);
}

static bool produce_history(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    Listing listing = runs_until(job, out, NEVER);
    TRY(listing_read_range(&listing, args));
    listing.search.start = MAX(listing.search.start, runs_kept_since(ALERT_RUN, job->now));
    listing.search.name = name_argument(job, &args[3]);
    return listing_run(listing);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    return listing_run(runs_until(job, out, job->now));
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
     .columns = NAMES_OF(COLUMNS), .produce = produce_history},
    {"SNOWFLAKE.ACCOUNT_USAGE.ALERT_HISTORY", "", .flags = IS_VIEW, .columns = NAMES_OF(COLUMNS),
     .produce = produce_usage},
    {"SNOWFLAKE.ALERT.SCHEDULED_TIME", ">l", run_context, VOLATILE, SCHEDULED_TIME},
    {"SNOWFLAKE.ALERT.LAST_SUCCESSFUL_SCHEDULED_TIME", ">l", run_context, VOLATILE, LAST_SUCCESS},
    {"SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID", ">s", run_context, VOLATILE, CONDITION_QUERY},
    {"SYSTEM$GET_ALERT_CONFIG", "[s>s", run_context, VOLATILE, CONFIG},
};
IMPURE_FAMILY(ALERT_FUNCTIONS, "Alerts", FUNCTIONS);
