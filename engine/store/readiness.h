// Whether a commit could be made now, for a writer who will not hear how its own goes. Any thread may call.
#pragma once

#include "store/store.h"

// Waits until whoever has the write lock, and those who queue for it, have had their turn. EBUSY at `until`.
bool store_await_turn(Store *store, Waiter *waiter, int64_t until, Error *error);
bool store_is_busy(Store *store); // that would wait

// Fails with ENOSPC if the disk lacks the room to commit that many bytes of rows. When there is little, it waits for
// the write lock and empties the log, so the caller must not hold that lock.
bool store_require_room(Store *store, int64_t size, Waiter *waiter, int64_t until, Error *error);
bool store_has_ample_room(const Store *store, int64_t size); // that would succeed at once
