// What can be learnt of the processes that use the mount. /proc may be hidden, or closed to the daemon, and the id of a
// process in another namespace is 0. So every answer may be "unknown".
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { HOLDS_NOT, HOLDS, HOLDS_UNKNOWN } Holding;

// Whether the process still has a file of that name and inode number open for writing.
Holding process_holds(int pid, const char *name, uint64_t number);
bool process_prints_to(int pid, const char *name, uint64_t number); // it is known to have that as its standard output
int process_of_thread(int thread);                                  // 0 if it is not known

typedef struct {
    int pid, parent;
    uint32_t started; // in ticks since boot
    bool forked;      // and has not started a program since
} ProcessFacts;

bool process_facts(int thread, ProcessFacts *out); // of the thread's process

typedef enum {
    FATE_RUNNING,
    FATE_SUCCEEDED,
    FATE_FAILED, // it exited with a status other than 0
    FATE_KILLED,
    FATE_EXITED,  // with a status that is hidden
    FATE_UNKNOWN, // it is ending, one way or the other
} Fate;

Fate process_fate(int thread);
// For the last two fates. The first gives a descriptor or -1; the second waits a little for the end, and closes it.
int process_watch(int thread);
Fate process_await_fate(int watch);

// Whether a signal is waiting that should end a blocked call. SIGCHLD and its like should not.
bool process_wants_out(int pid);

// Whether the process is `tail` with -f or -F. `from_start` says whether it has been given a +N too.
bool process_is_following(int pid, bool *from_start);
