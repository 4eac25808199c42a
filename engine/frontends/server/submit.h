// Runs what a client has sent, on a thread of its own. Any thread may call.
#pragma once

#include "frontends/server/query.h"

#define REPLY_PATIENCE (45 * SECOND) // after which a client is told that its statement is still running

typedef struct {
    const char *scope, *request_id; // see query_begin()
    Text sql, bindings, parameters; // JSON; the parameters hold for this request alone
    bool describe, asynchronous;
    bool transfers;        // the client can carry out PUT and GET
    bool is_whole_session; // no other request will follow, so it must leave no transaction open
    int64_t timeout;       // in seconds, or 0
} Submission;

RemoteQuery *submit(Connection *connection, const Submission *submission, Error *error); // held

// These two are for one who holds the session. The first adds the earlier values to `before`, unless that is NULL.
bool parameters_apply(Session *session, Text parameters, Arena *arena, Options *before, Error *error);
Settings settings_of(const Connection *connection, Session *session, Arena *arena);
