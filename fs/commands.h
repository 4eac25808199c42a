// The commands. Each takes the arguments after its name, and returns the exit status.
// The main thread calls.
#pragma once

#include "engine/engine.h"

enum { EXIT_USAGE = 2 };

int command_mount(int count, char **arguments);
int command_unmount(int count, char **arguments);
int command_serve(int count, char **arguments);
int command_sql(int count, char **arguments);
int command_status(int count, char **arguments);
int command_backup(int count, char **arguments);
int command_export(int count, char **arguments);

int complain(const char *format, ...) PRINTF(1, 2); // returns EXIT_FAILURE
int misuse(const char *format, ...) PRINTF(1, 2);   // returns EXIT_USAGE

// Opens a file at the root of a mount. Complains and returns -1 if it is not one.
int open_in_mount(const char *mountpoint, const char *name);
const char *mountpoint_of(Arena *arena, const char *store); // or NULL
bool copy_to_stdout(int descriptor);
