// Finds the object that a name means.
#include "session/resolve.h"

#include "base/syntax/lexer.h"
#include "session/transplant.h"

static const Object *current_container(Job *job, ObjectKind kind, Position at) {
    const Object *object = object_get(&job->catalog, kind == KIND_SCHEMA ? job->current.schema : job->current.database);
    if (!object_is_alive(&job->catalog, object))
        return FAIL_NULL(job->error, ENOENT, at, "the session has no current %s: run USE %s, or give the full name",
                         KINDS[kind]->noun, KINDS[kind]->keyword);
    if (kind == KIND_SCHEMA) TRY(current_container(job, KIND_DATABASE, at));
    return object;
}

const Object *resolve_parent(Job *job, ObjectKind kind, Name name) {
    ObjectKind parent_kind = KINDS[kind]->parent;
    if (parent_kind == KIND_ACCOUNT) {
        if (name.parts.count > 1) return JOB_NULL(job, name.at, "the name has too many parts");
        return object_get(&job->catalog, ACCOUNT_ID);
    }
    name.parts.count--;
    const Object *parent =
        name.parts.count ? resolve(job, parent_kind, name) : current_container(job, parent_kind, name.at);
    if (job->finds_all_names) return parent;
    TRY(parent && access_require(job, parent, "USAGE", name.at));
    const Object *database =
        parent_kind == KIND_SCHEMA && !name.parts.count ? object_get(&job->catalog, parent->parent) : NULL;
    return !database || access_require(job, database, "USAGE", name.at) ? parent : NULL;
}

static void report_missing(Job *job, const Object *parent, ObjectKind kind, Name name) {
    SCOPED_BUFFER(written);
    FOR_EACH (part, name.parts) {
        if (written.size) buffer_char(&written, '.');
        name_print(&written, *part);
    }
    error_set(job->error, ENOENT, name.at, "%s %s does not exist", KINDS[kind]->noun, buffer_string(&written));
    job->error->sql_code = SQL_NO_OBJECT;
    Suggestion suggestion = {.wanted = name_last(name)};
    Objects siblings = object_children(&job->catalog, parent->id);
    FOR_EACH (item, siblings) {
        const Object *sibling = *item;
        bool visible = !sibling->dropped && (!sibling->session || sibling->session == job->current.temporaries);
        if (visible && KINDS[sibling->kind]->names == KINDS[kind]->names && access_has(job, sibling, ANY_PRIVILEGE))
            suggestion_offer(&suggestion, sibling->name);
    }
    if (suggestion.best) error_append(job->error, " (did you mean %s?)", name_text(job->arena, suggestion.best));
}

void trace_name(Job *job, const Object *object) {
    NameTrace *trace = job->session->trace;
    if (trace) ids_add(trace->arena, &trace->objects, object->id);
}

Object *resolve_any(Job *job, ObjectKind kind, Name name) {
    if (kind == KIND_ACCOUNT) return object_get(&job->catalog, ACCOUNT_ID);
    const Object *parent = resolve_parent(job, kind, name);
    TRY(parent);
    Object *object = object_find(&job->catalog, parent->id, kind, name_last(name), job->current.temporaries);
    if (!object && kind == KIND_TABLE && name.parts.count == 1 && same(name_last(name), "OUTBOX"))
        object = object_get(&job->catalog, OUTBOX_ID);
    if (object && !transplant_may_mean(job, name, object))
        return FAIL_NULL(job->error, EACCES, name.at,
                         "%s %s did not come with the clone, so code that another role cloned needs its full name",
                         KINDS[object->kind]->noun, name_text(job->arena, object->name));
    if (object)
        trace_name(job, object);
    else
        report_missing(job, parent, kind, name);
    return object;
}

Object *resolve(Job *job, ObjectKind kind, Name name) {
    Object *object = resolve_any(job, kind, name);
    if (!object || object->kind == kind) return object;
    return JOB_NULL(job, name.at, "%s is a %s, not a %s", name_text(job->arena, object->name),
                    KINDS[object->kind]->noun, KINDS[kind]->noun);
}

Objects resolve_overloads(Job *job, const Object *schema, ObjectKind kind, Name name) {
    Objects found = {0};
    Objects all = object_overloads(&job->catalog, schema->id, kind, name_last(name), job->current.temporaries);
    FOR_EACH (routine, all)
        if (transplant_may_mean(job, name, *routine)) PUSH(job->arena, found, *routine);
    return found;
}

Object *resolve_text(Job *job, ObjectKind kind, Text text) {
    Name name;
    return parse_only_name(job->arena, text, &name, job->error) ? resolve(job, kind, name) : NULL;
}
