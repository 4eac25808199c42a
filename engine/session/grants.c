// Chains of grants, their copies, and future grants.
#include "session/grants.h"

#include "session/option_table.h"

int future_code(ObjectKind kind, const char *subtype) {
    if (!subtype || !KINDS[kind]->subtypes) return (int)kind;
    return (int)kind + FUTURE_SUBTYPE * (word_index(KINDS[kind]->subtypes, text_of(subtype)) + 1);
}

const char *future_kinds(Arena *arena, int code) {
    const Kind *kind = KINDS[code % FUTURE_SUBTYPE];
    Text subtypes = text_of(kind->subtypes ? kind->subtypes : ""), subtype = text_of("");
    for (int i = code / FUTURE_SUBTYPE; i; i--) subtype = text_take_word(&subtypes);
    return arena_printf(arena, "%.*s%s%s", (int)subtype.size, subtype.data, subtype.size ? " " : "",
                        kind == &FUNCTION_KIND ? "FUNCTIONS" : kind->plural);
}

bool schema_is_managed(const Catalog *catalog, const Object *schema) {
    return schema && schema->kind == KIND_SCHEMA && property_get(catalog, schema->id, MANAGED_ACCESS);
}

const Object *grants_controller(const Catalog *catalog, const Object *object) {
    const Object *parent = object_get(catalog, object->parent);
    return schema_is_managed(catalog, parent) ? parent : object;
}

// Whether the first gives the grantor of the second the right to make it.
static bool empowers(const GrantRow *option, const GrantRow *grant) {
    return option->grantable && !option->future && option->grantee == grant->grantor &&
           same(option->privilege, grant->privilege);
}

static bool is_empowered(GrantRows options, const GrantRow *grant) {
    FOR_EACH (option, options)
        if (empowers(option, grant)) return true;
    return false;
}

void grants_add(Job *job, GrantRow grant) {
    grant.created = job->now;
    grant_save(&job->catalog, grant);
}

void grants_give_database(Job *job, const Object *database_role) {
    const Object *database = object_get(&job->catalog, database_role->parent);
    grants_add(job, (GrantRow){.object = database->id,
                               .privilege = "USAGE",
                               .grantee = database_role->id,
                               .grantor = database->owner});
}

// It works outwards from the controller's grants, so that roles which passed a privilege round in a ring all lose it.
GrantRows grants_unfounded(Job *job, GrantRows grants) {
    GrantRows founded = {0};
    GrantRows doubtful = grants;
    for (int before = -1; before < founded.count;) {
        GrantRows rest = {0};
        before = founded.count;
        FOR_EACH (grant, doubtful) {
            if (!grant->passed_on || is_empowered(founded, grant))
                PUSH(job->arena, founded, *grant);
            else
                PUSH(job->arena, rest, *grant);
        }
        doubtful = rest;
    }
    return doubtful;
}

void grants_revoke_passed_on(Job *job, int64_t holder) {
    IdList objects = grant_objects_with_option(&job->catalog, holder);
    FOR_EACH (id, objects) {
        GrantRows grants = grant_list(&job->catalog, *id, NULL);
        FOR_EACH (grant, grants)
            if (grant->grantee == holder) grant->grantable = false;
        GrantRows unfounded = grants_unfounded(job, grants);
        FOR_EACH (grant, unfounded) grant_delete(&job->catalog, *grant);
    }
}

static int64_t twin_or_same(const Map *twins, int64_t role) {
    const Object *twin = twins ? map_get(twins, KEY_OF(role)) : NULL;
    return twin ? twin->id : role;
}

// A database role holds nothing outside its database.
static bool may_hold(const Catalog *catalog, int64_t grantee, const Object *object) {
    const Object *holder = object_get(catalog, grantee);
    if (!holder || holder->kind != KIND_DATABASE_ROLE) return holder != NULL;
    const Object *database = object_ancestor(catalog, object, KIND_DATABASE);
    return database && database->id == holder->parent;
}

void grants_copy(Job *job, const Object *source, const Object *copy, const Map *twins) {
    int64_t controller = grants_controller(&job->catalog, copy)->owner;
    GrantRows grants = grant_list(&job->catalog, source->id, NULL);
    GrantRows copied = {0};
    FOR_EACH (grant, grants) {
        grant->object = copy->id;
        grant->grantee = twin_or_same(twins, grant->grantee);
        grant->grantor = grant->passed_on ? twin_or_same(twins, grant->grantor) : controller;
        if (!may_hold(&job->catalog, grant->grantee, copy)) continue;
        grants_add(job, *grant);
        PUSH(job->arena, copied, *grant);
    }
    GrantRows unfounded = grants_unfounded(job, copied);
    FOR_EACH (grant, unfounded) grant_delete(&job->catalog, *grant);
}

static GrantRows future_grants(Job *job, int64_t container, ObjectKind kind, const char *subtype) {
    GrantRows found = {0};
    GrantRows all = grant_list(&job->catalog, container, NULL);
    FOR_EACH (grant, all)
        if (grant->future == (int)kind || grant->future == future_code(kind, subtype)) PUSH(job->arena, found, *grant);
    return found;
}

void grants_apply_future(Job *job, Object *object, const char *subtype) {
    const Catalog *catalog = &job->catalog;
    if (object->parent == ACCOUNT_ID) return;
    const Object *parent = object_get(catalog, object->parent);
    if (!parent) return; // the connection has failed
    GrantRows grants = future_grants(job, parent->id, object->kind, subtype);
    // A schema's future grants for a kind replace all of its database's.
    bool from_database = !grants.count && parent->kind == KIND_SCHEMA;
    if (from_database) grants = future_grants(job, parent->parent, object->kind, subtype);

    bool keeps_owner = object->session || (from_database && schema_is_managed(catalog, parent));
    FOR_EACH (grant, grants) {
        if (keeps_owner || !same(grant->privilege, "OWNERSHIP")) continue;
        object->owner = grant->grantee;
        object_update(catalog, object);
    }
    FOR_EACH (grant, grants) {
        if (same(grant->privilege, "OWNERSHIP")) continue;
        grant->object = object->id;
        grant->future = 0;
        grant->grantor = grants_controller(catalog, object)->owner;
        grants_add(job, *grant);
    }
}
