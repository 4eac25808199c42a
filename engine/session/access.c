// Roles, and the checks of privileges.
#include "session/access.h"

void access_grant(Job *job, int64_t object, ObjectKind future, const char *privilege, int64_t grantee, bool grantable) {
    DB_RUN(job->catalog.db, "REPLACE INTO grants VALUES (?, ?, ?, ?, ?, ?, ?)", INT(grantee), INT(object), INT(future),
           STR(privilege), INT(job->current.role), INT(grantable), INT(job->now));
}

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
        access_grant(job, grants[i].object, KIND_ACCOUNT, grants[i].privilege, grants[i].grantee, false);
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

static void add_granted_roles(Job *job, int64_t grantee, IdList *roles) {
    SCOPED_QUERY(query, job->catalog.db,
                 "SELECT object FROM grants JOIN objects ON id = object WHERE grantee = ? AND kind = ? ORDER BY "
                 "grants.created, id",
                 INT(grantee), INT(KIND_ROLE));
    while (db_next(&query)) ids_add(job->arena, roles, db_int(&query, 0));
}

IdList access_roles(Job *job, int64_t role) {
    IdList roles = {0};
    ids_add(job->arena, &roles, role);
    ids_add(job->arena, &roles, ROLE_PUBLIC);
    for (int i = 0; i < roles.count; i++) add_granted_roles(job, roles.items[i], &roles);
    return roles;
}

// A login name matches as it is spelt, or else in upper case, as an unquoted name in GRANT has it.
static const Object *find_user(Job *job) {
    const char *login = job->session->user;
    const Object *user = object_find(&job->catalog, ACCOUNT_ID, KIND_USER, login, 0);
    bool lower_case = same(login, text_lower_ascii(job->arena, text_of(login)));
    return user || !lower_case
               ? user
               : object_find(&job->catalog, ACCOUNT_ID, KIND_USER, text_upper_ascii(job->arena, text_of(login)), 0);
}

bool access_user_has_role(Job *job, int64_t role) {
    if (job->session->is_owner) return true;
    const Object *user = find_user(job);
    return ids_contain(access_roles(job, user ? user->id : ROLE_PUBLIC), role);
}

bool access_reaches_host(Job *job) {
    return job->session->is_owner || (job->session->remote && access_user_has_role(job, ROLE_ACCOUNTADMIN));
}

// Without a DEFAULT_ROLE it is the first that was granted.
static int64_t default_role(Job *job) {
    if (job->session->is_owner) return ROLE_ACCOUNTADMIN;
    const Object *user = find_user(job);
    if (!user) return ROLE_PUBLIC;
    const char *name = STATE_GET(UserState, &job->catalog, user->id, DEFAULT_ROLE);
    const Object *role = name ? object_find(&job->catalog, ACCOUNT_ID, KIND_ROLE, name, 0) : NULL;
    if (role && access_user_has_role(job, role->id)) return role->id;
    IdList granted = {0};
    add_granted_roles(job, user->id, &granted);
    return granted.count ? granted.items[0] : ROLE_PUBLIC;
}

void job_sign_in(Job *job) {
    const Object *database = object_find(&job->catalog, ACCOUNT_ID, KIND_DATABASE, DEFAULT_DATABASE, 0);
    const Object *schema = database ? object_find(&job->catalog, database->id, KIND_SCHEMA, DEFAULT_SCHEMA, 0) : NULL;
    const Object *user = job->session->is_owner ? NULL : find_user(job);
    const char *warehouse = user ? STATE_GET(UserState, &job->catalog, user->id, DEFAULT_WAREHOUSE) : NULL;
    if (warehouse) session_use_warehouse(job->session, warehouse);
    job->current = job->session->current = (Current){
        .role = default_role(job), .database = database ? database->id : 0, .schema = schema ? schema->id : 0};
}

// The roles whose privileges the job has. While a session keeps its default role, the user's other roles count too,
// as Snowflake's secondary roles do: files have no USE ROLE.
static IdList active_roles(Job *job) {
    const Session *session = job->session;
    int64_t role = job->current.role;
    if (session->is_owner || job->current.borrowed) return access_roles(job, role);
    const Object *user = find_user(job);
    if (!job->current.chosen) return access_roles(job, user ? user->id : ROLE_PUBLIC);
    return access_roles(job, access_user_has_role(job, role) ? role : ROLE_PUBLIC);
}

bool access_has(Job *job, const Object *object, const char *privilege) {
    if (job->current.role == ROLE_ACCOUNTADMIN && job->session->is_owner) return true;
    if (object->session) return true;
    // A directory table is as open as its stage.
    if (object->kind == KIND_TABLE && same(object->name, DIRECTORY_NAME) &&
        same(object_subtype(&job->catalog, object), "DIRECTORY"))
        return (object = object_get(&job->catalog, object->parent)) && access_has(job, object, ANY_PRIVILEGE);
    IdList roles = active_roles(job);
    if (ids_contain(roles, ROLE_ACCOUNTADMIN) || ids_contain(roles, object->owner)) return true;
    SCOPED_QUERY(query, job->catalog.db,
                 "SELECT grantee FROM grants WHERE object = ?1 AND future = 0 AND ifnull(privilege = ?2, 1)",
                 INT(object->id), STR(privilege));
    while (db_next(&query))
        if (ids_contain(roles, db_int(&query, 0))) return true;
    return false;
}

bool access_require(Job *job, const Object *object, const char *privilege, Position at) {
    if (access_has(job, object, privilege)) return true;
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
    if (job->current.role == ROLE_ACCOUNTADMIN && job->session->is_owner) return true;
    if (object->kind == KIND_ROLE) return true;
    TRY(access_has(job, object, ANY_PRIVILEGE));
    while (object->parent > ACCOUNT_ID)
        TRY((object = object_get(&job->catalog, object->parent)) && access_has(job, object, "USAGE"));
    return true;
}

void access_apply_future_grants(Job *job, const Object *object) {
    // As in Snowflake, a schema's future grants replace its database's.
    for (const Object *scope = object; scope && scope->parent > ACCOUNT_ID;
         scope = object_get(&job->catalog, scope->parent)) {
        DB_RUN(job->catalog.db,
               "REPLACE INTO grants SELECT grantee, ?, 0, privilege, grantor, grantable, ? FROM grants WHERE object = "
               "? AND future = ?",
               INT(object->id), INT(job->now), INT(scope->parent), INT(object->kind));
        if (sqlite3_changes(job->catalog.db->handle)) return;
    }
}
