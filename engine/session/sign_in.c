// Gives a new session what its user's defaults say.
#include "session/sign_in.h"
#include "session/access.h"
#include "session/option.h"
#include "session/option_table.h"
#include "store/grant.h"

// Without a DEFAULT_ROLE it is the first that was granted.
static int64_t default_role(Job *job, const Object *user) {
    if (!user) return ROLE_PUBLIC;
    const char *name = STATE_GET(UserState, &job->catalog, user->id, DEFAULT_ROLE);
    const Object *role = name ? object_find(&job->catalog, ACCOUNT_ID, KIND_ROLE, name, 0) : NULL;
    if (role && access_user_has_role(job, role->id)) return role->id;
    IdList granted = grant_roles_of(&job->catalog, user->id);
    role = granted.count ? object_get(&job->catalog, granted.items[0]) : NULL;
    return role && role->kind == KIND_ROLE ? role->id : ROLE_PUBLIC;
}

static void take_parameters(Job *job, const Object *user) {
    Properties properties = property_list(&job->catalog, user->id);
    FOR_EACH (property, properties)
        if (option_spec_for(KIND_SESSION, property->key))
            parameters_set(&job->session->user_parameters, property->key, property->value);
}

static void take_defaults(Job *job, const Object *user) {
    const char *warehouse = STATE_GET(UserState, &job->catalog, user->id, DEFAULT_WAREHOUSE);
    const char *secondary = STATE_GET(UserState, &job->catalog, user->id, DEFAULT_SECONDARY_ROLES);
    if (warehouse) session_use_warehouse(job->session, warehouse);
    if (secondary) session_use_secondary_roles(job->session, access_means_all_roles(job, secondary) ? ALL_ROLES : "");
}

void job_sign_in(Job *job) {
    Session *session = job->session;
    const Object *database = object_find(&job->catalog, ACCOUNT_ID, KIND_DATABASE, DEFAULT_DATABASE, 0);
    const Object *schema = database ? object_find(&job->catalog, database->id, KIND_SCHEMA, DEFAULT_SCHEMA, 0) : NULL;
    const Object *user = identity_find_user(&job->catalog, session_identity(session));
    if (user) take_parameters(job, user);
    if (!session->is_owner) {
        job->current.user = identity_user_id(session_identity(session), user);
        job->current.role = default_role(job, user);
        if (user) take_defaults(job, user);
    }
    session->current.user = job->current.user;
    session->current.role = job->current.role;
    session->current.database = database ? database->id : 0;
    session->current.schema = schema ? schema->id : 0;
    job_take_authority(job);
    job_verify_authority(job);
}
