// Roles and privileges. A role holds what is granted to it, to the roles granted to it and to PUBLIC, and all
// privileges on what those own. ACCOUNTADMIN holds everything. A grant of a role is the privilege USAGE on it.
// Only the job's thread may call.
#pragma once

#include "session/job.h"

// The objects that every store has. The ids are part of the store's format.
enum {
    ROLE_ACCOUNTADMIN = ACCOUNT_ID + 1,
    ROLE_SECURITYADMIN,
    ROLE_USERADMIN,
    ROLE_SYSADMIN,
    ROLE_PUBLIC,
    OUTBOX_ID = ROLE_PUBLIC + 3
};

#define DEFAULT_DATABASE "MAIN"
#define DEFAULT_SCHEMA "PUBLIC"
#define ANY_PRIVILEGE NULL

// The key among a session's parameters for its secondary roles: ALL, or their ids. Without it, a user's other roles
// count until USE ROLE.
#define SECONDARY_ROLES "secondary roles"

// The column `future` of a grant: 0, a kind with its subtype, or one of these for a grant on what firnfs lacks. Such a
// grant is on the account, and has its privilege, its kind and its object's name as three lines.
enum { FUTURE_SUBTYPE = 100, FOREIGN = 10000, FUTURE_FOREIGN };
int future_code(ObjectKind kind, const char *subtype);
const char *future_kinds(Arena *arena, int code); // as they are written after ON FUTURE

void access_create_account(Job *job);

// Gives the session its user's default role, and the default database and schema. The job must be reading.
void job_sign_in(Job *job);

IdList access_roles(Job *job, int64_t role);
IdList access_secondary_roles(Job *job);
bool access_means_all_roles(Job *job, const char *list); // of DEFAULT_SECONDARY_ROLES: it is ('ALL')
// Who a policy takes to be asking: the owner of a dynamic table that is being refreshed, or else the session's role.
int64_t access_asking_role(const Job *job);
IdList access_asking_roles(Job *job); // with all that it holds, and the secondary ones
bool access_manages_grants(Job *job);
bool access_user_has_role(Job *job, int64_t role);

// Whether the session may name the daemon's files, and make it run programs: it is that of the user who mounted the
// store, or of a network user who holds ACCOUNTADMIN.
bool access_reaches_host(Job *job);

bool access_has(Job *job, const Object *object, const char *privilege);
bool access_monitors_all(Job *job); // it may see what other roles run, and the log
bool access_require(Job *job, const Object *object, const char *privilege, Position at);
bool access_require_on_account(Job *job, const char *privilege, Position at);

// USAGE on what contains the object, and any privilege on the object itself.
bool access_can_see(Job *job, const Object *object);

void access_grant(Job *job, int64_t object, int future, const char *privilege, int64_t grantee, bool grantable);

// Gives a new object what was granted ON FUTURE objects of its kind.
void access_apply_future_grants(Job *job, Object *object, const char *subtype);
