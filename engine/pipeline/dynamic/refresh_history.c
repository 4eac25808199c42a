// The record of refreshes and of definitions, and the table functions that show it.
#include "base/syntax/redact.h"
#include "base/value/json.h"
#include "pipeline/dynamic/refresh.h"
#include "session/query_id.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "store/refresh_record.h"

#include <inttypes.h>

#define NAMES "NAME SCHEMA_NAME DATABASE_NAME "
#define REFRESH_COLUMNS                                                                                                \
    NAMES "STATE STATE_CODE STATE_MESSAGE QUERY_ID DATA_TIMESTAMP:t REFRESH_START_TIME:t REFRESH_END_TIME:t "          \
          "COMPLETION_TARGET:t QUALIFIED_NAME STATISTICS:o REFRESH_ACTION REINIT_REASON REFRESH_TRIGGER "              \
          "TARGET_LAG_SEC:i"

void history_add_refresh(Job *job, const Object *table, const char *trigger, const Outcome *outcome) {
    const Catalog *catalog = &job->catalog;
    bool failed = outcome->error.code;
    int64_t lag = dynamic_lag(catalog, table->id), previous = STATE_GET(DynamicState, catalog, table->id, data_time);
    const char *counts =
        arena_printf(job->arena, ",\"numCopiedRows\":0,\"numDeletedRows\":%" PRId64 ",\"numInsertedRows\":%" PRId64,
                     outcome->deleted, outcome->inserted);
    int code = outcome->error.sql_code ? outcome->error.sql_code : outcome->error.code;
    RefreshRecord record = {
        .table = table->id,
        .state = outcome->state,
        .code = failed ? arena_printf(job->arena, "%d", code) : "SUCCESS",
        .message = failed ? outcome->error.message : NULL,
        .query_id = query_id_make(job->arena, job->state.version, catalog->write->nonce, (uint16_t)table->id),
        .data_time = job->now,
        .ended = clock_now(&job->firn->clock),
        .target = lag && previous ? previous + lag : 0,
        .statistics = arena_printf(job->arena, "{\"executionTimeMs\":%" PRId64 "%s}", outcome->elapsed / MILLISECOND,
                                   failed ? "" : counts),
        .action = outcome->action,
        .reason = outcome->reason,
        .trigger = trigger,
        .lag_seconds = lag / SECOND};
    refresh_record_add(catalog, &record);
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
                      STATE_GET(DynamicState, catalog, suspender->id, reason));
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

