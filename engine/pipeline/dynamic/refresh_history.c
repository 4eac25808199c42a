// The record of refreshes and of definitions, and the table functions that show it.
#include "base/syntax/redact.h"
#include "base/value/json.h"
#include "pipeline/dynamic/refresh.h"
#include "pipeline/run/history.h"
#include "session/query_id.h"
#include "session/resolve.h"
#include "store/description.h"

#include <inttypes.h>

#define NAME_COLUMNS(X)                                                                                                \
    X("NAME", value_string(subject.name))                                                                              \
    X("SCHEMA_NAME", value_string(subject.schema))                                                                     \
    X("DATABASE_NAME", value_string(subject.database))

#define REFRESH_COLUMNS(X)                                                                                             \
    NAME_COLUMNS(X)                                                                                                    \
    X("STATE", value_string(RUN_STATES[run->state]))                                                                   \
    X("STATE_CODE", value_string(state_code(entry->arena, run)))                                                       \
    X("STATE_MESSAGE", value_string(entry->error))                                                                     \
    X("QUERY_ID", value_string(run->query_id))                                                                         \
    X("DATA_TIMESTAMP:t", value_time(run->scheduled))                                                                  \
    X("REFRESH_START_TIME:t", value_time(run->started))                                                                \
    X("REFRESH_END_TIME:t", value_time(run->completed))                                                                \
    X("COMPLETION_TARGET:t", value_time(run->refresh.target))                                                          \
    X("QUALIFIED_NAME", value_string(subject.qualified))                                                               \
    X("STATISTICS:o", value_string(statistics(entry->arena, run)))                                                     \
    X("REFRESH_ACTION", value_string(REFRESH_ACTIONS[run->refresh.action]))                                            \
    X("REINIT_REASON", value_string(run->refresh.reason))                                                              \
    X("REFRESH_TRIGGER", value_string(RUN_ORIGINS[REFRESH_RUN][run->origin]))                                          \
    X("TARGET_LAG_SEC:i", value_unless_zero(run->refresh.lag / SECOND))

#define DESCRIPTION_COLUMNS(X)                                                                                         \
    NAME_COLUMNS(X)                                                                                                    \
    X("QUALIFIED_NAME", value_string(subject.qualified))                                                               \
    X("INPUTS:a", value_string(visible_inputs(job, record.inputs)))                                                    \
    X("TARGET_LAG_TYPE", value_string(record.lag_type))                                                                \
    X("TARGET_LAG_SEC:i", value_unless_zero(record.lag_seconds))                                                       \
    X("QUERY_TEXT", value_string(sql_redact_string(job->arena, record.query)))                                         \
    X("VALID_FROM:t", value_time(record.valid_from))                                                                   \
    X("VALID_TO:t", value_time(record.valid_to))                                                                       \
    X("SCHEDULING_STATE:o", value_string(record.scheduling_state))                                                     \
    X("ALTER_TRIGGER:a", value_string(record.triggers))

#define TABLE_COLUMNS(X)                                                                                               \
    NAME_COLUMNS(X)                                                                                                    \
    X("QUALIFIED_NAME", value_string(subject.qualified))                                                               \
    X("TARGET_LAG_SEC:i", value_unless_zero(dynamic_lag(catalog, table->id) / SECOND))                                 \
    X("TARGET_LAG_TYPE", value_string(lag_type(catalog, table->id)))                                                   \
    X("SCHEDULING_STATE:o", value_string(scheduling_state(job, table)))                                                \
    X("LATEST_DATA_TIMESTAMP:t", value_time(STATE_GET(DynamicState, catalog, table->id, data_time)))                   \
    X("LAST_COMPLETED_REFRESH_STATE", value_string(last.id ? RUN_STATES[last.state] : NULL))                           \
    X("LAST_COMPLETED_REFRESH_STATE_CODE", value_string(last.id ? state_code(job->arena, &last) : NULL))               \
    X("LAST_COMPLETED_REFRESH_STATE_MESSAGE", value_string(run_error_shown(job, table, last.error_message)))

void history_add_refresh(Job *job, const Object *table, RunOrigin origin, const Outcome *outcome) {
    const Catalog *catalog = &job->catalog;
    const Error *error = &outcome->error;
    int64_t lag = dynamic_lag(catalog, table->id);
    int64_t previous = STATE_GET(DynamicState, catalog, table->id, data_time);
    RunRecord record = {
        REFRESH_RUN,
        .object = table->id,
        .origin = origin,
        .scheduled = job->now,
        .started = job->now,
        .completed = clock_now(&job->firn->clock),
        .state = outcome->state,
        .query_id = query_id_make(job->arena, job->state.version, catalog->write->nonce, (uint16_t)table->id),
        .error_code = error->sql_code ? error->sql_code : error->code,
        .error_message = error->code ? error->message : NULL,
        .refresh = {outcome->action, outcome->reason, .target = lag && previous ? previous + lag : 0, .lag = lag,
                    .elapsed = outcome->elapsed, .inserted = outcome->inserted, .deleted = outcome->deleted}};
    run_save(catalog, &record);
}

