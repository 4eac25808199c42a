// ALTER, DROP and UNDROP.
#include "dynamic/dynamic.h"
#include "event/event.h"
#include "session/object.h"
#include "session/option.h"
#include "source/source.h"
#include "stage/format.h"
#include "stage/place.h"
#include "statement/statement.h"
#include "store/park.h"
#include "stream/retention.h"
#include "task/define.h"

static bool swap(Job *job, Object *one, Name name) {
    Object *other = kind_is_retained(one->kind)
                        ? resolve(job, one->kind, name)
                        : JOB_NULL(job, name.at, "a %s cannot be swapped", KINDS[one->kind].noun),
           before = *one;
    TRY(other && object_require_owner(job, other, name.at));
    if (one->session != other->session)
        return JOB_FAIL(job, name.at, "a temporary table cannot be swapped with a lasting one");
    one->name = other->name;
    one->parent = other->parent;
    other->name = before.name;
    other->parent = before.parent;
    object_update(&job->catalog, one);
    object_update(&job->catalog, other);
    return true;
}

bool object_check_options(Job *job, const Object *object, Options given) {
    const Option *url = option_find(given, "URL");
    FOR_EACH (option, given)
        if (word_in("STORAGE_ALLOWED_LOCATIONS STORAGE_BLOCKED_LOCATIONS", option->name) &&
            !same(property_get(&job->catalog, object->id, SUBTYPE), "STORAGE"))
            return JOB_FAIL(job, option->at, "%s is only for a STORAGE INTEGRATION", option->name);
    switch (object->kind) {
    case KIND_STAGE: return (!url || !url->text || url_check(job, url->text, url->at)) && stage_define(job, object);
    case KIND_FILE_FORMAT:
        return !option_find(given, "FORMAT_NAME") ? file_format_of(job, object, &(FileFormat){0})
                                                  : JOB_FAIL(job, NOWHERE, "a file format cannot have FORMAT_NAME");
    case KIND_VOLUME:
        return !option_find(given, "STORAGE_LOCATIONS") && property_get(&job->catalog, object->id, "STORAGE_LOCATIONS")
                   ? true
                   : volume_define(job, object);
    default:
        return (!option_find(given, "EVENT_TABLE") || event_table_settle(job, object)) &&
               check_file_format(job, object);
    }
}

static bool refresh(Execution *execution, const Object *object) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (object->kind == KIND_STAGE) return stage_refresh(execution, object);
    if (object->kind == KIND_PIPE) return pipe_refresh(job, object, s->options, &execution->result);
    if (!object_is_mirror(&job->catalog, object) || s->options.count)
        return JOB_FAIL(job, s->at, "that form of ALTER %s is not supported", KINDS[object->kind].keyword);
    return object_require_owner(job, object, s->target.name.at) &&
           (same(object_subtype(&job->catalog, object), "EXTERNAL") ? external_refresh : iceberg_refresh)(execution,
                                                                                                          object);
}

static bool set_options(Job *job, const AlterStatement *s, const Object *object) {
    FOR_EACH (option, s->options)
        if (word_in("APPEND_ONLY INSERT_ONLY SHOW_INITIAL_ROWS START AUTO_INGEST", option->name))
            return JOB_FAIL(job, option->at, "%s cannot be changed once the %s exists", option->name,
                            KINDS[object->kind].noun);
    if (object->kind == KIND_STAGE && option_find(s->options, "URL") && !property_get(&job->catalog, object->id, "URL"))
        return JOB_FAIL(job, s->at, "an internal stage cannot be given a URL");
    return options_store(job, object, s->options) && subtype_check_options(job, object, s->options, true) &&
           object_check_options(job, object, s->options);
}

