// Parquet, ORC, Avro and Iceberg, by their own libraries in a child process that lasts as long as the job.
//
// A request is the members of a JSON object, which pipeline/script/runtimes/arrow.py describes. A request that the
// libraries refuse fails with EINVAL; one that they are missing for, with ENOENT and what to install.
#pragma once

#include "session/job.h"

// FIRNFS_PYTHON, else the one that ./run installs beside the program, else the system's.
const char *arrow_python(Arena *arena);

bool arrow_ask(Job *job, const char *request, Text *reply);

// For a request that writes records. Gives a descriptor for base/format/arrow_reader.h, or -1.
int arrow_read(Job *job, const char *request);

// For a request that reads rows. With `nests`, a structured type goes as its parts, and not as JSON text.
bool arrow_write(Job *job, const char *request, const Rows *rows, bool nests, Text *reply);

const char *arrow_path(Arena *arena, int descriptor);     // by which the child can open a file of ours
const char *arrow_string(Arena *arena, const char *text); // as JSON; NULL is null
