// The record of refreshes and of definitions, and the table functions that show it.
#include "dynamic/refresh.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"
#include "syntax/redact.h"
#include "value/json.h"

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
    DB_RUN(catalog->db, "INSERT INTO refreshes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INT(table->id),
           STR(outcome->state),
           STR(failed ? arena_printf(job->arena, "%d",
                                     outcome->error.sql_code ? outcome->error.sql_code : outcome->error.code)
                      : "SUCCESS"),
           STR(failed ? outcome->error.message : NULL),
           STR(query_id_make(job->arena, job->state.version, catalog->write->nonce, (uint16_t)table->id)),
           INT(job->now), INT(clock_now(&job->firn->clock)), INT(lag && previous ? previous + lag : 0),
           STR(arena_printf(job->arena, "{\"executionTimeMs\":%" PRId64 "%s}", outcome->elapsed / MILLISECOND,
                            failed ? "" : counts)),
           STR(outcome->action), STR(outcome->reason), STR(trigger), INT(lag / SECOND));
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
    DB_RUN(catalog->db, "UPDATE descriptions SET valid_to = ? WHERE object = ? AND NOT valid_to", INT(job->now),
           INT(table->id));
    DB_RUN(catalog->db, "INSERT INTO descriptions VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?)", INT(table->id),
           STR(inputs_of(job, table)), STR(lag_type(catalog, table->id)), INT(dynamic_lag(catalog, table->id) / SECOND),
           STR(body ? body : STATE_GET(DynamicState, catalog, table->id, dml)), INT(job->now),
           STR(scheduling_state(job, table)), STR(arena_printf(job->arena, "[\"%s\"]", trigger)));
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

static const char *text_shown(Job *job, const Object *table, const char *column, const char *text) {
    if (!text) return NULL;
    if (word_in("STATE_MESSAGE LAST_COMPLETED_REFRESH_STATE_MESSAGE", column)) return run_error_shown(job, table, text);
    if (same(column, "QUERY_TEXT")) return sql_redact_string(job->arena, text);
    return same(column, "INPUTS") ? visible_inputs(job, text) : text;
}

// The query gives the table's id, and then the columns other than the names.
static bool add_row(Job *job, const DbQuery *query, const Object *table, Rows *out) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){job->catalog.db, &arena, NULL};
    const char *names[] = {table->name, object_ancestor_name(catalog, table, KIND_SCHEMA),
                           object_ancestor_name(catalog, table, KIND_DATABASE), object_full_name(catalog, table)};
    Value *row = NEW_ARRAY(&arena, Value, out->fields.count);
    for (int i = 0, next = 1; i < out->fields.count; i++) {
        int name = word_index(NAMES "QUALIFIED_NAME", text_of(out->fields.items[i].name));
        row[i] = name >= 0 ? value_string(names[name])
                 : type_holds_text(out->fields.items[i].type)
                     ? value_string(text_shown(job, table, out->fields.items[i].name, db_text(query, next++, &arena)))
                     : value_time(db_int(query, next++));
    }
    return rows_add(out, row, job->error);
}

static bool add_rows(Job *job, DbQuery *query, const Value *prefix, int64_t limit, Rows *out) {
    SCOPED_MAP(shown); // by id: the table, or NULL
    SCOPED_MAP(known);
    while (out->count < limit && db_next(query)) {
        int64_t id = db_int(query, 0);
        Object *table = map_add(&known, KEY_OF(id)) ? object_get(&job->catalog, id) : NULL;
        if (table && is_shown(job, table) &&
            (prefix->null ||
             !strncasecmp(object_full_name(&job->catalog, table), prefix->text.data, prefix->text.size)))
            *map_slot(&shown, KEY_OF(id)) = table;
        if ((table = map_get(&shown, KEY_OF(id)))) TRY(add_row(job, query, table, out));
    }
    return true;
}

#define SELECT_REFRESHES                                                                                               \
    "SELECT object, state, code, message, query_id, data_time, data_time, ended, target, statistics, action, reason, " \
    "origin, lag FROM refreshes "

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
    SCOPED_QUERY(
        query, job->catalog.db,
        SELECT_REFRESHES
        "WHERE ? IN (0, object) AND data_time BETWEEN ? AND ? AND (NOT ? OR state <> 'SUCCEEDED') ORDER BY id DESC",
        INT(id), INT(time_or(&args[0], end - DAY)), INT(end), INT(!args[5].null && args[5].n));
    return add_rows(job, &query, &args[4], limit, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source, (void)args;
    SCOPED_QUERY(query, job->catalog.db, SELECT_REFRESHES "ORDER BY id DESC");
    return add_rows(job, &query, &NULL_VALUE, INT64_MAX, out);
}

Rows *dynamic_history(Job *job, const Object *table) {
    Rows *rows = job_rows(job, fields_parse(job->arena, REFRESH_COLUMNS));
    SCOPED_QUERY(query, job->catalog.db, SELECT_REFRESHES "WHERE object = ? ORDER BY id DESC", INT(table->id));
    return add_rows(job, &query, &NULL_VALUE, MOST_RESULTS, rows) ? rows : (rows_release(rows), NULL);
}

static bool produce_graph(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    if (!args[0].null && !args[1].null)
        return JOB_FAIL(job, NOWHERE, "AS_OF and HISTORY_START cannot be used together");
    int64_t start = time_or(&args[1], time_or(&args[0], NEVER)), end = time_or(&args[args[1].null ? 0 : 2], NEVER);
    SCOPED_QUERY(
        query, job->catalog.db,
        "SELECT object, inputs, lag_type, lag, query, valid_from, valid_to, state, origin FROM descriptions WHERE "
        "valid_from <= ? AND (NOT valid_to OR valid_to > ?) ORDER BY object, rowid",
        INT(end), INT(start - !args[1].null));
    if (!args[0].null || !args[1].null) return add_rows(job, &query, &NULL_VALUE, INT64_MAX, out);
    // What is true now can have changed through another table: a replaced source, or a suspended one.
    while (db_next(&query)) {
        const Object *table = object_get(&job->catalog, db_int(&query, 0));
        if (!is_shown(job, table)) continue;
        SCOPED_QUERY(current, job->catalog.db,
                     "SELECT object, ?, lag_type, lag, query, valid_from, 0, ?, origin FROM descriptions WHERE object "
                     "= ? AND NOT valid_to",
                     STR(inputs_of(job, table)), STR(scheduling_state(job, table)), INT(table->id));
        TRY(!db_next(&current) || add_row(job, &current, table, out));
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
        if ((id && id != table->id) || !is_shown(job, table) || (!args[1].null && out->count >= args[1].n)) continue;
        SCOPED_QUERY(query, catalog->db,
                     "SELECT ?1, ?2, ?3, ?4, ?5, state, code, message FROM (SELECT 1) LEFT JOIN refreshes ON id = "
                     "(SELECT max(id) "
                     "FROM refreshes WHERE object = ?1)",
                     INT(table->id), INT(dynamic_lag(catalog, table->id) / SECOND), STR(lag_type(catalog, table->id)),
                     STR(scheduling_state(job, table)), INT(STATE_GET(DynamicState, catalog, table->id, data_time)));
        TRY(!db_next(&query) || add_row(job, &query, table, out));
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
