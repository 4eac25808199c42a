// The engine without a mount. The main thread calls.
#pragma once

#include "daemon.h"

// Opens the store in a new process, which lasts while `firnfs sql` has any client there. Gives the first one's socket,
// or -1. Then `taken` says that another process had the store, and otherwise there has been a complaint.
int serve_for_client(const DaemonOptions *options, bool *taken);
