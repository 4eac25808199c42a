// Does the upkeep that tables ask for (session/upkeep.h), in the background. Any thread may call.
#pragma once

#include "session/firn.h"

void compactor_ask(void *firn, Upkeep upkeep);