static void add_time(Job *job, Buffer *out, const char *key, int64_t time) {
    if (time) buffer_printf(out, "\"%s\":\"%s\",", key, time_text(job->arena, time));
}

static const char *scheduling_state(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    const Object *suspender = dynamic_suspender(catalog, table);
    SCOPED_BUFFER(out);
    buffer_char(&out, '{');
    if (suspender)
        buffer_printf(&out, "\"reason_code\":\"%s%s\",", suspender->id == table->id ? "" : "UPSTREAM_",
                      STATE_GET_NAME(DynamicState, catalog, suspender->id, reason));
    else
        add_time(job, &out, "resumed_on", STATE_GET(DynamicState, catalog, table->id, resumed_on));
    buffer_printf(&out, "\"state\":\"%s\",", suspender ? "SUSPENDED" : "ACTIVE");
    if (suspender) add_time(job, &out, "suspended_on", STATE_GET(DynamicState, catalog, suspender->id, suspended));
    return arena_printf(job->arena, "%.*s}", (int)out.size - 1, out.data);
}

static const char *inputs_of(Job *job, const Object *table) {
    IdList sources = link_targets(&job->catalog, table->id, LINK_READS);
    SCOPED_BUFFER(out);
    FOR_EACH (id, sources) {
        const Object *source = object_get(&job->catalog, *id);
        if (!source) continue;
        buffer_printf(&out, "%s{\"kind\":\"%s\",\"name\":", out.size ? "," : "",
                      source->kind == KIND_TABLE ? "TABLE" : "DYNAMIC_TABLE");
        json_add_value(&out, type_of(TYPE_VARCHAR), &(Value){.text = text_of(object_full_name(&job->catalog, source))},
                       NULL);
        buffer_char(&out, '}');
    }
    return arena_printf(job->arena, "[%s]", buffer_string(&out));
}

static const char *lag_type(const Catalog *catalog, int64_t table) {
    return scheduler_is_off(catalog, table) ? NULL : dynamic_lag(catalog, table) ? "USER_DEFINED" : "DOWNSTREAM";
}

void history_add_description(Job *job, const Object *table, const char *trigger) {
    const Catalog *catalog = &job->catalog;
    const char *body = STATE_GET(DynamicState, catalog, table->id, body);
    DescriptionRecord record = {.table = table->id,
                                .inputs = inputs_of(job, table),
                                .scheduling_state = scheduling_state(job, table),
                                .triggers = arena_printf(job->arena, "[\"%s\"]", trigger),
                                .lag_type = lag_type(catalog, table->id),
                                .query = body ? body : STATE_GET(DynamicState, catalog, table->id, dml),
                                .lag_seconds = dynamic_lag(catalog, table->id) / SECOND,
                                .valid_from = job->now};
    description_record_add(catalog, &record);
}

void suspend_because(Job *job, const Object *table, Suspension reason) {
    if (STATE_HAS(DynamicState, &job->catalog, table->id, suspended)) return;
    STATE_SET(DynamicState, &job->catalog, table->id, suspended, job->now);
    STATE_SET(DynamicState, &job->catalog, table->id, last_suspended, job->now);
    STATE_SET_ENUM(DynamicState, &job->catalog, table->id, reason, reason);
    history_add_description(job, table, "SUSPEND");
}

// Of the sources that were recorded, those that the job's role can see.
static const char *visible_inputs(Job *job, const char *inputs) {
    Texts kept = {0};
    Error *error = job->error;
    job->error = &(Error){0};
    for (JsonCursor at = json_open(text_of(inputs)); json_next(&at);) {
        Text text;
        Name name;
        if (!json_member(at.value, text_of("name"), &text)) continue;
        bool parsed = parse_only_name(job->arena, json_string(job->arena, text), &name, job->error);
        const Object *source = parsed ? resolve_any(job, KIND_TABLE, name) : NULL;
        if (source ? access_can_see(job, source) : may_read_all_errors(job)) PUSH(job->arena, kept, at.value);
    }
    job->error = error;
    SCOPED_BUFFER(out);
    json_add_array(&out, kept.items, kept.count);
    return arena_text(job->arena, buffer_string(&out));
}

static const char *state_code(Arena *arena, const RunRecord *run) {
    return run->error_code ? arena_printf(arena, "%" PRId64, run->error_code) : "SUCCESS";
}

