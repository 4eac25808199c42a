// The values of $session_variables and :bind_variables, and the settings that change how text is parsed.
#pragma once

#include "session/job.h"

// For parsing with the job's variables.
Variables job_variables(Job *job);
bool job_find_variable(Job *job, const Node *node, Type *type, Value *value);