static bool is_shown(Job *job, const Object *table) {
    return object_is_alive(&job->catalog, table) && may_monitor(job, table);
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

// A table, and the names that each row about it has.
typedef struct {
    const Object *table; // NULL if the job may not see its history
    Value name, schema, database, qualified;
} Subject;

static Subject subject_of(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    if (!is_shown(job, table)) return (Subject){0};
    return (Subject){table, value_string(table->name), value_string(object_ancestor_name(catalog, table, KIND_SCHEMA)),
                     value_string(object_ancestor_name(catalog, table, KIND_DATABASE)),
                     value_string(object_full_name(catalog, table))};
}

static const Subject *find_subject(Job *job, Map *known, int64_t id) {
    void **slot = map_slot(known, KEY_OF(id));
    if (!*slot) {
        Subject *subject = NEW(job->arena, Subject);
        *subject = subject_of(job, object_get(&job->catalog, id));
        *slot = subject;
    }
    return *slot;
}

static Value lag_value(int64_t seconds) {
    return seconds ? value_int(seconds) : NULL_VALUE;
}

static bool add_refreshes(Job *job, RecordCursor *refreshes, const Value *prefix, int64_t limit, Rows *out) {
    SCOPED_MAP(known);
    for (RefreshRecord refresh; out->count < limit && refresh_record_next(refreshes, &refresh);) {
        const Subject *subject = find_subject(job, &known, refresh.table);
        if (!subject->table) continue;
        if (!prefix->null && strncasecmp(subject->qualified.text.data, prefix->text.data, prefix->text.size) != 0)
            continue;
        Value row[] = {subject->name,
                       subject->schema,
                       subject->database,
                       value_string(RUN_STATES[refresh.state]),
                       value_string(refresh.code),
                       value_string(run_error_shown(job, subject->table, refresh.message)),
                       value_string(refresh.query_id),
                       value_time(refresh.data_time),
                       value_time(refresh.data_time),
                       value_time(refresh.ended),
                       value_time(refresh.target),
                       subject->qualified,
                       value_string(refresh.statistics),
                       value_string(refresh.action),
                       value_string(refresh.reason),
                       value_string(refresh.trigger),
                       lag_value(refresh.lag_seconds)};
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static bool read_name(Job *job, const Value *name, int64_t *id) {
    const Object *table = name->null ? NULL : resolve_text(job, KIND_DYNAMIC_TABLE, name->text);
    *id = table ? table->id : 0;
    return table || name->null;
}

static bool produce_refreshes(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t id, end = time_or(&args[1], job->now);
    int64_t limit;
    TRY(read_result_limit(job, &args[2], USUAL_RESULTS, &limit));
    TRY(read_name(job, &args[3], &id));
    bool errors_only = !args[5].null && args[5].n;
    SCOPED_RECORDS(refreshes,
                   refresh_records_search(&job->catalog, id, time_or(&args[0], end - DAY), end, errors_only));
    return add_refreshes(job, &refreshes, &args[4], limit, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    SCOPED_RECORDS(refreshes, refresh_records_search(&job->catalog, 0, INT64_MIN, INT64_MAX, false));
    return add_refreshes(job, &refreshes, &NULL_VALUE, INT64_MAX, out);
}

Rows *dynamic_history(Job *job, const Object *table) {
    Rows *rows = job_rows(job, fields_parse(job->arena, REFRESH_COLUMNS));
    SCOPED_RECORDS(refreshes, refresh_records_of(&job->catalog, table->id));
    if (add_refreshes(job, &refreshes, &NULL_VALUE, MOST_RESULTS, rows)) return rows;
    rows_release(rows);
    return NULL;
}

static bool produce_graph(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (!args[0].null && !args[1].null)
        return JOB_FAIL(job, NOWHERE, "AS_OF and HISTORY_START cannot be used together");
    int64_t start = time_or(&args[1], time_or(&args[0], NEVER)), end = time_or(&args[args[1].null ? 0 : 2], NEVER);
    SCOPED_RECORDS(descriptions, description_records_between(&job->catalog, start - !args[1].null, end));
    SCOPED_MAP(known);
    for (DescriptionRecord record; description_record_next(&descriptions, &record);) {
        const Subject *subject = find_subject(job, &known, record.table);
        if (!subject->table) continue;
        // What is true now can have changed through another table: a replaced source, or a suspended one.
        if (args[0].null && args[1].null) {
            record.inputs = inputs_of(job, subject->table);
            record.scheduling_state = scheduling_state(job, subject->table);
        }
        Value row[] = {subject->name,
                       subject->schema,
                       subject->database,
                       subject->qualified,
                       value_string(visible_inputs(job, record.inputs)),
                       value_string(record.lag_type),
                       lag_value(record.lag_seconds),
                       value_string(record.query ? sql_redact_string(job->arena, record.query) : NULL),
                       value_time(record.valid_from),
                       value_time(record.valid_to),
                       value_string(record.scheduling_state),
                       value_string(record.triggers)};
        TRY(rows_add(out, row, job->error));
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
        Subject subject = subject_of(job, table);
        if (!subject.table) continue;
        SCOPED_RECORDS(refreshes, refresh_records_of(catalog, table->id));
        RefreshRecord last = {0};
        bool refreshed = refresh_record_next(&refreshes, &last);
        Value row[] = {subject.name,
                       subject.schema,
                       subject.database,
                       subject.qualified,
                       lag_value(dynamic_lag(catalog, table->id) / SECOND),
                       value_string(lag_type(catalog, table->id)),
                       value_string(scheduling_state(job, table)),
                       value_time(STATE_GET(DynamicState, catalog, table->id, data_time)),
                       value_string(refreshed ? RUN_STATES[last.state] : NULL),
                       value_string(last.code),
                       value_string(run_error_shown(job, table, last.message))};
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static const Function FUNCTIONS[] = {
    {"DYNAMIC_TABLE_REFRESH_HISTORY",
     "DATA_TIMESTAMP_START:t DATA_TIMESTAMP_END:t RESULT_LIMIT:i NAME NAME_PREFIX ERROR_ONLY:b",
     .columns = REFRESH_COLUMNS, .produce = produce_refreshes},
    {"DYNAMIC_TABLE_GRAPH_HISTORY", "AS_OF:t HISTORY_START:t HISTORY_END:t", .produce = produce_graph,
     .columns = NAMES "QUALIFIED_NAME INPUTS:a TARGET_LAG_TYPE TARGET_LAG_SEC:i QUERY_TEXT VALID_FROM:t VALID_TO:t "
                      "SCHEDULING_STATE:o ALTER_TRIGGER:a"},
    {"DYNAMIC_TABLES", "NAME RESULT_LIMIT:i", .produce = produce_tables,
     .columns =
         NAMES "QUALIFIED_NAME TARGET_LAG_SEC:i TARGET_LAG_TYPE SCHEDULING_STATE:o LATEST_DATA_TIMESTAMP:t "
               "LAST_COMPLETED_REFRESH_STATE LAST_COMPLETED_REFRESH_STATE_CODE LAST_COMPLETED_REFRESH_STATE_MESSAGE"},
    {"SNOWFLAKE.ACCOUNT_USAGE.DYNAMIC_TABLE_REFRESH_HISTORY", "", .flags = IS_VIEW, .columns = REFRESH_COLUMNS,
     .produce = produce_usage},
};

IMPURE_FAMILY(DYNAMIC_FUNCTIONS, "Table functions", FUNCTIONS);
