// Roles, and the checks of privileges.
#include "session/access.h"
#include "session/grants.h"
#include "session/option.h"
#include "store/grant.h"

void access_create_account(Job *job) {
    static const char *const roles[] = {"ACCOUNTADMIN", "SECURITYADMIN", "USERADMIN", "SYSADMIN", "PUBLIC"};
    static const struct {
        int64_t object;
        const char *privilege;
        int64_t grantee;
    } grants[] = {
        {ROLE_SECURITYADMIN, "USAGE", ROLE_ACCOUNTADMIN}, {ROLE_SYSADMIN, "USAGE", ROLE_ACCOUNTADMIN},
        {ROLE_USERADMIN, "USAGE", ROLE_SECURITYADMIN},    {ACCOUNT_ID, "MANAGE GRANTS", ROLE_SECURITYADMIN},
        {ACCOUNT_ID, "CREATE ROLE", ROLE_USERADMIN},      {ACCOUNT_ID, "CREATE USER", ROLE_USERADMIN},
        {ACCOUNT_ID, "CREATE DATABASE", ROLE_SYSADMIN},   {ACCOUNT_ID, "CREATE WAREHOUSE", ROLE_SYSADMIN},
    };
    const Catalog *catalog = &job->catalog;
    object_insert(catalog,
                  (Object){.kind = KIND_ACCOUNT, .name = "FIRNFS", .owner = ROLE_ACCOUNTADMIN, .created = job->now});
    for (int i = 0; i < COUNT_OF(roles); i++)
        object_insert(catalog,
                      (Object){.parent = ACCOUNT_ID, .kind = KIND_ROLE, .name = roles[i], .created = job->now});
    for (int i = 0; i < COUNT_OF(grants); i++)
        grants_add(job, (GrantRow){.object = grants[i].object,
                                   .privilege = grants[i].privilege,
                                   .grantee = grants[i].grantee,
                                   .grantor = ROLE_ACCOUNTADMIN});
    Object container = {.parent = ACCOUNT_ID,
                        .kind = KIND_DATABASE,
                        .name = DEFAULT_DATABASE,
                        .owner = ROLE_SYSADMIN,
                        .created = job->now};
    container.parent = object_insert(catalog, container)->id;
    container.kind = KIND_SCHEMA;
    container.name = DEFAULT_SCHEMA;
    object_insert(catalog, container);
}

static bool user_holds(Job *job, int64_t user, int64_t role) {
    return user == USER_OWNER || ids_contain(roles_held(&job->catalog, user > 0 ? user : ROLE_PUBLIC), role);
}

bool access_user_has_role(Job *job, int64_t role) {
    return user_holds(job, job->current.user, role);
}

bool access_reaches_host(Job *job) {
    return job->current.reaches_host;
}

bool access_means_all_roles(Job *job, const char *list) {
    Options items = {0};
    return parse_only_options(job->arena, list, &items, &(Error){0}) && items.count == 1 && !items.items[0].name &&
           word_in("ALL", items.items[0].text);
}

// The user is among them, since a privilege can be granted to a user.
IdList access_secondary_roles(Job *job, const Authority *authority) {
    const char *chosen = authority->secondary;
    IdList roles = {0};
    if (authority->user == USER_OWNER && same(chosen, ALL_ROLES)) PUSH(job->arena, roles, ROLE_ACCOUNTADMIN);
    if (authority->user > 0 && (!chosen || same(chosen, ALL_ROLES))) {
        PUSH(job->arena, roles, authority->user);
        IdList granted = grant_roles_of(&job->catalog, authority->user);
        FOR_EACH (role, granted) PUSH(job->arena, roles, *role);
    }
    int64_t id;
    for (Text rest = text_of(chosen ? chosen : ""); text_to_int(text_take_word(&rest), &id);)
        if (user_holds(job, authority->user, id)) PUSH(job->arena, roles, id);
    return roles;
}

static IdList find_active_roles(Job *job, const Authority *authority) {
    IdList roles = roles_held(&job->catalog, authority->role);
    IdList secondary = access_secondary_roles(job, authority);
    FOR_EACH (other, secondary) {
        if (ids_contain(roles, *other)) continue;
        IdList held = roles_held(&job->catalog, *other);
        FOR_EACH (role, held) ids_add(job->arena, &roles, *role);
    }
    return roles;
}