bool run_alter(Execution *execution) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    bool ok;
    Object *object = object_named(job, &s->target, &ok);
    if (!object) return ok;
    if (object->kind == KIND_TASK) return task_alter(execution, object);
    if (object->kind == KIND_DYNAMIC_TABLE &&
        (s->alter == ALTER_SET || (s->alter >= ALTER_RESUME && s->alter <= ALTER_REFRESH)))
        return dynamic_alter(execution, object);
    if (object->kind == KIND_WAREHOUSE && (s->alter == ALTER_RESUME || s->alter == ALTER_SUSPEND)) {
        property_set(&job->catalog, object->id, "state", s->alter == ALTER_RESUME ? "STARTED" : "SUSPENDED");
        return access_require(job, object, "OPERATE", s->at);
    }
    if (object->kind == KIND_WAREHOUSE && s->alter == ALTER_SET)
        return access_require(job, object, "MODIFY", s->at) && set_options(job, s, object);
    if (s->alter == ALTER_REFRESH) return refresh(execution, object);
    if (object->kind == KIND_PIPE && s->alter == ALTER_SET && s->options.count == 1 &&
        option_find(s->options, "PIPE_EXECUTION_PAUSED"))
        return access_require(job, object, "OPERATE", s->at) && set_options(job, s, object);
    TRY(object_require_owner(job, object, s->target.name.at));
    if (s->alter == ALTER_SET) return set_options(job, s, object);
    if (s->alter == ALTER_RENAME && object->kind != KIND_ACCOUNT) return object_move(job, object, s->other);
    if (s->alter == ALTER_SWAP) return swap(job, object, s->other);
    bool comments = s->alter == ALTER_COLUMNS && s->edits.count == 1 && s->edits.items[0].kind == EDIT_COMMENT;
    if (!comments && (object_is_mirror(&job->catalog, object) || same(object_subtype(&job->catalog, object), "EVENT")))
        return JOB_FAIL(job, s->at, "changing the columns of an %s TABLE is not supported",
                        object_subtype(&job->catalog, object));
    if (object->kind == KIND_TABLE || ((object->kind == KIND_VIEW || object->kind == KIND_DYNAMIC_TABLE) && comments))
        return alter_table(execution, object);
    return JOB_FAIL(job, s->at, "that form of ALTER %s is not supported", KINDS[object->kind].keyword);
}

bool run_drop(Execution *execution) {
    Job *job = execution->job;
    const ObjectStatement *s = &execution->statement->object;
    bool ok;
    if (s->target.kind == KIND_ACCOUNT) return JOB_FAIL(job, s->at, "DROP ACCOUNT is not supported");
    Object *object = object_named(job, &s->target, &ok);
    if (!object)
        return ok && give_status(execution, "Drop statement executed successfully (%s already dropped).",
                                 name_last(s->target.name));
    TRY(object_require_owner(job, object, s->target.name.at) &&
        (object->kind != KIND_TASK || task_prepare_drop(job, object, s->at)));
    object_drop(job, object);
    return give_status(execution, "%s successfully dropped.", name_last(s->target.name));
}

bool run_undrop(Execution *execution) {
    Job *job = execution->job;
    const ObjectStatement *s = &execution->statement->object;
    const char *noun = KINDS[s->target.kind].noun;
    if (!kind_is_retained(s->target.kind)) return JOB_FAIL(job, s->at, "a %s cannot be undropped", noun);
    const Object *parent = resolve_parent(job, s->target.kind, s->target.name);
    TRY(parent);
    if (object_find(&job->catalog, parent->id, s->target.kind, name_last(s->target.name), 0))
        return FAIL_AT(job->error, EEXIST, s->target.name.at, "%s %s already exists: rename it first", noun,
                       name_last(s->target.name));
    Object *object = object_find_dropped(&job->catalog, parent->id, s->target.kind, name_last(s->target.name));
    if (!object || !retention_keeps_dropped(job, object))
        return FAIL_AT(job->error, ENOENT, s->target.name.at, "%s %s did not exist, or is past its retention time",
                       noun, name_last(s->target.name));
    TRY(object_require_owner(job, object, s->target.name.at));
    object->dropped = 0;
    unpark(&job->catalog, object);
    object_update(&job->catalog, object);
    return give_status(execution, "%c%s %s successfully restored.", ascii_upper(noun[0]), noun + 1, object->name);
}
