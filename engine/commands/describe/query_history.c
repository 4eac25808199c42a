// QUERY_HISTORY and its variants, from the registry of statements.
#include "commands/describe/show.h"
#include "pipeline/run/history.h"
#include "session/access.h"
#include "session/client/registry.h"

#define QUERY_COLUMNS(X)                                                                                               \
    X("QUERY_ID", value_string(run->query_id))                                                                         \
    X("QUERY_TEXT", value_string(is_secret ? "<redacted>" : run->query.text))                                          \
    X("DATABASE_NAME", value_string(object_name_of(&job->catalog, query->current.database)))                           \
    X("SCHEMA_NAME", value_string(object_name_of(&job->catalog, query->current.schema)))                               \
    X("QUERY_TYPE", value_string(type_of_query(job->arena, query)))                                                    \
    X("SESSION_ID:i", value_int(run->query.session))                                                                   \
    X("AUTHN_EVENT_ID:i", NULL_VALUE)                                                                                  \
    X("USER_NAME", value_string(text_upper_ascii(job->arena, text_of(run->query.user))))                               \
    X("USER_TYPE", NULL_VALUE)                                                                                         \
    X("USER_DATABASE_NAME", NULL_VALUE)                                                                                \
    X("USER_SCHEMA_NAME", NULL_VALUE)                                                                                  \
    X("ROLE_NAME", value_string(object_name_of(&job->catalog, query->current.role)))                                   \
    X("WAREHOUSE_NAME", value_string(run->query.warehouse))                                                            \
    X("WAREHOUSE_SIZE", NULL_VALUE)                                                                                    \
    X("WAREHOUSE_TYPE", NULL_VALUE)                                                                                    \
    X("CLUSTER_NUMBER:i", NULL_VALUE)                                                                                  \
    X("QUERY_TAG", value_string(run->query.tag))                                                                       \
    X("EXECUTION_STATUS", value_string(statuses[run->state]))                                                          \
    X("ERROR_CODE:i", value_unless_zero(run->error_code))                                                              \
    X("ERROR_MESSAGE", value_string(run->state == RUN_FAILED && !is_secret ? message : NULL))                          \
    X("START_TIME:t", value_int(run->started))                                                                         \
    X("END_TIME:t", value_int(run->completed))                                                                         \
    X("TOTAL_ELAPSED_TIME:i", value_int(elapsed / MILLISECOND))                                                        \
    X("BYTES_SCANNED:i", NULL_VALUE)                                                                                   \
    X("ROWS_PRODUCED:i", run->state == RUN_SUCCEEDED ? value_int(run->query.rows) : NULL_VALUE)

#define RANGE "END_TIME_RANGE_START:t END_TIME_RANGE_END:t RESULT_LIMIT:i INCLUDE_CLIENT_GENERATED_STATEMENT:b"

typedef struct {
    Listing listing;              // whose times are those at which a query ended
    int64_t session;              // or 0
    const char *user, *warehouse; // or NULL
    bool sees_all, is_administrator;
    LIST(QueryInfo *) found;
    IdList roles; // the job's
} Search;

static void consider(const QueryInfo *query, void *context) {
    Search *s = context;
    Job *job = s->listing.job;
    const RunRecord *run = &query->run;
    int64_t ended = run->state == RUN_EXECUTING ? NEVER : run->completed;
    if (s->found.count == s->listing.limit || ended < s->listing.search.start || ended > s->listing.search.end) return;
    if (s->session && run->query.session != s->session) return;
    if (s->user && !text_is(text_of(run->query.user), s->user)) return;
    if (s->warehouse && !text_is(text_of(run->query.warehouse ? run->query.warehouse : ""), s->warehouse)) return;
    if (s->sees_all || authority_answers_for(&job->current, s->roles, &query->current))
        PUSH(job->arena, s->found, query_copy(job->arena, query));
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

static bool add_query(const Search *search, const QueryInfo *query) {
    static const char *const statuses[] = {
        [RUN_EXECUTING] = "RUNNING", [RUN_SUCCEEDED] = "SUCCESS", [RUN_FAILED] = "FAILED_WITH_ERROR"};
    Job *job = search->listing.job;
    const RunRecord *run = &query->run;
    bool is_own = authority_answers_for(&job->current, search->roles, &query->current);
    bool is_secret =
        run->query.secret_of && !ids_contain(search->roles, run->query.secret_of) && !search->is_administrator;
    const char *message = is_own || search->is_administrator ? run->error_message : REASON_WITHHELD;
    int64_t elapsed = run->state == RUN_EXECUTING ? time_steady() - query->began : run->query.elapsed;
    return ADD_ROW(&search->listing, QUERY_COLUMNS);
}

static bool produce_found(Search search, const Value *range, Rows *out) {
    Job *job = search.listing.job;
    search.listing.out = out;
    TRY(listing_read_range(&search.listing, range));
    search.sees_all = access_monitors_all(job);
    search.is_administrator = may_read_all_errors(job);
    search.roles = access_active_roles(job, &job->current);
    registry_each(job->firn->registry, consider, &search);
    FOR_EACH (query, search.found) TRY(add_query(&search, *query));
    return true;
}

static const char *name_or(Job *job, const Value *given, const char *current) {
    Text name = given->null ? text_of(current ? current : "") : given->text;
    if (text_take(&name, "\"")) text_take_end(&name, "\"");
    return text_copy(job->arena, name).data;
}

static bool produce_all(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    return produce_found((Search){{job}}, args, out);
}

static bool produce_by_session(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    int64_t session = args[0].null                             ? job->session->id
                      : args[0].n > 0 && args[0].n < INT64_MAX ? (int64_t)args[0].n
                                                               : -1;
    return produce_found((Search){{job}, .session = session}, args + 1, out);
}

static bool produce_by_user(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    return produce_found((Search){{job}, .user = name_or(job, args, job->session->user)}, args + 1, out);
}

static bool produce_by_warehouse(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    return produce_found((Search){{job}, .warehouse = name_or(job, args, job->session->warehouse)}, args + 1, out);
}

static bool produce_usage(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)source;
    (void)args;
    return produce_found((Search){{job}}, (Value[]){NULL_VALUE, value_int(NEVER - 1), value_int(MOST_RESULTS)}, out);
}

static const Function FUNCTIONS[] = {
    {"QUERY_HISTORY", RANGE, .columns = NAMES_OF(QUERY_COLUMNS), .produce = produce_all},
    {"QUERY_HISTORY_BY_SESSION", "SESSION_ID:i " RANGE, .columns = NAMES_OF(QUERY_COLUMNS),
     .produce = produce_by_session},
    {"QUERY_HISTORY_BY_USER", "USER_NAME " RANGE, .columns = NAMES_OF(QUERY_COLUMNS), .produce = produce_by_user},
    {"QUERY_HISTORY_BY_WAREHOUSE", "WAREHOUSE_NAME " RANGE, .columns = NAMES_OF(QUERY_COLUMNS),
     .produce = produce_by_warehouse},
    {"SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY", "", .flags = IS_VIEW, .columns = NAMES_OF(QUERY_COLUMNS),
     .produce = produce_usage},
};
IMPURE_FAMILY(QUERY_HISTORY_FUNCTIONS, "Table functions", FUNCTIONS);
