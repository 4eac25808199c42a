// GRANT and REVOKE.
#include "base/syntax/lexer.h"
#include "commands/statement/ownership.h"
#include "commands/statement/privilege.h"
#include "commands/statement/statement.h"
#include "session/access.h"
#include "session/grants.h"
#include "session/object.h"

static bool require_manager(Job *job, const Object *schema, Position at) {
    if (access_require_on_account(job, "MANAGE GRANTS", at)) return true;
    if (schema_is_managed(&job->catalog, schema))
        error_append(job->error, ", or OWNERSHIP on schema %s, which has managed access", schema->name);
    return false;
}

// Future grants reach what others will make, so owning the container is enough only with managed access.
static bool may_grant_future(Job *job, const Object *container, Position at) {
    if (schema_is_managed(&job->catalog, container) && access_has(job, container, "OWNERSHIP")) return true;
    return require_manager(job, container, at);
}

// Says in whose name the job may make the grant. One who manages grants acts for the object's controller.
static bool choose_grantor(Job *job, const Object *object, GrantRow *grant, Position at) {
    const Object *controller = grants_controller(&job->catalog, object);
    grant->grantor = controller->owner;
    if (grant->future) return may_grant_future(job, object, at);
    if (access_has(job, controller, "OWNERSHIP") || access_manages_grants(job)) return true;
    if (controller != object) return require_manager(job, controller, at);

    IdList active = access_active_roles(job, &job->current);
    GrantRows held = grant_list(&job->catalog, object->id, grant->privilege);
    FOR_EACH (option, held) {
        if (option->future || !option->grantable || !ids_contain(active, option->grantee)) continue;
        grant->grantor = option->grantee;
        grant->passed_on = true;
        return true;
    }
    return require_manager(job, NULL, at);
}

// A role takes back only what it gave, unless it manages grants. `asked` is the grant that the job could have made.
static bool revoke_grant(Job *job, const GrantStatement *s, const Object *object, GrantRow asked) {
    IdList active = access_active_roles(job, &job->current);
    bool manages = access_manages_grants(job) || grants_controller(&job->catalog, object) != object;
    GrantRows grants = grant_list(&job->catalog, object->id, asked.privilege);
    GrantRows kept = {0};
    FOR_EACH (grant, grants) {
        bool named = grant->future == asked.future && grant->grantee == asked.grantee;
        bool own = grant->passed_on ? ids_contain(active, grant->grantor) : !asked.passed_on;
        if (named && (own || manages)) {
            if (!s->grant.grantable) {
                grant_delete(&job->catalog, *grant);
                continue;
            }
            grant_delete_option(&job->catalog, *grant);
            grant->grantable = false;
        }
        PUSH(job->arena, kept, *grant);
    }
    GrantRows dependent = grants_unfounded(job, kept);
    FOR_EACH (grant, dependent) {
        if (!s->cascade)
            return JOB_FAIL(job, s->at, "%s has passed %s on %s on to %s: add CASCADE to revoke that too",
                            object_name_of(&job->catalog, grant->grantor), grant->privilege, object->name,
                            object_name_of(&job->catalog, grant->grantee));
        grant_delete(&job->catalog, *grant);
    }
    return true;
}

static bool record(Job *job, const GrantStatement *s, const Object *object, GrantRow grant) {
    if (s->kind == STATEMENT_REVOKE) return revoke_grant(job, s, object, grant);
    grant.grantable = s->grant.grantable;
    grants_add(job, grant);
    return true;
}

