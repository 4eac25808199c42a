// EXECUTE IMMEDIATE FROM. Only the job's thread may call.
#pragma once

#include "session/execution.h"

bool run_execute_file(Execution *execution);
