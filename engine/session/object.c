// Creates, drops and renames an object's entry in the catalog.
#include "session/object.h"

#include "base/syntax/lexer.h"
#include "session/grants.h"
#include "session/transplant.h"
#include "store/attachment.h"
#include "store/purge.h"

bool object_require_owner(Job *job, const Object *object, Position at) {
    if ((object->id <= ROLE_PUBLIC && object->kind == KIND_ROLE) || object->id == OUTBOX_ID)
        return FAIL_AT(job->error, EPERM, at, "the system %s %s cannot be changed", KINDS[object->kind]->noun,
                       object->name);
    return access_require(job, object, "OWNERSHIP", at);
}

static bool already_exists(Job *job, const Object *object, Position at) {
    error_set(job->error, EEXIST, at, "%s %s already exists", KINDS[object->kind]->noun,
              name_text(job->arena, object_bare_name(job->arena, object)));
    job->error->sql_code = SQL_EXISTS;
    return false;
}

static const char *creation_privilege(Arena *arena, ObjectKind kind, const char *subtype) {
    return arena_printf(arena, "CREATE %s%s%s", subtype ? subtype : "", subtype ? " " : "", KINDS[kind]->keyword);
}

// Sets `creator` to the role that may make such an object there.
static const Object *parent_for(Job *job, ObjectKind kind, const char *subtype, Name name, bool temporary,
                                int64_t *creator) {
    const Object *parent = resolve_parent(job, kind, name);
    if (kind == KIND_SCHEMA && same(name_last(name), "INFORMATION_SCHEMA"))
        return FAIL_NULL(job->error, EEXIST, name.at, "schema INFORMATION_SCHEMA already exists");
    TRY(parent);
    const char *privilege = creation_privilege(job->arena, kind, subtype);
    *creator = temporary ? job->current.role : access_creating_role(job, parent, privilege);
    return *creator || access_require(job, parent, privilege, name.at) ? parent : NULL;
}

// Dropping a policy, or what holds one, must not lay bare what it guards elsewhere.
static bool check_unused(Job *job, const Object *object, Position at) {
    const Catalog *catalog = &job->catalog;
    if (!kind_has(object->kind, IS_ATTACHED | IS_CONTAINER)) return true;
    Attachments all = attachments_of_policies(catalog);
    FOR_EACH (use, all) {
        const Object *holder = object_get(catalog, use->object), *policy = object_get(catalog, use->target),
                     *around_holder = object_ancestor(catalog, holder, object->kind),
                     *around_policy = object_ancestor(catalog, policy, object->kind);
        bool holder_goes = around_holder && around_holder->id == object->id,
             policy_goes = around_policy && around_policy->id == object->id;
        if (!object_is_alive(catalog, holder) || !policy) continue;
        if (policy_goes && !holder_goes)
            return FAIL_AT(job->error, EBUSY, at, "%s %s is set on %s %s: unset it first", KINDS[policy->kind]->noun,
                           object_full_name(catalog, policy), KINDS[holder->kind]->noun,
                           object_full_name(catalog, holder));
        if (holder_goes && holder->kind == KIND_TAG &&
            (object->kind == KIND_TAG || attachments_reach_beyond(catalog, holder->id, object)))
            return FAIL_AT(job->error, EBUSY, at, "tag %s has a masking policy: unset that first",
                           object_full_name(catalog, holder));
    }
    return true;
}

bool object_drop(Job *job, Object *object, Position at) {
    TRY(check_unused(job, object, at));
    TRY(!KINDS[object->kind]->before_drop || KINDS[object->kind]->before_drop(job, object, at));
    object->dropped = job->now;
    if (kind_has(object->kind, IS_RETAINED) && !object->session)
        object_update(&job->catalog, object);
    else
        object_purge(&job->catalog, object);
    return true;
}

bool object_check_creation(Job *job, const CreateStatement *s, const char *stored_name, Creation *out) {
    if (s->temporary && !kind_has(s->object, MAY_BE_TEMPORARY))
        return JOB_FAIL(job, s->at, "a TEMPORARY %s is not supported", KINDS[s->object]->noun);
    int64_t creator;
    const Object *parent = parent_for(job, s->object, kind_has(s->object, HAS_COLUMNS) ? s->subtype : NULL, s->name,
                                      s->temporary, &creator);
    TRY(parent);
    int64_t session = s->temporary ? job->current.temporaries : 0;
    Object *old = object_find(&job->catalog, parent->id, s->object, stored_name, session);
    if (old && old->session != session) old = NULL; // a temporary object hides a lasting one
    *out = (Creation){
        .object = old, .existed = old && (s->if_not_exists || s->or_alter), .parent = parent, .creator = creator};
    if (old && (old->kind != s->object || !(out->existed || s->or_replace)))
        return already_exists(job, old, s->name.at);
    return !old || s->if_not_exists || object_require_owner(job, old, s->name.at);
}

bool object_create(Job *job, const CreateStatement *s, const char *stored_name, Creation *out) {
    const Catalog *catalog = &job->catalog;
    TRY(object_check_creation(job, s, stored_name, out));
    if (out->existed) return true;
    Object *old = out->object;
    out->object = object_insert(catalog, (Object){.parent = out->parent->id,
                                                  .kind = s->object,
                                                  .name = stored_name,
                                                  .owner = out->creator,
                                                  .created = job->now,
                                                  .session = s->temporary ? job->current.temporaries : 0});
    if (job->current.transplant) transplant_note_name(job, s->name, out->object);
    // COPY GRANTS takes those of what is replaced, or else those of what is cloned.
    const Object *model = NULL;
    if (option_find(s->options, "COPY GRANTS"))
        model = old || !(s->clone || s->like) ? old : resolve_any(job, s->object, s->other);
    if (model)
        grants_copy(job, model, out->object, NULL);
    else
        grants_apply_future(job, out->object, s->subtype);
    if (old && option_find(s->options, "COPY TAGS")) attachments_copy(catalog, old->id, out->object->id, KIND_TAG);
    if (s->subtype) STATE_SET(ObjectState, catalog, out->object->id, flavor, s->subtype);
    if (s->transient) STATE_SET(ObjectState, catalog, out->object->id, transient, "1");
    if (old) TRY(object_drop(job, old, s->at));

    job->session->has_temporaries |= s->temporary;
    return true;
}