static const char *statistics(Arena *arena, const RunRecord *run) {
    const char *counts =
        arena_printf(arena, ",\"numCopiedRows\":0,\"numDeletedRows\":%" PRId64 ",\"numInsertedRows\":%" PRId64,
                     run->refresh.deleted, run->refresh.inserted);
    return arena_printf(arena, "{\"executionTimeMs\":%" PRId64 "%s}", run->refresh.elapsed / MILLISECOND,
                        run->error_code ? "" : counts);
}

static bool add_refresh(Listing *listing, const RunEntry *entry) {
    const RunRecord *run = entry->run;
    RunSubject subject = entry->of;
    return ADD_ROW(listing, REFRESH_COLUMNS);
}

static const History REFRESHES = {REFRESH_RUN, NAMES_OF(REFRESH_COLUMNS), add_refresh};

static bool read_name(Job *job, const Value *name, int64_t *id) {
    const Object *table = name->null ? NULL : resolve_text(job, KIND_DYNAMIC_TABLE, name->text);
    *id = table ? table->id : 0;
    return table || name->null;
}

static bool produce_refreshes(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t end = time_or(&args[1], job->now);
    Listing listing = {job, &REFRESHES, out, {.start = end - DAY, .end = end}};
    TRY(listing_read_range(&listing, args) && read_name(job, &args[3], &listing.search.object));
    if (!args[4].null) listing.prefix = text_copy(job->arena, args[4].text).data;
    listing_read_errors_only(&listing, &args[5]);
    return listing_run(listing);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    return listing_run((Listing){job, &REFRESHES, out});
}

Rows *dynamic_history(Job *job, const Object *table) {
    return listing_rows((Listing){job, &REFRESHES, .search.object = table->id, .limit = MOST_RESULTS});
}

static bool produce_graph(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (!args[0].null && !args[1].null)
        return JOB_FAIL(job, NOWHERE, "AS_OF and HISTORY_START cannot be used together");
    int64_t start = time_or(&args[1], time_or(&args[0], NEVER)), end = time_or(&args[args[1].null ? 0 : 2], NEVER);
    SCOPED_RECORDS(descriptions, description_records_between(&job->catalog, start - !args[1].null, end));
    for (DescriptionRecord record; description_record_next(&descriptions, job->arena, &record);) {
        RunSubject subject = run_subject(job, REFRESH_RUN, record.table);
        if (!subject.object) continue;
        // What is true now can have changed through another table: a replaced source, or a suspended one.
        if (args[0].null && args[1].null) {
            record.inputs = inputs_of(job, subject.object);
            record.scheduling_state = scheduling_state(job, subject.object);
        }
        TRY(rows_add(out, ROW_OF(DESCRIPTION_COLUMNS), job->error));
    }
    return true;
}

static bool produce_tables(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    const Catalog *catalog = &job->catalog;
    Objects tables = object_list(catalog, ACCOUNT_ID, KIND_DYNAMIC_TABLE, 0);
    int64_t id;
    TRY(read_name(job, &args[0], &id));
    FOR_EACH (item, tables) {
        const Object *table = *item;
        if ((id && id != table->id) || (!args[1].null && out->count >= args[1].n)) continue;
        RunSubject subject = run_subject(job, REFRESH_RUN, table->id);
        if (!subject.object) continue;
        RunRecord last = runs_find(catalog, (RunSearch){REFRESH_RUN, .object = table->id});
        TRY(rows_add(out, ROW_OF(TABLE_COLUMNS), job->error));
    }
    return true;
}

static const Function FUNCTIONS[] = {
    {"DYNAMIC_TABLE_REFRESH_HISTORY",
     "DATA_TIMESTAMP_START:t DATA_TIMESTAMP_END:t RESULT_LIMIT:i NAME NAME_PREFIX ERROR_ONLY:b",
     .columns = NAMES_OF(REFRESH_COLUMNS), .produce = produce_refreshes},
    {"DYNAMIC_TABLE_GRAPH_HISTORY", "AS_OF:t HISTORY_START:t HISTORY_END:t", .produce = produce_graph,
     .columns = NAMES_OF(DESCRIPTION_COLUMNS)},
    {"DYNAMIC_TABLES", "NAME RESULT_LIMIT:i", .produce = produce_tables, .columns = NAMES_OF(TABLE_COLUMNS)},
    {"SNOWFLAKE.ACCOUNT_USAGE.DYNAMIC_TABLE_REFRESH_HISTORY", "", .flags = IS_VIEW,
     .columns = NAMES_OF(REFRESH_COLUMNS), .produce = produce_usage},
};

IMPURE_FAMILY(DYNAMIC_FUNCTIONS, "Table functions", FUNCTIONS);
