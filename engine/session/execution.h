// What the handler of a statement is given, and how it gives its result.
#pragma once

#include "session/job.h"

// A statement being run: its job, and what it gives back.
typedef struct Execution {
    Job *job;
    const Statement *statement;
    Rows *result;
    int64_t affected;
} Execution;

bool give_status(Execution *execution, const char *format, ...) PRINTF(2, 3);
bool give_row(Execution *execution, Fields fields, const Value *row);
