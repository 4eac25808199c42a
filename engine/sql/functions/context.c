// What the session and the store know.
#include "base/syntax/parse.h"
#include "session/client/registry.h"
#include "session/owner.h"
#include "session/resolve.h"
#include "session/sequence.h"
#include "sql/bind/binder.h"

enum { DATABASE, SCHEMA, WAREHOUSE, USER, ACCOUNT, SESSION, VERSION, CLIENT, REGION, NOTHING };

static bool run_current(Call *c) {
    const Session *session = c->job->session;
    const int64_t ids[] = {[DATABASE] = c->job->current.database, [SCHEMA] = c->job->current.schema};
    if (ONE_OF(c->tag, DATABASE, SCHEMA)) {
        const Object *object = object_get(&c->job->catalog, ids[c->tag]);
        return give(c, value_string(object_is_alive(&c->job->catalog, object) ? object->name : NULL));
    }
    switch (c->tag) {
    case WAREHOUSE: return give(c, value_string(arena_text(c->arena, session->warehouse)));
    case CLIENT: return give(c, value_string("firnfs " FIRNFS_VERSION));
    case REGION: return give(c, value_string("LOCAL"));
    case NOTHING: return give_null(c);
    case USER: return give(c, value_string(text_upper_ascii(c->arena, text_of(session->user))));
    case ACCOUNT: return give(c, value_string(object_name_of(&c->job->catalog, ACCOUNT_ID)));
    case SESSION: return give(c, value_string(arena_printf(c->arena, "%lld", (long long)session->id)));
    default: return give(c, value_string(FIRNFS_VERSION));
    }
}

static bool run_schemas(Call *c) {
    const Object *schema = object_get(&c->job->catalog, c->job->current.schema);
    Text name = object_is_alive(&c->job->catalog, schema)
                    ? json_of_text(c->arena, text_of(object_full_name(&c->job->catalog, schema)))
                    : (Text){0};
    return give_array(c, (Texts){&name, name.size > 0});
}

static bool run_statement(Call *c) {
    return give(c, c->job->statement.size && job_shares_session(c->job) ? value_text(c->job->statement) : NULL_VALUE);
}

enum { OPEN_ONE, LAST_ONE };

static bool run_transaction(Call *c) {
    const Session *session = c->job->session;
    int64_t id = c->tag == LAST_ONE ? session->last_transaction : session->transaction.id;
    return give(c, value_string(id ? arena_printf(c->arena, "%lld", (long long)id) : NULL));
}

// In nanoseconds, of a table or of the tables beneath a view.
static bool run_last_change(Call *c) {
    Job *job = c->job;
    Name name;
    const Object *object =
        parse_only_name(job->arena, c->args[0].text, &name, job->error) ? resolve_any(job, KIND_TABLE, name) : NULL;
    TRY(object && access_require(job, object, "SELECT", NOWHERE));
    if (object->kind == KIND_STREAM) return CALL_FAIL(c, "%s is a stream, not a table or a view", object->name);
    const ViewHistory *view = object->kind == KIND_VIEW ? view_history(job, object) : NULL;
    TRY(view || object->kind != KIND_VIEW);
    IdList tables = view ? view->binder.plan.tables : (IdList){&(int64_t){object->id}, 1};
    int64_t latest = object->created;
    FOR_EACH (table, tables) {
        Mark mark = mark_at(&job->catalog, *table, job->state.version);
        // The version makes it grow with each commit, even if the clock stands still.
        latest = MAX(latest, mark.time + mark.version);
    }
    return give_int(c, latest);
}

static bool run_last_query_id(Call *c) {
    const PastResult *result = job_shares_session(c->job) ? session_result(c->job->session, call_int(c, 0, -1)) : NULL;
    return give(c, value_string(result ? arena_text(c->arena, result->id) : NULL));
}

static bool run_get_variable(Call *c) {
    const Variable *variable = map_get(&c->job->session->variables, c->args[0].text);
    return variable && !variable->value.null
               ? give_text(c, value_to_text(c->arena, variable->type, &variable->value, c->job->zone))
               : give_null(c);
}

static bool run_typeof(Call *c) {
    return give(c, value_string(arena_text(c->arena, TYPE_NAME(call_type(c, 0)))));
}

static bool run_next_value(Call *c) {
    int64_t value;
    return sequence_next(c->job, (int64_t)c->args[0].n, &value) && give_int(c, value);
}

static const Stream *named_stream(Call *c) {
    const Object *object = resolve_text(c->job, KIND_STREAM, c->args[0].text);
    TRY(object && access_require(c->job, object, "SELECT", NOWHERE));
    return stream_load(&c->job->catalog, object);
}

