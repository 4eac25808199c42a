// GRANT OWNERSHIP, and what becomes of the objects of a role that is dropped.
#include "commands/statement/ownership.h"

#include "session/access.h"
#include "session/grants.h"
#include "store/purge.h"
#include "store/table.h"

static bool is_role(const Object *object) {
    return ONE_OF(object->kind, KIND_ROLE, KIND_DATABASE_ROLE);
}

// A table with a subtype follows files, or writes them, as its owner.
static bool runs_as_owner(const Catalog *catalog, const Object *object) {
    return kind_has(object->kind, RUNS_AS_OWNER) || object_subtype(catalog, object);
}

// Defaults and computed columns are evaluated as the table's owner, for whoever uses the table.
static bool has_code(const Catalog *catalog, const Object *object) {
    if (runs_as_owner(catalog, object)) return true;
    if (object->kind != KIND_TABLE) return false;
    Columns columns = table_load(catalog, object)->columns;
    FOR_EACH (column, columns)
        if (column->fallback) return true;
    return STATE_HAS(TableState, catalog, object->id, computed);
}

// Those on the object itself, less the USAGE that a database role always has on its database.
static GrantRows outbound_grants(Job *job, const Object *object) {
    GrantRows outbound = {0};
    GrantRows all = grant_list(&job->catalog, object->id, NULL);
    FOR_EACH (grant, all) {
        const Object *grantee = object_get(&job->catalog, grant->grantee);
        bool inherent = grantee && grantee->parent == object->id && same(grant->privilege, "USAGE");
        if (!grant->future && !inherent) PUSH(job->arena, outbound, *grant);
    }
    return outbound;
}

static void remove_all(Job *job, GrantRows grants) {
    FOR_EACH (grant, grants) grant_delete(&job->catalog, *grant);
}

static void set_owner(Job *job, Object *object, int64_t owner) {
    object->owner = owner;
    object_update(&job->catalog, object);
    if (KINDS[object->kind]->owner_changed) KINDS[object->kind]->owner_changed(job, object);
    if (kind_has(object->kind, IS_CONTAINER)) return;
    // A stage's directory table, and the rows of a materialized view, go with it.
    Objects parts = object_children(&job->catalog, object->id);
    FOR_EACH (part, parts) {
        (*part)->owner = owner;
        object_update(&job->catalog, *part);
    }
}

static bool holds_role(Job *job, const Object *role) {
    return ids_contain(access_active_roles(job, &job->current), role->id);
}

// `parent` is the container of what is given.
static bool check_recipient(Job *job, const GrantStatement *s, const Object *parent, const Object *owner) {
    if (!is_role(owner)) return JOB_FAIL(job, s->at, "only a role can own an object");
    if (!schema_is_managed(&job->catalog, parent) || access_manages_grants(job)) return true;
    if (ids_contain(roles_held(&job->catalog, parent->owner), owner->id)) return true;
    return FAIL_AT(job->error, EACCES, s->at,
                   "schema %s has managed access, so its objects can only be given to a role that its owner holds",
                   parent->name);
}

bool ownership_check_future(Job *job, const GrantStatement *s, const Object *container, const Object *owner) {
    TRY(check_recipient(job, s, container, owner));
    int future = future_code(s->target.kind, s->target.subtype);
    GrantRows others = grant_list(&job->catalog, container->id, "OWNERSHIP");
    FOR_EACH (other, others)
        if (other->future == future && other->grantee != owner->id)
            return JOB_FAIL(job, s->at, "role %s is already to own the future %s of %s: revoke that first",
                            object_name_of(&job->catalog, other->grantee), future_kinds(job->arena, future),
                            container->name);
    return true;
}

// Nobody may have code run as a role that is not theirs, or keep a way into what such a role takes for its own.
static bool check_gift(Job *job, const GrantStatement *s, const Object *object, const Object *owner) {
    if (access_manages_grants(job) || holds_role(job, owner)) return true;
    if (runs_as_owner(&job->catalog, object))
        return FAIL_AT(job->error, EACCES, s->at,
                       "a %s runs with its owner's privileges, so it can only be given to a role that yours holds",
                       KINDS[object->kind]->noun);
    if (s->current_grants == GRANTS_COPIED)
        return FAIL_AT(job->error, EACCES, s->at, "COPY CURRENT GRANTS needs MANAGE GRANTS, or the role %s",
                       owner->name);
    return true;
}

bool ownership_transfer(Job *job, const GrantStatement *s, Object *object, const Object *owner) {
    const Catalog *catalog = &job->catalog;
    if (s->kind == STATEMENT_REVOKE || object->id <= ROLE_PUBLIC)
        return JOB_FAIL(job, s->at, "OWNERSHIP can only be granted, and only on an object that users made");
    TRY(check_recipient(job, s, object_get(catalog, object->parent), owner) && check_gift(job, s, object, owner));
    GrantRows grants = outbound_grants(job, object);
    if (grants.count && s->current_grants == GRANTS_UNSAID && !is_role(object) && object->owner != owner->id)
        return JOB_FAIL(job, s->at, "%s %s has grants on it: add COPY CURRENT GRANTS or REVOKE CURRENT GRANTS",
                        KINDS[object->kind]->noun, object_full_name(catalog, object));

    remove_all(job, grants);
    set_owner(job, object, owner->id);
    if (s->current_grants == GRANTS_REVOKED) return true;
    // The new owner is the grantor of them all, so none depends on another any more.
    FOR_EACH (grant, grants) {
        grant->grantor = grants_controller(catalog, object)->owner;
        grant->passed_on = false;
        grants_add(job, *grant);
    }
    return true;
}

// NULL for what goes with another object, or has gone.
static Object *whole_object(const Catalog *catalog, int64_t id) {
    Object *object = object_get(catalog, id);
    const Object *parent = object ? object_get(catalog, object->parent) : NULL;
    return parent && kind_has(parent->kind, IS_CONTAINER) ? object : NULL;
}

// The grants that the role made go with it. So do any others on its code, which would run as the heir.
static void revoke_grants(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    if (grants_controller(catalog, object)->owner == object->owner || has_code(catalog, object))
        remove_all(job, outbound_grants(job, object));
    grant_delete_future(catalog, object->id);
    if (!schema_is_managed(catalog, object)) return;
    Objects children = object_children(catalog, object->id);
    FOR_EACH (child, children) remove_all(job, outbound_grants(job, *child));
}

bool ownership_bequeath(Job *job, const Object *role, Position at) {
    const Catalog *catalog = &job->catalog;
    int64_t heir = access_role_with(job, role, "OWNERSHIP");
    if (role->id == job->current.role)
        return JOB_FAIL(job, at, "cannot drop role %s, as it is the current primary role", role->name);
    if (role->id == heir || !heir)
        return JOB_FAIL(job, at, "role %s cannot drop itself: use a role that owns it", role->name);

    IdList owned = object_ids_owned_by(&job->catalog, role->id);
    FOR_EACH (id, owned) {
        const Object *object = whole_object(catalog, *id);
        if (!object || object->session || !KINDS[object->kind]->before_bequest) continue;
        TRY(KINDS[object->kind]->before_bequest(job, object) || error_locate(job->error, at));
    }
    grants_revoke_passed_on(job, role->id);
    FOR_EACH (id, owned) {
        Object *object = whole_object(catalog, *id);
        if (!object) continue;
        // A temporary object stays within reach of its session, whatever its grants.
        if (object->session) {
            object_purge(catalog, object);
            continue;
        }
        revoke_grants(job, object);
        set_owner(job, object, heir);
    }
    return true;
}
