// What every process that has a store open shares: its options, and how it is set up. The main thread calls.
#pragma once

#include "engine/engine.h"

#include <signal.h>

typedef struct {
    Arena *arena;
    FirnOptions engine;
    FirnListen listen; // its address is NULL unless one was given
    TextList mappings;
    Buffer fuse; // the options that are none of firnfs's, each after a comma
} DaemonOptions;

// These complain of what is wrong.
bool options_read(DaemonOptions *options, char *list); // what follows -o
bool options_need_no_mount(const DaemonOptions *options);

char *absolute_path(Arena *arena, const char *path);

void daemon_signals(sigset_t *signals); // those that stop it
void daemon_prepare(void);              // blocks those, before any thread starts
void detach_from_terminal(void);
