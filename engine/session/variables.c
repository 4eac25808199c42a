// Looks variables up in a job's binds and in its session.
#include "session/variables.h"

bool job_find_variable(Job *job, const Node *node, Type *type, Value *value) {
    if (node->kind == NODE_BIND) {
        const char *word = node->word;
        Name name = {.parts = {&word, 1, 1}};
        if (job->binds && job->binds->find(job->binds, &name, type, value)) return true;
        if (job->binds && job->binds->batch && *job->binds->row < 0)
            return JOB_FAIL(job, node->at, "an array bind is supported only in a VALUES of one row");
        return JOB_FAIL(job, node->at, "the bind variable :%s is not set", word);
    }
    const Variable *variable = map_get(&job->session->variables, text_of(node->word));
    if (!variable) return JOB_FAIL(job, node->at, "the session variable $%s does not exist", node->word);
    *type = variable->type;
    *value = value_copy(job->arena, variable->type, variable->value);
    return true;
}

static const char *variable_text(void *context, Arena *arena, const Node *node, Error *error) {
    Job *job = context;
    Type type;
    Value value;
    TRY(job_find_variable(job, node, &type, &value));
    if (value.null) return FAIL_NULL(error, EINVAL, node->at, "the variable %s is NULL", node->word);
    return value_to_text(arena, type, &value, job->zone).data;
}

// The session's own setting comes first, then those of its current schema and database, and then the account's.
static bool ignores_quoted_case(Job *job) {
    static const char name[] = "QUOTED_IDENTIFIERS_IGNORE_CASE";
    Session *session = job->session;
    const int64_t containers[] = {session->current.schema, session->current.database};
    const char *value = map_get(&session->parameters, text_of(name));
    for (int i = 0; !value && i < COUNT_OF(containers); i++) {
        Text key = text_of(arena_printf(job->arena, QUOTED_CASE_IN "%lld", (long long)containers[i]));
        LOCKED(&job->firn->mutex);
        value = arena_text(job->arena, map_get(&job->firn->parameters, key));
    }
    return value ? same(value, "TRUE") : session_parameter_on(session, name);
}

Variables job_variables(Job *job) {
    const char *timestamp = session_parameter(job->session, job->arena, "TIMESTAMP_TYPE_MAPPING");
    return (Variables){variable_text, job, ignores_quoted_case(job),
                       same(timestamp, "TIMESTAMP_NTZ") ? NULL : timestamp};
}
