// CREATE, as far as it is the same for every kind of object.
#include "base/syntax/lexer.h"
#include "commands/statement/statement.h"
#include "session/access.h"
#include "session/option.h"
#include "store/attachment.h"

bool give_created(Execution *execution, const Creation *made) {
    const char *noun = KINDS[made->object->kind]->noun, *name = object_bare_name(execution->job->arena, made->object);
    const CreateStatement *s = &execution->statement->create;
    if (s->attachments.count && !(made->existed && s->if_not_exists))
        TRY(attach_all(execution->job, made->object, s->attachments));
    if (execution->result || (made->existed && execution->statement->create.or_alter)) return true;
    return made->existed
               ? give_status(execution, "%s already exists, statement succeeded.", name)
               : give_status(execution, "%c%s %s successfully created.", ascii_upper(noun[0]), noun + 1, name);
}

static const char *subtype_or_default(ObjectKind kind, const char *subtype) {
    if (subtype) return subtype;
    return KINDS[kind]->default_subtype ? KINDS[kind]->default_subtype : "plain";
}

static const char *fixed_value(Job *job, const Object *object, const OptionSpec *spec) {
    const char *value = property_get(&job->catalog, object->id, spec->name);
    return value ? value : spec->fallback;
}

bool refuse_difference(Job *job, const CreateStatement *s, const char *what) {
    return JOB_FAIL(job, s->at, "CREATE OR ALTER cannot change %s of %s %s; use CREATE OR REPLACE", what,
                    KINDS[s->object]->noun, name_text(job->arena, name_last(s->name)));
}

bool redefine_common(Job *job, const CreateStatement *s, const Object *object) {
    const Kind *kind = KINDS[object->kind];
    const char *had = subtype_or_default(object->kind, STATE_GET(ObjectState, &job->catalog, object->id, flavor));
    const char *wanted = subtype_or_default(object->kind, s->subtype);
    if (s->clone) return JOB_FAIL(job, s->at, "CREATE OR ALTER cannot make an existing %s a CLONE", kind->noun);
    if (!same(had, wanted))
        return refuse_difference(job, s, arena_printf(job->arena, "the type (%s to %s)", had, wanted));
    if (s->transient != STATE_HAS(ObjectState, &job->catalog, object->id, transient))
        return refuse_difference(job, s, "the TRANSIENT property");
    const char **before = NEW_ARRAY(job->arena, const char *, kind->option_count);
    for (int i = 0; i < kind->option_count; i++)
        if (kind->options[i].fixed) before[i] = fixed_value(job, object, &kind->options[i]);
    options_clear(job, object);
    TRY(options_store(job, object, s->options));
    for (int i = 0; i < kind->option_count; i++)
        if (kind->options[i].fixed && !same(before[i], fixed_value(job, object, &kind->options[i])))
            return refuse_difference(job, s, arena_printf(job->arena, "the %s", kind->options[i].name));
    return true;
}

bool create_common(Execution *execution) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    const Kind *kind = KINDS[s->object];
    const Object *source = NULL; // found first, since OR REPLACE may drop it
    if (s->clone)
        TRY((source = resolve(job, s->object, s->other)) && access_require(job, source, "USAGE", s->other.at));
    Creation made;
    TRY(object_create(job, s,
                      kind->traits & IS_OVERLOADED ? routine_stored_name(job->arena, s->name, s->columns)
                                                   : name_last(s->name),
                      &made));
    if (made.existed && s->if_not_exists) return give_created(execution, &made);
    made.source = source;
    if (source && !object_get(&job->catalog, source->id))
        return JOB_FAIL(job, s->other.at, "a %s cannot be replaced by its own clone", kind->noun);
    if (source && !kind_has(s->object, IS_CONTAINER)) options_copy(job, source->id, made.object->id);
    if (source) attachments_copy(&job->catalog, source->id, made.object->id, KIND_COUNT);
    TRY(made.existed ? redefine_common(job, s, made.object) : options_store(job, made.object, s->options));
    TRY(!kind->options_changed || kind->options_changed(job, made.object, &s->options));
    return (!kind->define || kind->define(execution, &made)) && give_created(execution, &made);
}

bool run_create(Execution *execution) {
    const CreateStatement *s = &execution->statement->create;
    const Kind *kind = KINDS[s->object];
    if (s->clone && !(kind->traits & MAY_BE_CLONED))
        return JOB_FAIL(execution->job, s->at, "cloning a %s is not supported", kind->noun);
    return (kind->create ? kind->create : create_common)(execution);
}
