// The engine's own system jobs: retention, and moving the manual clock.
// Any thread that holds no session may call.
#pragma once

#include "session/job.h"

// Sets the timers, unless that has been done. The real clock has a sweep each hour, and the manual one whenever it
// moves.
void maintenance_start(Firn *firn);
bool maintenance_vacuum(Firn *firn, Waiter *waiter, Error *error);
bool maintenance_save_clock(Firn *firn, Error *error);
bool maintenance_advance(Firn *firn, int64_t duration, Waiter *waiter, Error *error);
bool maintenance_set_clock(Firn *firn, int64_t time, Waiter *waiter, Error *error);
