// The engine's own chores: retention, and moving the manual clock.
#pragma once

#include "session/job.h"

void upkeep_plan(Firn *firn); // sweeps each hour of the real clock; the manual one sweeps whenever it moves
bool upkeep_vacuum(Firn *firn, Waiter *waiter, Error *error);
bool upkeep_save_clock(Firn *firn, Error *error);
bool upkeep_advance(Firn *firn, int64_t duration, Waiter *waiter, Error *error);
bool upkeep_set_clock(Firn *firn, int64_t time, Waiter *waiter, Error *error);
