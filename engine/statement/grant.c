// GRANT and REVOKE.
#include "session/access.h"
#include "session/object.h"
#include "session/option_table.h"
#include "session/resolve.h"
#include "sql/plan/function.h"
#include "statement/statement.h"
#include "store/state.h"
#include "syntax/lexer.h"
#include "syntax/parse.h"

// In a schema with managed access, its owner grants in the place of each object's.
static bool may_grant(Job *job, const Object *object, const char *privilege, Position at) {
    const Object *schema =
        KINDS[object->kind]->parent == KIND_SCHEMA ? object_get(&job->catalog, object->parent) : NULL;
    bool managed = schema && property_get(&job->catalog, schema->id, MANAGED_ACCESS);
    if (access_has(job, managed ? schema : object, "OWNERSHIP")) return true;
    IdList roles = managed ? (IdList){0} : roles_held(&job->catalog, job->current.role);
    FOR_EACH (role, roles)
        if (DB_RUN(job->catalog.db,
                   "SELECT grantable FROM grants WHERE object = ? AND future = 0 AND privilege = ? AND grantee = ?",
                   INT(object->id), STR(privilege), INT(*role)))
            return true;
    return access_require_on_account(job, "MANAGE GRANTS", at) ||
           (managed &&
            (error_append(job->error, ", or OWNERSHIP on schema %s, which has managed access", schema->name), false));
}

static bool may_own(Job *job, const GrantStatement *s, const Object *object, const Object *grantee) {
    ObjectKind kind = s->grant.future ? s->target.kind : object->kind;
    if (!ONE_OF(grantee->kind, KIND_ROLE, KIND_DATABASE_ROLE))
        return JOB_FAIL(job, s->at, "only a role can own an object");
    if (!s->grant.future && (s->kind == STATEMENT_REVOKE || object->id <= ROLE_PUBLIC))
        return JOB_FAIL(job, s->at, "OWNERSHIP can only be granted, and only on an object that users made");
    bool runs = kind_has(kind, RUNS_AS_OWNER) ||
                (s->grant.future ? kind == KIND_TABLE : object_subtype(&job->catalog, object) != NULL);
    return !runs || access_manages_grants(job) ||
           ids_contain(roles_held(&job->catalog, job->current.role), grantee->id) ||
           FAIL_AT(job->error, EACCES, s->at,
                   "a %s runs with its owner's privileges, so it can only be given to a role that yours holds",
                   KINDS[kind]->noun);
}

static void transfer(Job *job, const GrantStatement *s, Object *object, const Object *grantee) {
    if (s->revoke_current) DB_RUN(job->catalog.db, "DELETE FROM grants WHERE object = ?", INT(object->id));
    object->owner = grantee->id;
    object_update(&job->catalog, object);
    if (KINDS[object->kind]->owner_changed) KINDS[object->kind]->owner_changed(job, object);
}

static void record(Job *job, const GrantStatement *s, int64_t object, int future, const char *privilege,
                   const Object *grantee) {
    if (s->kind == STATEMENT_GRANT)
        access_grant(job, object, future, privilege, grantee->id, s->grant.grantable);
    else
        DB_RUN(job->catalog.db,
               s->grant.grantable
                   ? "UPDATE grants SET grantable = 0 WHERE object = ? AND future = ? AND privilege = ? AND grantee = ?"
                   : "DELETE FROM grants WHERE object = ? AND future = ? AND privilege = ? AND grantee = ?",
               INT(object), INT(future), STR(privilege), INT(grantee->id));
}

