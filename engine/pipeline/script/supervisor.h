// The process between the daemon and each program that it runs. It sees to it that nothing outlives its call.
//
// A killed daemon can end nothing itself, and a process group does not hold what timeout(1) or setsid(1) start. So the
// daemon starts its own executable again, under this name and with the arguments
//
//     DIRECTORY MEMORY [RULE]... -- PROGRAM [ARGUMENT]...
//
// and with a socket, the lifeline. The supervisor runs the program, and adopts every orphan beneath it. When the
// program exits, an Ending goes up the lifeline. When the daemon shuts the lifeline, or dies, the supervisor kills all
// its descendants, and exits.
//
// With any rules the program is confined (pipeline/script/confinement.h), and has an empty environment. The supervisor
// then watches its memory and its threads too, since the kernel's own limits miss much, and spare root.
#pragma once

#define SUPERVISOR_NAME "firnfs-supervisor"
enum { LIFELINE = 3 }; // the supervisor's descriptor

enum { CONFINED_THREADS = 256, CONFINED_MINUTES = 60 };

typedef enum { WITHIN_LIMITS, TOO_MUCH_MEMORY, TOO_MANY_THREADS } Excess;

typedef struct {
    int status;    // as wait() gives it
    Excess excess; // for which the supervisor killed it
} Ending;
