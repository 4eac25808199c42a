// CREATE, as far as it is the same for every kind of object.
#include "session/access.h"
#include "session/option.h"
#include "statement/statement.h"
#include "store/attachment.h"

bool give_created(Execution *execution, const Creation *made) {
    const char *noun = KINDS[made->object->kind]->noun, *name = object_bare_name(execution->job->arena, made->object);
    const CreateStatement *s = &execution->statement->create;
    if (s->attachments.count && !(made->existed && s->if_not_exists))
        TRY(job_write(execution->job) && attach_all(execution->job, made->object, s->attachments));
    if (execution->result || (made->existed && execution->statement->create.or_alter)) return true;
    return made->existed
               ? give_status(execution, "%s already exists, statement succeeded.", name)
               : give_status(execution, "%c%s %s successfully created.", ascii_upper(noun[0]), noun + 1, name);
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
    if (made.existed) options_clear(job, made.object);
    if (source && !kind_has(s->object, IS_CONTAINER) && s->object != KIND_TASK)
        options_copy(job, source->id, made.object->id);
    if (source) attachments_copy(&job->catalog, source->id, made.object->id, KIND_COUNT);
    TRY(options_store(job, made.object, s->options));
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
