// The process between the daemon and each program that it runs. It sees to it that nothing outlives its call.
//
// A killed daemon can end nothing itself, and a process group does not hold what timeout(1) or setsid(1) start. So the
// daemon starts its own executable again, under this name and with the arguments
//
//     DIRECTORY MEMORY PROGRAM [ARGUMENT]...
//
// and with a socket, the lifeline. The supervisor runs the program, and adopts every orphan beneath it. When the
// program exits, its wait status goes up the lifeline as an int. When the daemon shuts the lifeline, or dies, the
// supervisor kills all its descendants, and exits.
#pragma once

#define SUPERVISOR_NAME "firnfs-supervisor"
enum { LIFELINE = 3 }; // the supervisor's descriptor
