// Roles, and the checks of privileges.
#include "session/access.h"
#include "session/option.h"
#include "session/option_table.h"

void access_grant(Job *job, int64_t object, int future, const char *privilege, int64_t grantee, bool grantable) {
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

int future_code(ObjectKind kind, const char *subtype) {
    return (int)kind + (subtype && KINDS[kind]->subtypes
                            ? FUTURE_SUBTYPE * (word_index(KINDS[kind]->subtypes, text_of(subtype)) + 1)
                            : 0);
}

const char *future_kinds(Arena *arena, int code) {
    const Kind *kind = KINDS[code % FUTURE_SUBTYPE];
    Text subtypes = text_of(kind->subtypes ? kind->subtypes : ""), subtype = text_of("");
    for (int i = code / FUTURE_SUBTYPE; i; i--) subtype = text_take_word(&subtypes);
    return arena_printf(arena, "%.*s%s%s", (int)subtype.size, subtype.data, subtype.size ? " " : "",
                        kind == &FUNCTION_KIND ? "FUNCTIONS" : kind->plural);
}

// The database roles come last.
static void add_granted_roles(Job *job, int64_t grantee, IdList *roles) {
    SCOPED_QUERY(query, job->catalog.db,
                 "SELECT object FROM grants JOIN objects ON id = object WHERE grantee = ? AND kind IN (?, ?) AND "
                 "privilege = 'USAGE' ORDER BY kind, grants.created, id",
                 INT(grantee), INT(KIND_ROLE), INT(KIND_DATABASE_ROLE));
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
    role = granted.count ? object_get(&job->catalog, granted.items[0]) : NULL;
    return role && role->kind == KIND_ROLE ? role->id : ROLE_PUBLIC;
}

bool access_means_all_roles(Job *job, const char *list) {
    Options items = {0};
    return parse_only_options(job->arena, list, &items, &(Error){0}) && items.count == 1 && !items.items[0].name &&
           word_in("ALL", items.items[0].text);
}

static void take_parameters(Job *job, const Object *user) {
    Properties properties = property_list(&job->catalog, user->id);
    FOR_EACH (property, properties) {
        if (option_spec_for(KIND_SESSION, property->key))
            parameters_set(&job->session->user_parameters, property->key, property->value);
        if (same(property->key, "DEFAULT_SECONDARY_ROLES") && !job->session->is_owner)
            parameters_set(&job->session->user_parameters, SECONDARY_ROLES,
                           access_means_all_roles(job, property->value) ? "ALL" : "");
    }
}

void job_sign_in(Job *job) {
    const Object *database = object_find(&job->catalog, ACCOUNT_ID, KIND_DATABASE, DEFAULT_DATABASE, 0);
    const Object *schema = database ? object_find(&job->catalog, database->id, KIND_SCHEMA, DEFAULT_SCHEMA, 0) : NULL;
    const Object *user = find_user(job);
    if (user) take_parameters(job, user);
    const char *warehouse =
        user && !job->session->is_owner ? STATE_GET(UserState, &job->catalog, user->id, DEFAULT_WAREHOUSE) : NULL;
    if (warehouse) session_use_warehouse(job->session, warehouse);
    job->current = job->session->current = (Current){
        .role = default_role(job), .database = database ? database->id : 0, .schema = schema ? schema->id : 0};
}

// While a session keeps its default role, the user's other roles count too: files have no USE ROLE.
IdList access_secondary_roles(Job *job) {
    const char *chosen = session_parameter(job->session, job->arena, SECONDARY_ROLES);
    IdList roles = {0};
    if (same(chosen, "ALL") || (!chosen && !job->session->current.chosen && !job->session->is_owner)) {
        const Object *user = find_user(job);
        if (job->session->is_owner) PUSH(job->arena, roles, ROLE_ACCOUNTADMIN);
        if (user) ids_add(job->arena, &roles, user->id), add_granted_roles(job, user->id, &roles);
    }
    int64_t id;
    for (Text rest = text_of(chosen ? chosen : ""); text_to_int(text_take_word(&rest), &id);)
        if (access_user_has_role(job, id)) PUSH(job->arena, roles, id);
    return roles;
}

static IdList with_secondary_roles(Job *job, int64_t role) {
    IdList roles = access_roles(job, role), secondary = access_secondary_roles(job);
    int first = roles.count;
    FOR_EACH (other, secondary) ids_add(job->arena, &roles, *other);
    for (int i = first; i < roles.count; i++) add_granted_roles(job, roles.items[i], &roles);
    return roles;
}

// The roles whose privileges the job has. Secondary roles that were asked for cannot create, as in Snowflake.
static IdList active_roles(Job *job, const char *privilege) {
    int64_t role = job->current.role;
    if (job->current.borrowed) return access_roles(job, role);
    if (!access_user_has_role(job, role)) role = ROLE_PUBLIC;
    bool creates = privilege && strncmp(privilege, "CREATE ", 7) == 0;
    return creates && session_parameter(job->session, job->arena, SECONDARY_ROLES) ? access_roles(job, role)
                                                                                   : with_secondary_roles(job, role);
}

int64_t access_asking_role(const Job *job) {
    return job->session->current.role;
}

IdList access_asking_roles(Job *job) {
    return (job->session->current.borrowed ? access_roles : with_secondary_roles)(job, access_asking_role(job));
}

bool access_manages_grants(Job *job) {
    return access_has(job, &(Object){.id = ACCOUNT_ID}, "MANAGE GRANTS");
}

bool access_has(Job *job, const Object *object, const char *privilege) {
    if (job->current.role == ROLE_ACCOUNTADMIN && job->session->is_owner) return true;
    if (object->session) return true;
    // A directory table is as open as its stage.
    if (object->kind == KIND_TABLE && same(object->name, DIRECTORY_NAME) &&
        same(object_subtype(&job->catalog, object), "DIRECTORY"))
        return (object = object_get(&job->catalog, object->parent)) && access_has(job, object, ANY_PRIVILEGE);
    IdList roles = active_roles(job, privilege);
    if (ids_contain(roles, ROLE_ACCOUNTADMIN) || ids_contain(roles, object->owner)) return true;
    SCOPED_QUERY(query, job->catalog.db,
                 "SELECT grantee FROM grants WHERE object = ?1 AND future = 0 AND ifnull(privilege = ?2, 1)",
                 INT(object->id), STR(privilege));
    while (db_next(&query))
        if (ids_contain(roles, db_int(&query, 0))) return true;
    return false;
}

bool access_monitors_all(Job *job) {
    return access_has(job, &(Object){.id = ACCOUNT_ID}, "MONITOR EXECUTION");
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

void access_apply_future_grants(Job *job, Object *object, const char *subtype) {
    // As in Snowflake, a schema's future grants replace its database's.
    for (const Object *scope = object; scope && scope->parent > ACCOUNT_ID;
         scope = object_get(&job->catalog, scope->parent)) {
        DB_RUN(job->catalog.db,
               "REPLACE INTO grants SELECT grantee, ?, 0, privilege, grantor, grantable, ? FROM grants WHERE object = "
               "? AND future IN (?, ?)",
               INT(object->id), INT(job->now), INT(scope->parent), INT(object->kind),
               INT(future_code(object->kind, subtype)));
        if (!sqlite3_changes(job->catalog.db->handle)) continue;
        int64_t owner =
            DB_RUN(job->catalog.db, "SELECT grantee FROM grants WHERE object = ? AND privilege = 'OWNERSHIP'",
                   INT(object->id));
        DB_RUN(job->catalog.db, "DELETE FROM grants WHERE object = ? AND privilege = 'OWNERSHIP'", INT(object->id));
        if (owner && !object->session) object->owner = owner, object_update(&job->catalog, object);
        return;
    }
}
