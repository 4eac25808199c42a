// QUERY_HISTORY and its variants, from the registry of statements.
#include "commands/describe/show.h"
#include "session/access.h"
#include "session/client/registry.h"
#include "sql/bind/disclosure.h"

#define QUERY_COLUMNS                                                                                                  \
    "QUERY_ID QUERY_TEXT DATABASE_NAME SCHEMA_NAME QUERY_TYPE SESSION_ID:i AUTHN_EVENT_ID:i USER_NAME USER_TYPE "      \
    "USER_DATABASE_NAME USER_SCHEMA_NAME ROLE_NAME WAREHOUSE_NAME WAREHOUSE_SIZE WAREHOUSE_TYPE CLUSTER_NUMBER:i "     \
    "QUERY_TAG EXECUTION_STATUS ERROR_CODE:i ERROR_MESSAGE START_TIME:t END_TIME:t TOTAL_ELAPSED_TIME:i "              \
    "BYTES_SCANNED:i ROWS_PRODUCED:i"
#define RANGE "END_TIME_RANGE_START:t END_TIME_RANGE_END:t RESULT_LIMIT:i INCLUDE_CLIENT_GENERATED_STATEMENT:b"

typedef struct {
    Job *job;
    int64_t session;              // or 0
    const char *user, *warehouse; // or NULL
    bool sees_all, is_administrator;
    int64_t from, to, limit;
    LIST(QueryInfo *) found;
    IdList roles; // the job's
} Search;

static void consider(const QueryInfo *query, void *context) {
    Search *s = context;
    bool visible = s->sees_all || authority_answers_for(&s->job->current, s->roles, &query->current);
    bool in_range = query->state == QUERY_RUNNING ? s->to == NEVER : query->ended >= s->from && query->ended <= s->to;
    if (!in_range || s->found.count == s->limit || !visible || (s->session && query->session != s->session) ||
        (s->user && !text_is(text_of(query->user), s->user)) ||
        (s->warehouse && !text_is(text_of(query->warehouse), s->warehouse)))
        return;
    PUSH(s->job->arena, s->found, memcpy(NEW(s->job->arena, QueryInfo), query, sizeof *query));
}

static const char *type_of_query(Arena *arena, const QueryInfo *query) {
    static const struct {
        StatementKind kind;
        const char *name;
    } types[] = {{STATEMENT_QUERY, "SELECT"},
                 {STATEMENT_EXPLAIN, "EXPLAIN"},
                 {STATEMENT_INSERT, "INSERT"},
                 {STATEMENT_MULTI_INSERT, "MULTI_TABLE_INSERT"},
                 {STATEMENT_UPDATE, "UPDATE"},
                 {STATEMENT_DELETE, "DELETE"},
                 {STATEMENT_MERGE, "MERGE"},
                 {STATEMENT_COPY, "COPY"},
                 {STATEMENT_UNLOAD, "UNLOAD"},
                 {STATEMENT_TRUNCATE, "TRUNCATE_TABLE"},
                 {STATEMENT_LIST, "LIST_FILES"},
                 {STATEMENT_REMOVE, "REMOVE_FILES"},
                 {STATEMENT_PUT, "PUT_FILES"},
                 {STATEMENT_GET, "GET_FILES"},
                 {STATEMENT_BEGIN, "BEGIN_TRANSACTION"},
                 {STATEMENT_COMMIT, "COMMIT"},
                 {STATEMENT_ROLLBACK, "ROLLBACK"},
                 {STATEMENT_CREATE, "CREATE"},
                 {STATEMENT_ALTER, "ALTER"},
                 {STATEMENT_DROP, "DROP"},
                 {STATEMENT_USE, "USE"},
                 {STATEMENT_SHOW, "SHOW"},
                 {STATEMENT_DESCRIBE, "DESCRIBE"},
                 {STATEMENT_ALTER_SESSION, "ALTER_SESSION"},
                 {STATEMENT_SET, "SET"},
                 {STATEMENT_UNSET, "UNSET"},
                 {STATEMENT_EXECUTE_TASK, "EXECUTE_TASK"},
                 {STATEMENT_CALL, "CALL"}};
    if (ONE_OF(query->object, KIND_TABLE, KIND_VIEW, KIND_TASK, KIND_STREAM))
        return arena_printf(arena, "CREATE_%s", KINDS[query->object]->keyword);
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].kind == query->kind) return types[i].name;
    return "UNKNOWN";
}