static bool run_stream_timestamp(Call *c) {
    const Stream *stream = named_stream(c);
    TRY(stream && stream_require_readable(c->job, stream, NOWHERE));
    return give_int(c, stream_mark_at(&c->job->catalog, stream->object->id, stream->offset).time);
}

static bool run_stream_has_data(Call *c) {
    Job *job = c->job;
    const Stream *stream = named_stream(c);
    TRY(stream);
    if (stream_staleness(job, stream)) return give_int(c, false);
    bool has_data = stream_has_data(job, stream);
    if (!has_data && stream->renewed != job->now) ids_add(job->arena, &job->renewals, stream->object->id);
    return give_int(c, has_data);
}

static bool run_wait(Call *c) {
    static const int64_t units[] = {DAY, HOUR, MINUTE, SECOND, MILLISECOND, 1000, 1};
    Text unit = call_text(c, 1, "SECONDS");
    int index = word_index("DAYS HOURS MINUTES SECONDS MILLISECONDS MICROSECONDS NANOSECONDS", unit);
    if (index < 0 || c->args[0].n < 0)
        return CALL_FAIL(c, "SYSTEM$WAIT takes an amount that is not negative, and a unit from DAYS to NANOSECONDS");
    Int128 length = (Int128)call_int(c, 0, 0) * units[index];
    int64_t until = time_steady() + (int64_t)MIN(length, CLOCK_LIMIT / 2);
    while (time_steady() < until) TRY(waiter_sleep(c->job->waiter, until, c->job->error));
    return give(c, value_string(arena_printf(c->arena, "waited %lld %s", (long long)call_int(c, 0, 0),
                                             text_lower_ascii(c->arena, unit))));
}

static bool run_cancel_query(Call *c) {
    const char *id = text_copy(c->arena, c->args[0].text).data;
    Registry *registry = c->job->firn->registry;
    const QueryInfo *query = registry_find(registry, c->arena, id);
    bool running = query && query->run.state == RUN_EXECUTING;
    const Authority *authority = &c->job->current;
    bool own = running && authority_answers_for(authority, access_active_roles(c->job, authority), &query->current);
    TRY(!running || own || access_require_on_account(c->job, "OWNERSHIP", NOWHERE));
    return give(c, value_string(running && registry_cancel(registry, id)
                                    ? arena_printf(c->arena, "query [%s] terminated.", id)
                                    : "Identified SQL statement is not currently executing."));
}

static const Function FUNCTIONS[] = {
    {"CURRENT_DATABASE", ">s", run_current, 0, DATABASE},
    {"CURRENT_SCHEMA", ">s", run_current, 0, SCHEMA},
    {"CURRENT_SCHEMAS", ">s", run_schemas},
    {"CURRENT_CLIENT", ">s", run_current, 0, CLIENT},
    {"CURRENT_REGION", ">s", run_current, OF_READER, REGION},
    {"CURRENT_ORGANIZATION_NAME", ">s", run_current, OF_READER, ACCOUNT},
    {"INVOKER_SHARE", ">s", run_current, OF_READER, NOTHING},
    {"CURRENT_STATEMENT", ">s", run_statement},
    {"CURRENT_TRANSACTION", ">s", run_transaction, 0, OPEN_ONE},
    {"LAST_TRANSACTION", ">s", run_transaction, 0, LAST_ONE},
    {"SYSTEM$LAST_CHANGE_COMMIT_TIME", "s>i", run_last_change},
    {"CURRENT_WAREHOUSE", ">s", run_current, 0, WAREHOUSE},
    {"CURRENT_USER", ">s", run_current, OF_READER, USER},
    {"CURRENT_ACCOUNT,CURRENT_ACCOUNT_NAME", ">s", run_current, OF_READER, ACCOUNT},
    {"CURRENT_SESSION", ">s", run_current, 0, SESSION},
    {"CURRENT_VERSION", ">s", run_current, 0, VERSION},

    {"LAST_QUERY_ID", "[i>s", run_last_query_id},
    {"GETVARIABLE", "s>s", run_get_variable},
    {"SYSTEM$TYPEOF", "?>s", run_typeof, TAKES_NULL},
    {"SYSTEM$STREAM_HAS_DATA", "s>b", run_stream_has_data},
    {"SYSTEM$STREAM_GET_TABLE_TIMESTAMP", "s>i", run_stream_timestamp},
    {"SYSTEM$CANCEL_QUERY", "s>s", run_cancel_query, VOLATILE | HAS_EFFECTS},
    {"SYSTEM$WAIT", "i[s>s", run_wait, VOLATILE},
    {"NEXT VALUE", "i>i", run_next_value, VOLATILE | INTERNAL},
};

IMPURE_FAMILY(CONTEXT_FUNCTIONS, "Context and system", FUNCTIONS);
