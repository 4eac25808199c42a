// The rules of grants. These check no privilege, and need the job to be writing.
//
// A grant comes straight from the object's controller, or was passed on by a role that has the grant option. A role can
// have the same privilege from several grantors, and each grant lasts for as long as a chain leads to it:
//
//   the owner -> DEV, with the option -> ANALYST         revoking DEV's takes this one from ANALYST too,
//   the owner -> ANALYST                                 and leaves this one
#pragma once

#include "session/job.h"
#include "store/grant.h"

int future_code(ObjectKind kind, const char *subtype);
const char *future_kinds(Arena *arena, int code); // as they are written after ON FUTURE

bool schema_is_managed(const Catalog *catalog, const Object *schema); // false for any other kind, and for NULL

// That whose owner decides who may use the object: its schema if that has managed access, or else itself.
const Object *grants_controller(const Catalog *catalog, const Object *object);

void grants_add(Job *job, GrantRow grant);                        // one that exists keeps its grant option
void grants_give_database(Job *job, const Object *database_role); // the USAGE that each has on its own
// Those of `grants` that were passed on by a role to which no chain of them leads.
GrantRows grants_unfounded(Job *job, GrantRows grants);
void grants_revoke_passed_on(Job *job, int64_t holder); // by a role or user that is about to go, and so on from there

// `twins` gives the database roles that take the place of others, by id. It may be NULL.
void grants_copy(Job *job, const Object *source, const Object *copy, const Map *twins);

// Gives a new object what was granted ON FUTURE objects of its kind, which may include another owner.
void grants_apply_future(Job *job, Object *object, const char *subtype);