static bool change(Job *job, const GrantStatement *s, Object *object, const char *privilege, const Object *grantee) {
    GrantRow grant = {.object = object->id,
                      .future = s->grant.future ? future_code(s->target.kind, s->target.subtype) : 0,
                      .privilege = privilege,
                      .grantee = grantee->id};
    const Object *database = object_ancestor(&job->catalog, object, KIND_DATABASE);
    if (grantee->kind == KIND_DATABASE_ROLE && (!database || database->id != grantee->parent))
        return JOB_FAIL(job, s->at, "database role %s can be granted only what is in its own database", grantee->name);
    TRY(choose_grantor(job, object, &grant, s->at));
    if (same(privilege, "OWNERSHIP")) {
        if (!grant.future) return ownership_transfer(job, s, object, grantee);
        TRY(s->kind == STATEMENT_REVOKE || ownership_check_future(job, s, object, grantee));
    }
    return record(job, s, object, grant);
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

static const char *written(Job *job, Name name) {
    const char *text = "";
    FOR_EACH (part, name.parts)
        text = arena_printf(job->arena, "%s%s%s", text, *text ? "." : "", name_text(job->arena, *part));
    return text;
}

static bool keep_foreign(Job *job, const GrantStatement *s, TextList privileges, const char *kind, const char *name,
                         const Object *grantee) {
    const Object *account = object_get(&job->catalog, ACCOUNT_ID);
    FOR_EACH (privilege, privileges) {
        GrantRow grant = {.object = ACCOUNT_ID,
                          .future = s->grant.future ? FUTURE_FOREIGN : FOREIGN,
                          .privilege = arena_printf(job->arena, "%s\n%s\n%s", *privilege, kind, name),
                          .grantee = grantee->id,
                          .grantor = job->current.role};
        TRY(record(job, s, account, grant));
    }
    return true;
}

static bool grant_foreign(Job *job, const GrantStatement *s, const Object *grantee) {
    const Grant *grant = &s->grant;
    if (!grant->all && !grant->future)
        return access_require_on_account(job, "MANAGE GRANTS", s->at) &&
               keep_foreign(job, s, grant->privileges, grant->foreign, written(job, s->target.name), grantee);
    const Object *container = resolve(job, s->other_kind, s->other);
    TRY(container);
    if (grant->all) return access_has(job, container, "OWNERSHIP") || require_manager(job, NULL, s->at);
    return may_grant_future(job, container, s->at) &&
           keep_foreign(job, s, grant->privileges, grant->foreign, object_full_name(&job->catalog, container), grantee);
}

// The database SNOWFLAKE, and its roles, come with every account there.
static bool is_snowflakes_own(const Job *job, Name name) {
    return name.parts.count && same(name.parts.items[0], "SNOWFLAKE") && job->error->code == ENOENT;
}

static bool grant_roles(Job *job, const GrantStatement *s, const Object *grantee) {
    FOR_EACH (name, s->grant.roles) {
        Object *role = resolve(job, s->grant.role_kind, *name);
        if (!role) {
            TRY(s->grant.role_kind == KIND_DATABASE_ROLE && is_snowflakes_own(job, *name) &&
                access_require_on_account(job, "MANAGE GRANTS", s->at));
            keep_foreign(job, s, (TextList){&(const char *){"USAGE"}, 1}, "DATABASE ROLE", written(job, *name),
                         grantee);
            continue;
        }
        if (s->kind == STATEMENT_GRANT && grantee->id != ROLE_PUBLIC &&
            ids_contain(roles_held(&job->catalog, role->id), grantee->id))
            return JOB_FAIL(job, name->at, "granting role %s to %s would make a cycle", role->name, grantee->name);
        TRY(change(job, s, role, "USAGE", grantee));
    }
    return true;
}

static bool grant_privileges(Job *job, const GrantStatement *s, const Object *grantee) {
    const Grant *grant = &s->grant;
    TextList privileges = {0};
    bool ok, many = grant->all || grant->future;
    if (grant->future && s->kind == STATEMENT_GRANT && kind_has(s->target.kind, IS_ATTACHED))
        return JOB_FAIL(job, s->at, "future grants on %s are not supported", KINDS[s->target.kind]->plural);
    Object *named = many ? resolve(job, s->other_kind, s->other) : object_named(job, &s->target, &ok);
    if (!named && kind_has(s->target.kind, IS_IMPLICIT) && s->kind == STATEMENT_GRANT && job->error->code == ENOENT)
        return privileges_expand(job, s, s->target.kind,
                                 &privileges); // one that was never created is open to every role already
    if (!named && s->target.kind == KIND_DATABASE && is_snowflakes_own(job, s->target.name))
        return access_require_on_account(job, "MANAGE GRANTS", s->at) &&
               keep_foreign(job, s, grant->privileges, "DATABASE", "SNOWFLAKE", grantee);
    TRY(named && privileges_expand(job, s, many ? s->target.kind : named->kind, &privileges));
    Objects objects = grant->all ? object_list(&job->catalog, named->id, s->target.kind, 0) : (Objects){&named, 1};
    FOR_EACH (object, objects)
        if (!grant->all || !s->target.subtype ||
            same(s->target.subtype, STATE_GET(ObjectState, &job->catalog, (*object)->id, flavor)))
            FOR_EACH (privilege, privileges) TRY(change(job, s, *object, *privilege, grantee));
    return true;
}

bool run_grant(Execution *execution) {
    Job *job = execution->job;
    const GrantStatement *s = &execution->statement->grant;
    job->finds_all_names = access_manages_grants(job);
    const Object *grantee = find_grantee(job, &s->grant);
    return grantee && (s->grant.foreign       ? grant_foreign
                       : s->grant.roles.count ? grant_roles
                                              : grant_privileges)(job, s, grantee);
}
