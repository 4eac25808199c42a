// USE, SET, UNSET and ALTER SESSION.
#include "commands/statement/statement.h"
#include "session/access.h"
#include "session/option.h"
#include "session/resolve.h"
#include "sql/bind/binder.h"
#include <assert.h>

bool run_use(Execution *execution) {
    Job *job = execution->job;
    const ObjectName *target = &execution->statement->object.target;
    assert(KINDS[target->kind]->use); // the parser takes no other kind
    TRY(job_read(job));
    const Object *object = resolve(job, target->kind, target->name);
    TRY(object || (kind_has(target->kind, IS_IMPLICIT) && job->error->code == ENOENT));
    return KINDS[target->kind]->use(job, object ? object : &(Object){.name = name_last(target->name)}, target->name.at);
}

bool run_use_secondary(Execution *execution) {
    Job *job = execution->job;
    const char *ids = "";
    if (job->current.borrowed)
        return FAIL(job->error, EACCES,
                    "USE SECONDARY ROLES is not allowed in a task, or in a procedure with its owner's rights");
    TRY(job_read(job));
    FOR_EACH (name, execution->statement->set.names) {
        const Object *role = name->parts.count ? resolve(job, KIND_ROLE, *name) : NULL;
        TRY(role || !name->parts.count);
        if (role && !access_user_has_role(job, role->id))
            return FAIL_AT(job->error, EACCES, name->at, "role %s is not granted to user %s", role->name,
                           job->session->user);
        ids = role ? arena_printf(job->arena, "%s%lld ", ids, (long long)role->id) : ALL_ROLES;
    }
    session_use_secondary_roles(job->session, ids);
    return true;
}

bool run_set(Execution *execution) {
    Job *job = execution->job;
    const SetStatement *s = &execution->statement->set;
    Binder binder;
    int count = s->names.count;
    Type *types = NEW_ARRAY(job->arena, Type, count);
    Value *values = NEW_ARRAY(job->arena, Value, count);
    binder_start(&binder, job);
    TRY(job_read(job));
    if (count > 1 && s->values.count == 1 && s->values.items[0]->kind == NODE_SUBQUERY) {
        SCOPED_REQUEST(request, job, ((Source){s->values.items[0]->source, s->values.items[0]->at, false}));
        TRY(job_settle(job, true) && request_execute(&request));
        SCOPED_CURSOR(cursor, request.result);
        if (request.result->count != 1 || request.result->fields.count != count)
            return JOB_FAIL(job, s->at, "the subquery must give one row of %d values", count);
        TRY(row_cursor_next(&cursor, values, job->error));
        for (int i = 0; i < count; i++)
            values[i] = value_copy(job->arena, types[i] = request.result->fields.items[i].type, values[i]);
    } else {
        if (s->values.count != count)
            return JOB_FAIL(job, s->at, "%d variable(s) are given %d value(s)", count, s->values.count);
        for (int i = 0; i < count; i++) TRY(bind_value(&binder, s->values.items[i], &types[i], &values[i]));
    }
    for (int i = 0; i < count; i++)
        session_set_variable(job->session, name_last(s->names.items[i]), types[i], values[i]);
    return true;
}

bool run_unset(Execution *execution) {
    FOR_EACH (name, execution->statement->set.names)
        if (!session_unset_variable(execution->job->session, name_last(*name)))
            return JOB_FAIL(execution->job, name->at, "the session variable $%s does not exist", name_last(*name));
    return true;
}

bool run_alter_session(Execution *execution) {
    Job *job = execution->job;
    Options options = execution->statement->set.options;
    const char **values = NEW_ARRAY(job->arena, const char *, options.count);
    for (int i = 0; i < options.count; i++) TRY(option_check(job, KIND_SESSION, &options.items[i], &values[i]));
    // As in Snowflake, setting AUTOCOMMIT commits the open transaction, even where the value stays the same.
    if (option_find(options, "AUTOCOMMIT") && job->session->call_depth)
        return JOB_FAIL(job, execution->statement->at, "AUTOCOMMIT cannot be changed inside a stored procedure");
    if (option_find(options, "AUTOCOMMIT") && job->session->transaction.mode == EXPLICIT)
        TRY(transaction_commit(job->session, job->waiter, job->error));
    for (int i = 0; i < options.count; i++) parameters_set(&job->session->parameters, options.items[i].name, values[i]);
    return true;
}
