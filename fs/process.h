// What /proc says about the processes that use the mount.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { HOLDS_NOT, HOLDS, HOLDS_UNKNOWN } Holding;

// Whether the process still has a file of that name and inode number open for writing.
Holding process_holds(int pid, const char *name, uint64_t number);

int process_of_thread(int thread);
bool process_was_killed(int pid);

// Whether a signal is waiting that should end a blocked call. SIGCHLD and its like should not.
bool process_wants_out(int pid);
