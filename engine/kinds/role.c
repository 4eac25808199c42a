// Roles and users. session/access.c checks their privileges.
#include "kinds/common.h"

static const OptionSpec OPTIONS[] = {
    {"DEFAULT_ROLE", TAKES_NAME},      {"DEFAULT_WAREHOUSE", TAKES_NAME},
    {"DEFAULT_NAMESPACE", TAKES_TEXT}, {"PASSWORD", TAKES_PASSWORD},
    {"DISABLED", TAKES_BOOLEAN},       {"MUST_CHANGE_PASSWORD", TAKES_WORD, NULL, "FALSE"},
};

// What it owned goes to the role that drops it.
static bool before_drop(Job *job, const Object *role, Position at) {
    (void)at;
    int64_t heir = job->current.role == role->id ? ROLE_ACCOUNTADMIN : job->current.role;
    DB_RUN(job->catalog.db, "UPDATE objects SET owner = ? WHERE owner = ?", INT(heir), INT(role->id));
    return true;
}

static bool use(Job *job, const Object *role, Position at) {
    Current *current = &job->session->current;
    if (current->borrowed)
        return FAIL(job->error, EACCES, "USE ROLE is not allowed in a task, or in a procedure with its owner's rights");
    if (!access_user_has_role(job, role->id))
        return FAIL_AT(job->error, EACCES, at, "role %s is not granted to user %s", role->name, job->session->user);
    current->role = role->id;
    current->chosen = true;
    return true;
}

const Kind ROLE_KIND = {
    .keyword = "ROLE",
    .plural = "ROLES",
    .noun = "role",
    .parent = KIND_ACCOUNT,
    .names = KIND_ROLE,
    .show_columns = "created_on:t name is_default is_current owner comment",
    .before_drop = before_drop,
    .use = use,
    .ddl_rank = DDL_ROLES,
};

const Kind USER_KIND = {
    .keyword = "USER",
    .plural = "USERS",
    .noun = "user",
    .parent = KIND_ACCOUNT,
    .names = KIND_USER,
    KIND_OPTIONS(OPTIONS),
    .show_columns = "name created_on:t login_name default_role owner comment",
};
