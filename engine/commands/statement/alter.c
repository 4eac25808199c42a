// ALTER, DROP and UNDROP.
#include "commands/statement/statement.h"
#include "session/object.h"
#include "session/option.h"
#include "session/stream/retention.h"
#include "sql/bind/policy.h"

bool alter_options(Job *job, const AlterStatement *s, const Object *object) {
    const Kind *kind = KINDS[object->kind];
    FOR_EACH (option, s->options) {
        const OptionSpec *spec = option_spec_for((int)object->kind, option->name);
        if (spec && spec->fixed)
            return JOB_FAIL(job, option->at, "%s cannot be changed once the %s exists", option->name, kind->noun);
    }
    return options_store(job, object, s->options) &&
           (!kind->options_changed || kind->options_changed(job, object, &s->options));
}

// A database gives meaning to names such as tools.helper() in a schema's code, and to the tags and database roles that
// its policies go by. So a schema's owner cannot take other roles' code or guarded rows to another one.
static bool may_leave_database(Job *job, const Object *schema, Position at) {
    Objects children = object_children(&job->catalog, schema->id);
    FOR_EACH (item, children) {
        const Object *child = *item;
        if (child->dropped) continue;
        if (kind_has(child->kind, RUNS_AS_OWNER) || kind_has(child->kind, IS_ATTACHED) ||
            (kind_has(child->kind, HAS_COLUMNS) && object_has_policy(job, child)))
            TRY(access_require(job, child, "OWNERSHIP", at));
    }
    return true;
}

static bool check_schema_move(Job *job, const AlterStatement *s, const Object *schema) {
    const Object *database = resolve_parent(job, KIND_SCHEMA, s->other);
    TRY(database);
    if (database->id == schema->parent || access_manages_grants(job)) return true;
    TRY(may_leave_database(job, schema, s->other.at));
    if (s->alter != ALTER_SWAP) return true;
    const Object *other = resolve(job, KIND_SCHEMA, s->other);
    return other && object_require_owner(job, other, s->other.at) && may_leave_database(job, other, s->other.at);
}

bool alter_common(Execution *execution, Object *object) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    TRY(object_require_owner(job, object, s->target.name.at));
    if (s->alter == ALTER_SET) return alter_options(job, s, object);
    if (object->kind == KIND_SCHEMA && ONE_OF(s->alter, ALTER_RENAME, ALTER_SWAP))
        TRY(check_schema_move(job, s, object));
    if (s->alter == ALTER_RENAME && object->parent) return object_move(job, object, s->other);
    if (s->alter == ALTER_SWAP) return object_swap(job, object, s->target.name, s->other);
    return JOB_FAIL(job, s->at, "that form of ALTER %s is not supported", KINDS[object->kind]->keyword);
}

bool run_alter(Execution *execution) {
    bool ok;
    const AlterStatement *s = &execution->statement->alter;
    Object *object = object_named(execution->job, &s->target, &ok);
    if (!object) return ok;
    TRY(s->alter == ALTER_ATTACH ||
        (KINDS[object->kind]->alter ? KINDS[object->kind]->alter : alter_common)(execution, object));
    return attach_all(execution->job, object, s->attachments);
}

bool run_drop(Execution *execution) {
    Job *job = execution->job;
    const ObjectStatement *s = &execution->statement->object;
    bool ok;

    Object *object = object_named(job, &s->target, &ok);
    if (!object)
        return ok && give_status(execution, "Drop statement executed successfully (%s already dropped).",
                                 name_last(s->target.name));
    TRY(object_require_owner(job, object, s->target.name.at) && object_drop(job, object, s->at));
    return give_status(execution, "%s successfully dropped.", name_last(s->target.name));
}

static void tell_undropped(Job *job, const Object *container) {
    for (ObjectKind kind = 0; kind < KIND_COUNT; kind++) {
        if (!KINDS[kind]->undropped) continue;
        Objects objects = object_list(&job->catalog, container->id, kind, 0);
        FOR_EACH (object, objects) KINDS[kind]->undropped(job, *object);
    }
}

Object *undrop_target(Job *job, const ObjectStatement *s) {
    const char *noun = KINDS[s->target.kind]->noun;
    if (!kind_has(s->target.kind, IS_RETAINED)) return JOB_NULL(job, s->at, "a %s cannot be undropped", noun);
    const Object *parent = resolve_parent(job, s->target.kind, s->target.name);
    TRY(parent);
    if (object_find(&job->catalog, parent->id, s->target.kind, name_last(s->target.name), 0))
        return FAIL_NULL(job->error, EEXIST, s->target.name.at, "%s %s already exists: rename it first", noun,
                         name_last(s->target.name));
    Objects dropped = object_find_dropped(&job->catalog, parent->id, s->target.kind, name_last(s->target.name));
    FOR_EACH (object, dropped)
        if (retention_keeps_dropped(job, *object))
            return object_may_return(job, *object, s->target.name.at) ? *object : NULL;
    return FAIL_NULL(job->error, ENOENT, s->target.name.at, "%s %s did not exist, or is past its retention time", noun,
                     name_last(s->target.name));
}

bool run_undrop(Execution *execution) {
    Job *job = execution->job;
    Object *object = undrop_target(job, &execution->statement->object);
    TRY(object);
    const char *noun = KINDS[object->kind]->noun;
    object->dropped = 0;
    object_update(&job->catalog, object);
    if (kind_has(object->kind, IS_CONTAINER)) tell_undropped(job, object);
    return give_status(execution, "%c%s %s successfully restored.", ascii_upper(noun[0]), noun + 1, object->name);
}
