// The line that `firnfs sql` shows on a terminal during long work. The main thread calls.
#pragma once

#include "engine/engine.h"

typedef struct {
    int channel;
    bool is_socket;
    _Atomic int64_t rows; // on a socket, the answer reaches the main thread, which sets this
    bool running;
    pthread_t thread;
    Waiter waiter;
} Progress;

void progress_start(Progress *progress); // does nothing unless stderr is a terminal
void progress_stop(Progress *progress);  // and wipes the line
