// Sets policies and tags on objects and columns, and takes them off.
#include "base/syntax/lexer.h"
#include "commands/statement/ddl.h"
#include "session/access.h"
#include "session/resolve.h"
#include "sql/bind/policy.h"
#include "store/computed.h"

enum { LONGEST_TAG_VALUE = 256 };

// `target` is NULL for a policy that no longer exists.
static bool may_apply(Job *job, ObjectKind kind, const Object *target, const Object *object, Position at) {
    const char *everywhere = arena_printf(job->arena, "APPLY %s", KINDS[kind]->keyword);
    if (access_has(job, &(Object){.id = ACCOUNT_ID}, everywhere)) return true;
    // A policy of the owner's would see the values unmasked, or take the place of one that comes from a tag.
    if (object_hides_from_owner(job, object)) return access_require_on_account(job, everywhere, at);
    return (!target || access_require(job, target, "APPLY", at)) && access_require(job, object, "OWNERSHIP", at);
}

static bool detach(Job *job, const Object *object, const AttachmentSpec *spec, const Object *named) {
    Attachments all = attachments_of(&job->catalog, object->id);
    bool found = false;
    FOR_EACH (old, all) {
        if (old->kind != spec->kind || !same(old->column, spec->column ? spec->column : "") ||
            (named && old->target != named->id))
            continue;
        TRY(may_apply(job, spec->kind, object_get(&job->catalog, old->target), object, spec->name.at));
        attachment_remove(&job->catalog, *old);
        found = true;
    }
    return found || !named || spec->kind == KIND_TAG ||
           JOB_FAIL(job, spec->name.at, "%s %s is not set on %s", KINDS[spec->kind]->noun,
                    name_text(job->arena, named->name), name_text(job->arena, object->name));
}

static bool check_tag_value(Job *job, const Object *tag, const AttachmentSpec *spec) {
    const char *allowed = property_get(&job->catalog, tag->id, "ALLOWED_VALUES");
    if (utf8_length(text_of(spec->value)) > LONGEST_TAG_VALUE)
        return JOB_FAIL(job, spec->name.at, "a tag's value can have at most %d characters", LONGEST_TAG_VALUE);
    for (JsonCursor at = json_open(text_of(allowed ? allowed : "[]")); json_next(&at);)
        if (text_equal(json_string(job->arena, at.value), text_of(spec->value))) return true;
    return !allowed || JOB_FAIL(job, spec->name.at, "tag %s allows the values %s, and not '%s'",
                                name_text(job->arena, tag->name), allowed, EXCERPT(text_of(spec->value)));
}

static TypeKind masked_kind(Job *job, int64_t policy) {
    const Object *object = object_get(&job->catalog, policy);
    Columns parameters = object ? table_load(&job->catalog, object)->columns : (Columns){0};
    return parameters.count ? parameters.items[0].type.kind : TYPE_NULL;
}

// A column has one masking policy, a table one row access policy, and a tag one masking policy for each kind of type.
static bool make_room(Job *job, const Object *object, const AttachmentSpec *spec, Attachment added) {
    Attachments all = attachments_of(&job->catalog, object->id);
    FOR_EACH (old, all) {
        if (old->kind != added.kind || !same(old->column, added.column) ||
            (old->target == added.target && same(old->value, added.value)) ||
            (object->kind == KIND_TAG && masked_kind(job, old->target) != masked_kind(job, added.target)))
            continue;
        if (!spec->forces)
            return JOB_FAIL(job, spec->name.at, "%s has a %s already: %s",
                            name_text(job->arena, spec->column ? spec->column : object->name), KINDS[added.kind]->noun,
                            added.kind == KIND_MASKING_POLICY ? "unset it, or add FORCE" : "drop it first");
        TRY(may_apply(job, old->kind, object_get(&job->catalog, old->target), object, spec->name.at));
        attachment_remove(&job->catalog, *old);
    }
    return true;
}

static bool attach(Job *job, const Object *object, const AttachmentSpec *spec, const Object *target) {
    Attachment added = {object->id, spec->column ? spec->column : "", spec->kind, target->id, spec->value};
    TRY(may_apply(job, spec->kind, target, object, spec->name.at));
    if (spec->kind == KIND_TAG) {
        TRY(check_tag_value(job, target, spec));
        attachment_save(&job->catalog, added);
        return true;
    }
    if (spec->kind == KIND_MASKING_POLICY && !spec->column ? object->kind != KIND_TAG
                                                           : !kind_has(object->kind, HAS_COLUMNS))
        return JOB_FAIL(job, spec->name.at, "a %s cannot be set on a %s", KINDS[spec->kind]->noun,
                        KINDS[object->kind]->noun);
    // Further arguments are not masked, and a tag on a schema takes its policy to tables that other roles own.
    if (object->kind == KIND_TAG && table_load(&job->catalog, target)->columns.count > 1)
        TRY(access_require_on_account(job, "APPLY MASKING POLICY", spec->name.at));
    TextList names =
        spec->arguments.count || !spec->column ? spec->arguments : (TextList){(const char **)&spec->column, 1};
    if (spec->column && !same(names.items[0], spec->column))
        return JOB_FAIL(job, spec->name.at, "the first column of USING must be the one that is masked");
    SCOPED_BUFFER(json);
    Texts elements = {0};
    FOR_EACH (name, names) PUSH(job->arena, elements, json_of_text(job->arena, text_of(*name)));
    json_add_array(&json, elements.items, elements.count);
    added.value = buffer_string(&json);
    TRY(make_room(job, object, spec, added));
    attachment_save(&job->catalog, added);
    return true;
}

// An object may have a tag that was never created. That is kept as the text of its option TAG, and can only be shown.
static bool keep_unknown_tag(Job *job, const Object *object, const AttachmentSpec *spec, const char **text) {
    TRY(spec->kind == KIND_TAG && !spec->column && job->error->code == ENOENT &&
        access_require(job, object, "OWNERSHIP", spec->name.at));
    if (spec->removes) {
        property_set(&job->catalog, object->id, "TAG", NULL);
        return true;
    }
    const char *name = "";
    FOR_EACH (part, spec->name.parts)
        name = arena_printf(job->arena, "%s%s%s", name, *name ? "." : "", name_text(job->arena, *part));
    *text = arena_printf(job->arena, "%s%s%s = %s", *text, **text ? ", " : "", name,
                         string_text(job->arena, text_of(spec->value)));
    property_set(&job->catalog, object->id, "TAG", *text);
    return true;
}

bool attach_all(Job *job, const Object *object, AttachmentSpecs specs) {
    const char *unknown_tags = "";
    FOR_EACH (spec, specs) {
        const Object *target = spec->name.parts.count ? resolve(job, spec->kind, spec->name) : NULL;
        if (spec->column && table_column_index(table_load(&job->catalog, object), spec->column) < 0)
            return JOB_FAIL(job, spec->name.at, "%s has no stored column %s", name_text(job->arena, object->name),
                            name_text(job->arena, spec->column));
        TRY(spec->name.parts.count && !target ? keep_unknown_tag(job, object, spec, &unknown_tags)
                                              : (spec->removes ? detach : attach)(job, object, spec, target));
    }
    bool only_removes = true;
    FOR_EACH (spec, specs) only_removes &= spec->removes;
    return only_removes || !kind_has(object->kind, HAS_COLUMNS) || object_check_guards(job, object);
}
