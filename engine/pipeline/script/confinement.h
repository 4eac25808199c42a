// What keeps a user's program from the host. The supervisor applies it between fork and exec, so it holds from the
// interpreter's first instruction, and nothing undoes it.
//
//   Landlock     It reads only the files that it is given, and writes none. It cannot inspect other processes.
//   seccomp      It makes only the system calls on a list, which has none for sockets, processes or changes to files.
//   credentials  It has no capabilities, and gains none by exec, even as root.
//   a mark       Landlock lets a program stat() any path. In a mount that would run queries as the user who mounted,
//                so every mount refuses the requests of a process that bears the mark.
//
#pragma once

#include <stdbool.h>

// A rule is one of these and then a path. A hidden folder is cut out of each readable folder that holds it.
enum { RULE_READABLE = '+', RULE_HIDDEN = '-' };

bool confinement_is_possible(void); // on this kernel

// For a process with one thread, which is about to exec. Returns NULL, or else the step that failed, with errno set.
const char *confinement_enter(char *const *rules, int count);
