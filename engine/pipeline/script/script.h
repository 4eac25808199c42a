// Snowflake Scripting, EXECUTE IMMEDIATE and CALL.
#pragma once

#include "pipeline/script/returned.h"
#include "session/execution.h"
#include "store/table.h"

bool run_block(Execution *execution);
bool run_execute_immediate(Execution *execution);
bool run_call(Execution *execution);
bool run_chain(Execution *execution);

// Counts a level of `call_depth`. What is called has jobs of its own, so this one gives up its connection.
bool descend(Job *job);

// The job must have no connection. `args` are left with the last values of the parameters.
bool script_run(Job *job, const Block *block, Fields parameters, Value *args, Returned *out);
