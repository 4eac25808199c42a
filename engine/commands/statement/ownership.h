// How an object comes to have another owner. Stored code runs as its owner, so a change of owner must never let those
// who wrote or use the code do more than before. The job must be writing.
#pragma once

#include "session/job.h"

// GRANT OWNERSHIP of one object, by one who controls it.
bool ownership_transfer(Job *job, const GrantStatement *statement, Object *object, const Object *owner);
// GRANT OWNERSHIP ON FUTURE objects of a container, by one who may make its future grants. This only checks.
bool ownership_check_future(Job *job, const GrantStatement *statement, const Object *container, const Object *owner);

// Before a role is dropped. What it owns goes to the role that drops it, stopped and with no grants.
bool ownership_bequeath(Job *job, const Object *role, Position at);
