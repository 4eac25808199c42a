// The socket by which `firnfs sql` reaches a store that has no mount.
//
// The daemon greets a client with one byte. For each ChannelMessage it then sends the results, as messages of `size`
// bytes, and last the answer, whose `size` is 0. One byte from the client cancels its statement.
// The main thread calls.
#pragma once

#include "channel.h"

typedef struct Local Local;

int local_connect(const char *store); // a socket that has been greeted, or -1

// If `first` is a socket, that client is served, and the daemon stops once it has no client left.
Local *local_start(Firn *firn, const char *store, int first);
void local_run(Local *local);  // until it is to stop, or one of daemon_signals() comes; then ends the sessions
void local_free(Local *local); // closes the last client's socket, which tells it that the store is free
