// Roles and privileges. A role holds what is granted to it, to the roles granted to it and to PUBLIC, and all
// privileges on what those own. ACCOUNTADMIN holds everything.
#pragma once

#include "session/job.h"

enum { OUTBOX_ID = ROLE_PUBLIC + 3 }; // every store has it, and the id is part of the format

#define DEFAULT_DATABASE "MAIN"
#define DEFAULT_SCHEMA "PUBLIC"
#define ANY_PRIVILEGE NULL

void access_create_account(Job *job);

bool access_user_has_role(Job *job, int64_t role);
IdList access_secondary_roles(Job *job, const Authority *authority); // as they were chosen
IdList access_active_roles(Job *job, const Authority *authority);    // all whose privileges it has
bool access_means_all_roles(Job *job, const char *list);             // of DEFAULT_SECONDARY_ROLES: it is ('ALL')
bool access_manages_grants(Job *job);
bool access_reaches_host(Job *job);

// The job's own role if that has the privilege, or else the first secondary role that does, or else 0.
int64_t access_role_with(Job *job, const Object *object, const char *privilege);
// The same, for the role that is to own what the job creates. Secondary roles that were asked for do not count.
int64_t access_creating_role(Job *job, const Object *container, const char *privilege);

bool access_has(Job *job, const Object *object, const char *privilege);
bool access_monitors_all(Job *job); // it may see what other roles run, and the log
bool access_require(Job *job, const Object *object, const char *privilege, Position at);
bool access_require_on_account(Job *job, const char *privilege, Position at);

// USAGE on what contains the object, and any privilege on the object itself.
bool access_can_see(Job *job, const Object *object);