static bool change(Job *job, const GrantStatement *s, Object *object, const char *privilege, const Object *grantee) {
    int future = s->grant.future ? future_code(s->target.kind, s->target.subtype) : 0;
    const Object *database = object_ancestor(&job->catalog, object, KIND_DATABASE);
    if (grantee->kind == KIND_DATABASE_ROLE && (!database || database->id != grantee->parent))
        return JOB_FAIL(job, s->at, "database role %s can be granted only what is in its own database", grantee->name);
    bool owns = same(privilege, "OWNERSHIP");
    TRY(may_grant(job, object, privilege, s->at) && (!owns || may_own(job, s, object, grantee)));
    if (owns && !future) return transfer(job, s, object, grantee), true;
    if (owns && s->kind == STATEMENT_GRANT)
        DB_RUN(job->catalog.db, "DELETE FROM grants WHERE object = ? AND future = ? AND privilege = 'OWNERSHIP'",
               INT(object->id), INT(future));
    return record(job, s, object->id, future, privilege, grantee), true;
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

// One of Snowflake's that allows nothing here. ALL does not stand for these.
static bool is_only_kept(ObjectKind kind, const char *privilege) {
    static const char of_account[] =
        "APPLY ATTACH AUDIT BIND CANCEL EXECUTE IMPORT MANAGE MODIFY MONITOR OVERRIDE PURCHASE READ RESOLVE USE VIEW";
    Text rest = text_of(privilege);
    if (kind_has(kind, IS_CONTAINER) && text_take(&rest, "CREATE ")) {
        for (const char *const *foreign = FOREIGN_KINDS; *foreign; foreign++)
            if (text_is(rest, *foreign)) return true;
        return kind == KIND_ACCOUNT || text_take(&rest, "SNOWFLAKE.") || text_is(rest, "TEMPORARY TABLE");
    }
    return kind == KIND_ACCOUNT
               ? word_index(of_account, text_take_word(&rest)) >= 0
               : word_in("APPLYBUDGET REBUILD REFERENCE_USAGE FAILOVER REPLICATE USE_ANY_ROLE", privilege) ||
                     same(privilege, "ADD SEARCH OPTIMIZATION") || same(privilege, "IMPORTED PRIVILEGES") ||
                     same(privilege, "SELECT ERROR TABLE");
}

static bool expand(Job *job, const GrantStatement *s, ObjectKind kind, TextList *privileges) {
    const char *known = privileges_of(job->arena, kind);
    Texts all = text_split(job->arena, text_of(known), text_of(","), true);
    FOR_EACH (asked, s->grant.privileges) {
        int before = privileges->count;
        FOR_EACH (privilege, all)
            if (same(*asked, "ALL") || text_is(*privilege, *asked))
                PUSH(job->arena, *privileges, text_copy(job->arena, *privilege).data);
        if (privileges->count > before) continue;
        bool of_table = kind_has(kind, HAS_COLUMNS) && word_in("INSERT UPDATE DELETE TRUNCATE REFERENCES",
                                                               *asked); // Snowflake takes them on a view too
        if (!same(*asked, "OWNERSHIP") && !of_table && !is_only_kept(kind, *asked))
            return JOB_FAIL(job, s->at, "the privilege %s on a %s is not supported; there are: %s", *asked,
                            KINDS[kind]->noun, known);
        PUSH(job->arena, *privileges, *asked);
    }
    return true;
}

static const char *written(Job *job, Name name) {
    const char *text = "";
    FOR_EACH (part, name.parts)
        text = arena_printf(job->arena, "%s%s%s", text, *text ? "." : "", name_text(job->arena, *part));
    return text;
}

static bool keep_foreign(Job *job, const GrantStatement *s, TextList privileges, const char *kind, const char *name,
                         const Object *grantee) {
    FOR_EACH (privilege, privileges)
        record(job, s, ACCOUNT_ID, s->grant.future ? FUTURE_FOREIGN : FOREIGN,
               arena_printf(job->arena, "%s\n%s\n%s", *privilege, kind, name), grantee);
    return true;
}

static bool grant_foreign(Job *job, const GrantStatement *s, const Object *grantee) {
    const Grant *grant = &s->grant;
    if (!grant->all && !grant->future)
        return access_require_on_account(job, "MANAGE GRANTS", s->at) &&
               keep_foreign(job, s, grant->privileges, grant->foreign, written(job, s->target.name), grantee);
    const Object *container = resolve(job, s->other_kind, s->other);
    TRY(container && may_grant(job, container, "OWNERSHIP", s->at));
    return grant->all ||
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
    Object *named = many ? resolve(job, s->other_kind, s->other) : object_named(job, &s->target, &ok);
    if (!named && kind_has(s->target.kind, IS_IMPLICIT) && s->kind == STATEMENT_GRANT && job->error->code == ENOENT)
        return expand(job, s, s->target.kind, &privileges); // one that was never created is open to every role already
    if (!named && s->target.kind == KIND_DATABASE && is_snowflakes_own(job, s->target.name))
        return access_require_on_account(job, "MANAGE GRANTS", s->at) &&
               keep_foreign(job, s, grant->privileges, "DATABASE", "SNOWFLAKE", grantee);
    TRY(named && expand(job, s, many ? s->target.kind : named->kind, &privileges));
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