// A listing checks every object, so the last answer is kept while the job reads one commit and writes nothing.
IdList access_active_roles(Job *job, const Authority *authority) {
    if (job->session->transaction.write) return find_active_roles(job, authority);
    KnownRoles *known = &job->active_roles;
    bool is_known = known->roles.count && known->serial == job->state.serial && known->user == authority->user &&
                    known->role == authority->role && known->secondary == authority->secondary;
    if (!is_known)
        *known = (KnownRoles){.serial = job->state.serial,
                              .user = authority->user,
                              .role = authority->role,
                              .secondary = authority->secondary,
                              .roles = find_active_roles(job, authority)};
    return known->roles;
}

bool access_manages_grants(Job *job) {
    return access_has(job, &(Object){.id = ACCOUNT_ID}, "MANAGE GRANTS");
}

static bool roles_have(Job *job, IdList roles, const Object *object, const char *privilege) {
    if (ids_contain(roles, ROLE_ACCOUNTADMIN) || ids_contain(roles, object->owner)) return true;
    return grant_is_held(&job->catalog, object->id, privilege, roles);
}

// The usual case, which needs no look at the catalog.
static bool has_everything(const Job *job) {
    return job->current.role == ROLE_ACCOUNTADMIN;
}

bool access_has(Job *job, const Object *object, const char *privilege) {
    const Authority *authority = &job->current;
    assert(job->verified);
    if (has_everything(job)) return true;
    if (!authority->role) return false;
    // A user keeps the use of a temporary object through USE ROLE, for as long as the user holds its owner.
    if (object->session && object->session == authority->temporaries)
        return access_user_has_role(job, object->owner) ||
               ids_contain(roles_held(&job->catalog, authority->role), object->owner);
    // A directory table is as open as its stage.
    if (object->kind == KIND_TABLE && same(object->name, DIRECTORY_NAME) &&
        table_subtype(&job->catalog, object) == TABLE_DIRECTORY)
        return (object = object_get(&job->catalog, object->parent)) && access_has(job, object, ANY_PRIVILEGE);
    // Secondary roles that were asked for cannot create, as in Snowflake.
    if (privilege && strncmp(privilege, "CREATE ", 7) == 0) return access_creating_role(job, object, privilege);
    return roles_have(job, access_active_roles(job, authority), object, privilege);
}

static bool role_has(Job *job, int64_t role, const Object *object, const char *privilege) {
    return roles_have(job, roles_held(&job->catalog, role), object, privilege);
}

int64_t access_role_with(Job *job, const Object *object, const char *privilege) {
    const Authority *authority = &job->current;
    if (has_everything(job) || role_has(job, authority->role, object, privilege)) return authority->role;
    IdList others = access_secondary_roles(job, authority);
    FOR_EACH (role, others)
        if (*role != authority->user && role_has(job, *role, object, privilege)) return *role;
    return 0;
}

int64_t access_creating_role(Job *job, const Object *container, const char *privilege) {
    int64_t role = access_role_with(job, container, privilege);
    return role == job->current.role || !job->current.secondary ? role : 0;
}

bool access_monitors_all(Job *job) {
    return access_has(job, &(Object){.id = ACCOUNT_ID}, "MONITOR EXECUTION");
}

bool access_require(Job *job, const Object *object, const char *privilege, Position at) {
    if (access_has(job, object, privilege)) return true;
    if (!job->current.role) return FAIL_AT(job->error, EACCES, at, "user %s is disabled", job->session->user);
    const char *role = object_name_of(&job->catalog, job->current.role);
    const char *name = object->kind == KIND_ACCOUNT ? "the account"
                                                    : arena_printf(job->arena, "%s %s", KINDS[object->kind]->noun,
                                                                   object_full_name(&job->catalog, object));
    error_set(job->error, EACCES, at, "insufficient privileges: role %s needs %s on %s", role ? role : "(dropped)",
              privilege ? privilege : "a privilege", name);
    job->error->sql_code = SQL_NO_PRIVILEGE;
    return false;
}

bool access_require_on_account(Job *job, const char *privilege, Position at) {
    return access_require(job, &(Object){.id = ACCOUNT_ID, .kind = KIND_ACCOUNT, .owner = ROLE_ACCOUNTADMIN}, privilege,
                          at);
}

bool access_can_see(Job *job, const Object *object) {
    if (has_everything(job)) return true;
    if (object->kind == KIND_ROLE) return true;
    if (!access_has(job, object, ANY_PRIVILEGE)) return false;
    while (object->parent > ACCOUNT_ID) {
        object = object_get(&job->catalog, object->parent);
        if (!object || !access_has(job, object, "USAGE")) return false;
    }
    return true;
}