static bool add_query(const Search *search, const QueryInfo *query, Rows *out) {
    Job *job = search->job;
    const Catalog *catalog = &job->catalog;
    bool running = query->state == QUERY_RUNNING, failed = query->state == QUERY_FAILED;
    bool is_own = authority_answers_for(&job->current, search->roles, &query->current);
    bool is_secret = query->secret_of && !ids_contain(search->roles, query->secret_of) && !search->is_administrator;
    const char *message = is_own || search->is_administrator ? query->error.message : REASON_WITHHELD;
    const NamedValue row[] = {
        {"QUERY_ID", value_string(query->id)},
        {"QUERY_TEXT", value_string(is_secret ? "<redacted>" : query->text)},
        {"DATABASE_NAME", value_string(object_name_of(catalog, query->current.database))},
        {"SCHEMA_NAME", value_string(object_name_of(catalog, query->current.schema))},
        {"QUERY_TYPE", value_string(type_of_query(job->arena, query))},
        {"SESSION_ID", value_int(query->session)},
        {"USER_NAME", value_string(text_upper_ascii(job->arena, text_of(query->user)))},
        {"ROLE_NAME", value_string(object_name_of(catalog, query->current.role))},
        {"WAREHOUSE_NAME", value_string(*query->warehouse ? query->warehouse : NULL)},
        {"QUERY_TAG", value_string(query->tag)},
        {"EXECUTION_STATUS", value_string(running  ? "RUNNING"
                                          : failed ? "FAILED_WITH_ERROR"
                                                   : "SUCCESS")},
        {"ERROR_CODE", failed ? value_int(error_number(&query->error)) : NULL_VALUE},
        {"ERROR_MESSAGE", value_string(failed && !is_secret ? message : NULL)},
        {"START_TIME", value_int(query->started)},
        {"END_TIME", value_int(query->ended)},
        {"TOTAL_ELAPSED_TIME", value_int((running ? time_steady() - query->began : query->elapsed) / MILLISECOND)},
        {"ROWS_PRODUCED", running || failed ? NULL_VALUE : value_int(query->rows)}};
    return add_named(job, out, row, COUNT_OF(row));
}

static bool produce_found(Search search, const Value *range, Rows *out) {
    Job *job = search.job;
    TRY(read_result_limit(job, &range[2], USUAL_RESULTS, &search.limit));
    search.from = time_or(&range[0], 0);
    search.to = time_or(&range[1], NEVER);
    search.sees_all = access_monitors_all(job);
    search.is_administrator = may_read_all_errors(job);
    search.roles = access_active_roles(job, &job->current);
    registry_each(job->firn->registry, consider, &search);
    FOR_EACH (query, search.found) TRY(add_query(&search, *query, out));
    return true;
}

static const char *name_or(Job *job, const Value *given, const char *current) {
    Text name = given->null ? text_of(current ? current : "") : given->text;
    if (text_take(&name, "\"")) text_take_end(&name, "\"");
    return text_copy(job->arena, name).data;
}

static bool produce_all(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    return produce_found((Search){job}, args, out);
}

static bool produce_by_session(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t session = args[0].null                             ? job->session->id
                      : args[0].n > 0 && args[0].n < INT64_MAX ? (int64_t)args[0].n
                                                               : -1;
    return produce_found((Search){job, .session = session}, args + 1, out);
}

static bool produce_by_user(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    return produce_found((Search){job, .user = name_or(job, args, job->session->user)}, args + 1, out);
}

static bool produce_by_warehouse(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    return produce_found((Search){job, .warehouse = name_or(job, args, job->session->warehouse)}, args + 1, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    return produce_found((Search){job}, (Value[]){NULL_VALUE, value_int(NEVER - 1), value_int(MOST_RESULTS)}, out);
}

static const Function FUNCTIONS[] = {
    {"QUERY_HISTORY", RANGE, .columns = QUERY_COLUMNS, .produce = produce_all},
    {"QUERY_HISTORY_BY_SESSION", "SESSION_ID:i " RANGE, .columns = QUERY_COLUMNS, .produce = produce_by_session},
    {"QUERY_HISTORY_BY_USER", "USER_NAME " RANGE, .columns = QUERY_COLUMNS, .produce = produce_by_user},
    {"QUERY_HISTORY_BY_WAREHOUSE", "WAREHOUSE_NAME " RANGE, .columns = QUERY_COLUMNS, .produce = produce_by_warehouse},
    {"SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY", "", .flags = IS_VIEW, .columns = QUERY_COLUMNS, .produce = produce_usage},
};
IMPURE_FAMILY(QUERY_HISTORY_FUNCTIONS, "Table functions", FUNCTIONS);
