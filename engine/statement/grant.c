// GRANT and REVOKE.
#include "session/resolve.h"
#include "statement/statement.h"

static bool may_grant(Job *job, const Object *object, const char *privilege, Position at) {
    if (access_has(job, object, "OWNERSHIP")) return true;
    IdList roles = access_roles(job, job->current.role);
    FOR_EACH (role, roles)
        if (DB_RUN(job->catalog.db,
                   "SELECT grantable FROM grants WHERE object = ? AND future = 0 AND privilege = ? AND grantee = ?",
                   INT(object->id), STR(privilege), INT(*role)))
            return true;
    return access_require_on_account(job, "MANAGE GRANTS", at);
}

static bool transfer(Job *job, const GrantStatement *s, Object *object, const Object *grantee) {
    if (s->kind == STATEMENT_REVOKE || s->grant.future || object->id <= ROLE_PUBLIC)
        return JOB_FAIL(job, s->at, "OWNERSHIP can only be granted, and only on an object that users made");

    if (!access_has(job, &(Object){.id = ACCOUNT_ID}, "MANAGE GRANTS") &&
        !ids_contain(access_roles(job, job->current.role), grantee->id) &&
        (kind_has(object->kind, RUNS_AS_OWNER) || object_subtype(&job->catalog, object)))
        return FAIL_AT(job->error, EACCES, s->at,
                       "a %s runs with its owner's privileges, so it can only be given to a role that yours holds",
                       KINDS[object->kind]->noun);
    if (s->revoke_current) DB_RUN(job->catalog.db, "DELETE FROM grants WHERE object = ?", INT(object->id));

    object->owner = grantee->id;
    object_update(&job->catalog, object);
    if (KINDS[object->kind]->owner_changed) KINDS[object->kind]->owner_changed(job, object);
    return true;
}

static bool change(Job *job, const GrantStatement *s, Object *object, const char *privilege, const Object *grantee) {
    ObjectKind future = s->grant.future ? s->target.kind : KIND_ACCOUNT;
    TRY(may_grant(job, object, privilege, s->at));
    if (same(privilege, "OWNERSHIP")) return transfer(job, s, object, grantee);
    if (s->kind == STATEMENT_GRANT)
        access_grant(job, object->id, future, privilege, grantee->id, s->grant.grantable);
    else
        DB_RUN(job->catalog.db, "DELETE FROM grants WHERE object = ? AND future = ? AND privilege = ? AND grantee = ?",
               INT(object->id), INT(future), STR(privilege), INT(grantee->id));
    return true;
}

// A user is a login name, and needs no CREATE USER.
static const Object *find_grantee(Job *job, const Grant *grant) {
    const Object *grantee = resolve(job, grant->grantee_kind, grant->grantee);
    if (grantee || grant->grantee_kind != KIND_USER || job->error->code != ENOENT) return grantee;
    return object_insert(&job->catalog, (Object){.parent = ACCOUNT_ID,
                                                 .kind = KIND_USER,
                                                 .name = name_last(grant->grantee),
                                                 .owner = ROLE_USERADMIN,
                                                 .created = job->now});
}

static const char *privileges_of(Arena *arena, ObjectKind kind) {
    const char *all = KINDS[kind]->privileges ? KINDS[kind]->privileges : "";
    for (ObjectKind child = 0; child < KIND_COUNT; child++)
        if (KINDS[child]->parent == kind && child != kind)
            all = arena_printf(arena, "%s,CREATE %s", all, KINDS[child]->keyword);
    return all;
}

static bool expand(Job *job, const GrantStatement *s, ObjectKind kind, TextList *privileges) {
    const char *known = privileges_of(job->arena, kind);
    Texts all = text_split(job->arena, text_of(known), text_of(","), true);
    FOR_EACH (asked, s->grant.privileges) {
        int before = privileges->count;
        if (same(*asked, "OWNERSHIP")) PUSH(job->arena, *privileges, *asked);
        FOR_EACH (privilege, all)
            if (same(*asked, "ALL") || text_is(*privilege, *asked))
                PUSH(job->arena, *privileges, text_copy(job->arena, *privilege).data);
        if (privileges->count == before)
            return JOB_FAIL(job, s->at, "the privilege %s on a %s is not supported; there are: %s", *asked,
                            KINDS[kind]->noun, known);
    }
    return true;
}

bool run_grant(Execution *execution) {
    Job *job = execution->job;
    const GrantStatement *s = &execution->statement->grant;
    const Grant *grant = &s->grant;
    const Object *grantee = find_grantee(job, grant);
    TRY(grantee);
    FOR_EACH (name, grant->roles) {
        Object *role = resolve(job, KIND_ROLE, *name);
        TRY(role);
        if (s->kind == STATEMENT_GRANT && grantee->id != ROLE_PUBLIC &&
            ids_contain(access_roles(job, role->id), grantee->id))
            return JOB_FAIL(job, name->at, "granting role %s to %s would make a cycle", role->name, grantee->name);
        TRY(change(job, s, role, "USAGE", grantee));
    }
    if (grant->roles.count) return true;
    TextList privileges = {0};
    Objects objects = {0};
    bool ok;
    Object *named =
        grant->all || grant->future ? resolve(job, s->other_kind, s->other) : object_named(job, &s->target, &ok);
    if (!named && kind_has(s->target.kind, IS_IMPLICIT) && s->kind == STATEMENT_GRANT && job->error->code == ENOENT)
        return expand(job, s, s->target.kind, &privileges); // one that was never created is open to every role already
    TRY(named && expand(job, s, grant->all || grant->future ? s->target.kind : named->kind, &privileges));
    if (grant->all)
        objects = object_list(&job->catalog, named->id, s->target.kind, 0);
    else
        PUSH(job->arena, objects, named);
    FOR_EACH (object, objects)
        FOR_EACH (privilege, privileges) TRY(change(job, s, *object, *privilege, grantee));
    return true;
}
