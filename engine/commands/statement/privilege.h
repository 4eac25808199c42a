// The names of privileges.
#pragma once

#include "session/job.h"

// Adds those that the statement names, with ALL spelt out. Fails for one that the kind lacks.
bool privileges_expand(Job *job, const GrantStatement *statement, ObjectKind kind, TextList *privileges);
