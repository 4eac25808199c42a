// EXECUTE IMMEDIATE FROM.
#pragma once

#include "session/execution.h"

bool run_execute_file(Execution *execution);
