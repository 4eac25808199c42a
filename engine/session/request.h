// SQL to run in a session that the caller holds. Tasks, scripts and procedures run their statements through
// Firn.run, so that they need not include the code that calls them.
#pragma once

#include "session/job.h"

typedef struct Request {
    Session *session;
    Waiter *waiter;
    Error *error;
    const Binds *binds;
    bool (*admit)(struct Request *request, const Statement *statement); // may refuse a statement before it runs
    void *context;

    // Of the last statement that ran. The caller releases the rows.
    Rows *result;
    int64_t affected; // -1 unless it was DML
    char query_id[37];
} Request;

static inline void request_clear(Request *request) {
    rows_release(request->result);
    request->result = NULL;
}

#define SCOPED_REQUEST(name, job)                                                                                      \
    CLEANUP(request_clear) Request name = {.session = (job)->session, .waiter = (job)->waiter, .error = (job)->error}

// Runs a text that must be exactly one statement.
static inline bool request_run(Request *request, Source source) {
    return request->session->firn->run(request, source);
}

// A statement being run: its job, and what it gives back.
typedef struct {
    Job *job;
    const Statement *statement;
    Rows *result;
    int64_t affected;
} Execution;

bool give_status(Execution *execution, const char *format, ...) PRINTF(2, 3);
bool give_row(Execution *execution, Fields fields, const Value *row);
