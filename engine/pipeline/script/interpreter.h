// The command lines of Python and node, to run confined or not.
#pragma once

#include "pipeline/script/child.h"

// Each makes a launch run `source`, with the limit of memory that the launch has already.
bool interpreter_python(Job *job, const char *python, const char *source, bool confined, Launch *launch);
bool interpreter_node(Job *job, const char *source, bool confined, Launch *launch);