// An object brings its grants along, and in a schema with managed access those are for the schema's owner to decide.
static bool may_enter(Job *job, const Object *parent, Position at) {
    return !schema_is_managed(&job->catalog, parent) || access_require(job, parent, "OWNERSHIP", at);
}

bool object_move(Job *job, Object *object, Name name) {
    const Object *parent =
        parent_for(job, object->kind, object_subtype(&job->catalog, object), name, object->session, &(int64_t){0});
    TRY(parent && (parent->id == object->parent || may_enter(job, parent, name.at)));
    const char *signature = strstr(object->name, SIGNATURE_MARK),
               *stored = arena_printf(job->arena, "%s%s", name_last(name), signature ? signature : "");
    const Object *other = object_find(&job->catalog, parent->id, object->kind, stored, object->session);
    if (other && other->session == object->session) return already_exists(job, other, name.at);
    object->parent = parent->id;
    object->name = stored;
    object_update(&job->catalog, object);
    transplant_note_name(job, name, object);
    return true;
}

// Across containers, a swap takes what two renames would.
static bool may_take_place(Job *job, const Object *object, const Object *other, Position at) {
    if (object->parent == other->parent || object->session) return true;
    const Object *parent = object_get(&job->catalog, other->parent);
    const char *privilege = creation_privilege(job->arena, object->kind, object_subtype(&job->catalog, object));
    return access_require(job, parent, privilege, at) && may_enter(job, parent, at);
}

bool object_swap(Job *job, Object *one, Name one_name, Name other_name) {
    Position at = other_name.at;
    if (!kind_has(one->kind, IS_RETAINED)) return JOB_FAIL(job, at, "a %s cannot be swapped", KINDS[one->kind]->noun);
    Object *other = resolve(job, one->kind, other_name);
    TRY(other && object_require_owner(job, other, at));
    if (one->session != other->session)
        return JOB_FAIL(job, at, "a temporary table cannot be swapped with a lasting one");
    TRY(may_take_place(job, one, other, at) && may_take_place(job, other, one, at));
    Object before = *one;
    one->name = other->name;
    one->parent = other->parent;
    other->name = before.name;
    other->parent = before.parent;
    object_update(&job->catalog, one);
    object_update(&job->catalog, other);
    transplant_note_name(job, other_name, one);
    transplant_note_name(job, one_name, other);
    return true;
}

bool object_may_return(Job *job, const Object *object, Position at) {
    const char *privilege = creation_privilege(job->arena, object->kind, object_subtype(&job->catalog, object));
    return object_require_owner(job, object, at) &&
           access_require(job, object_get(&job->catalog, object->parent), privilege, at);
}

const char *routine_result_text(Arena *arena, const Routine *routine) {
    const char *text = "";
    FOR_EACH (spec, routine->result_columns)
        text = arena_printf(arena, "%s%s%s %s", text, *text ? ", " : "", name_text(arena, spec->name),
                            TYPE_NAME(spec->type));
    return routine->returns_table ? arena_printf(arena, "(%s)", text) : NULL;
}

const char *routine_stored_name(Arena *arena, Name name, ColumnSpecs parameters) {
    const char *types = "";
    FOR_EACH (parameter, parameters)
        types = arena_printf(arena, "%s%s%s", types, *types ? ", " : "", type_kind_name(parameter->type.kind));
    return arena_printf(arena, "%s" SIGNATURE_MARK "(%s)", name_last(name), types);
}

static Object *find_routine(Job *job, const ObjectName *s) {
    const Object *schema = resolve_parent(job, s->kind, s->name);
    TRY(schema);
    Objects all = resolve_overloads(job, schema, s->kind, s->name);
    if (!s->has_signature && all.count > 1)
        return JOB_NULL(job, s->name.at, "%s is overloaded: give the types of its parameters", name_last(s->name));
    FOR_EACH (routine, all)
        if (!s->has_signature || same((*routine)->name, routine_stored_name(job->arena, s->name, s->signature)))
            return *routine;
    return FAIL_NULL(job->error, ENOENT, s->name.at, "%s %s with those parameters does not exist", KINDS[s->kind]->noun,
                     name_last(s->name));
}

Object *object_named(Job *job, const ObjectName *s, bool *ok) {
    Object *object = s->kind == KIND_TABLE ? resolve_any(job, s->kind, s->name) : NULL;
    if (!object || !(s->any_relation || kind_has(object->kind, PASSES_FOR_TABLE)))
        object = kind_has(s->kind, IS_OVERLOADED) ? find_routine(job, s) : resolve(job, s->kind, s->name);
    if (object && object->kind == KIND_VIEW && s->subtype && !STATE_HAS(ObjectState, &job->catalog, object->id, flavor))
        object = JOB_NULL(job, s->name.at, "%s is not a materialized view", name_text(job->arena, object->name));
    if (object && kind_has_rows(object->kind) && s->subtype && !same(s->subtype, object_subtype(&job->catalog, object)))
        object = JOB_NULL(job, s->name.at, "%s is not an %s table", name_text(job->arena, object->name),
                          text_lower_ascii(job->arena, text_of(s->subtype)));
    *ok = object || (s->if_exists && job->error->code == ENOENT);
    return object;
}
