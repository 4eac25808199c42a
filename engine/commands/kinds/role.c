// Roles and users. session/access.c checks their privileges.
#include "commands/kinds/common.h"
#include "commands/statement/ownership.h"
#include "session/grants.h"
#include "session/login.h"
#include "store/grant.h"

static const OptionSpec OPTIONS[] = {
    {"DEFAULT_ROLE", TAKES_NAME},
    {"DEFAULT_WAREHOUSE", TAKES_NAME},
    {"DEFAULT_NAMESPACE", TAKES_TEXT},
    {"PASSWORD", TAKES_PASSWORD},
    {"DISABLED", TAKES_BOOLEAN},
    {"DEFAULT_SECONDARY_ROLES", TAKES_LIST},
    {"LOGIN_NAME", TAKES_ANYTHING},
    {"MUST_CHANGE_PASSWORD", TAKES_BOOLEAN},
    {"TYPE", TAKES_WORD, NULL, "PERSON SERVICE SERVICE_AGENT LEGACY_SERVICE"},
};

static bool use(Job *job, const Object *role, Position at) {
    if (job->current.borrowed)
        return FAIL(job->error, EACCES, "USE ROLE is not allowed in a task, or in a procedure with its owner's rights");
    if (!access_user_has_role(job, role->id))
        return FAIL_AT(job->error, EACCES, at, "role %s is not granted to user %s", role->name, job->session->user);
    job->session->current.role = role->id;
    if (!job->current.secondary) session_use_secondary_roles(job->session, "");
    return true;
}

static Value role_attribute(Job *job, const Object *role, const char *column) {
    const Catalog *catalog = &job->catalog;
    if (same(column, "is_inherited"))
        return value_string(
            role->id != job->current.role && ids_contain(roles_held(&job->catalog, job->current.role), role->id) ? "Y"
                                                                                                                 : "N");
    if (same(column, "assigned_to_users")) return value_int(grant_count_grantees(catalog, role->id, KIND_USER));
    if (same(column, "granted_to_roles")) return value_int(grant_count_grantees(catalog, role->id, KIND_ROLE));
    if (same(column, "granted_to_database_roles"))
        return value_int(grant_count_grantees(catalog, role->id, KIND_DATABASE_ROLE));
    if (same(column, "granted_roles")) return value_int(grant_count_objects(catalog, role->id, KIND_ROLE));
    if (same(column, "granted_database_roles"))
        return value_int(grant_count_objects(catalog, role->id, KIND_DATABASE_ROLE));
    return NULL_VALUE;
}

static bool user_options_changed(Job *job, const Object *user, const Options *given) {
    if (option_find(*given, "LOGIN_NAME")) TRY(login_check_unique(&job->catalog, user, job->error));
    TRY(network_policy_settle(job, user, given));
    const Option *roles = option_find(*given, "DEFAULT_SECONDARY_ROLES");
    return !roles || !roles->items.count || access_means_all_roles(job, roles->text) ||
           JOB_FAIL(job, roles->at, "DEFAULT_SECONDARY_ROLES takes ('ALL') or ()");
}

static bool define_user(Execution *execution, const Creation *made) {
    return login_check_unique(&execution->job->catalog, made->object, execution->job->error);
}

static bool alter_user(Execution *execution, Object *user) {
    Job *job = execution->job;
    TRY(alter_common(execution, user));
    return execution->statement->alter.alter != ALTER_RENAME || login_check_unique(&job->catalog, user, job->error);
}

static Value user_attribute(Job *job, const Object *user, const char *column) {
    if (same(column, "has_password")) return value_flag(STATE_HAS(UserState, &job->catalog, user->id, PASSWORD));
    if (same(column, "disabled")) return value_flag(STATE_GET(UserState, &job->catalog, user->id, DISABLED));
    if (same(column, "has_rsa_public_key")) return value_flag(property_get(&job->catalog, user->id, "RSA_PUBLIC_KEY"));
    if (same(column, "must_change_password")) return value_flag(login_must_change_password(&job->catalog, user));
    if (same(column, "login_name")) return value_string(login_name_of(&job->catalog, user));
    if (same(column, "type")) return value_string(option_unquoted(&job->catalog, user->id, "TYPE"));
    bool never = word_in("snowflake_lock ext_authn_duo has_mfa has_pat "
                         "has_workload_identity is_from_organization_user",
                         column);
    return never ? value_flag(false) : NULL_VALUE;
}

const Kind ROLE_KIND = {
    .keyword = "ROLE",
    .plural = "ROLES",
    .noun = "role",
    .parent = KIND_ACCOUNT,
    .names = KIND_ROLE,
    .show_columns = "created_on:t name is_default is_current is_inherited assigned_to_users:i granted_to_roles:i "
                    "granted_roles:i owner comment",
    .before_drop = ownership_bequeath,
    .use = use,
    .attribute = role_attribute,
    .ddl_rank = DDL_ROLES,
};

static bool define_database_role(Execution *execution, const Creation *made) {
    grants_give_database(execution->job, made->object);
    return true;
}

const Kind DATABASE_ROLE_KIND = {
    .keyword = "DATABASE ROLE",
    .plural = "DATABASE ROLES",
    .noun = "database role",
    .parent = KIND_DATABASE,
    .names = KIND_DATABASE_ROLE,
    .show_columns =
        "created_on:t name is_default is_current is_inherited granted_to_roles:i granted_to_database_roles:i "
        "granted_database_roles:i owner comment owner_role_type",
    .define = define_database_role,
    .before_drop = ownership_bequeath,
    .attribute = role_attribute,
    .ddl_rank = DDL_DATABASE_ROLES,
};

static bool before_user_drop(Job *job, const Object *user, Position at) {
    (void)at;
    grants_revoke_passed_on(job, user->id);
    return true;
}

const Kind USER_KIND = {
    .privileges = "MONITOR",
    .keyword = "USER",
    .plural = "USERS",
    .noun = "user",
    .parent = KIND_ACCOUNT,
    .names = KIND_USER,
    KIND_OPTIONS(OPTIONS),
    .define = define_user,
    .alter = alter_user,
    .options_changed = user_options_changed,
    .before_drop = before_user_drop,
    .attribute = user_attribute,
    .show_columns = "name created_on:t login_name display_name first_name last_name email mins_to_unlock "
                    "days_to_expiry comment disabled must_change_password snowflake_lock default_warehouse "
                    "default_namespace default_role default_secondary_roles ext_authn_duo ext_authn_uid "
                    "mins_to_bypass_mfa owner last_success_login:t expires_at_time:t locked_until_time:t has_password "
                    "has_rsa_public_key type has_mfa has_pat has_workload_identity is_from_organization_user",
    .description = "property value default description",
    .described_by = BY_PROPERTIES,
};
