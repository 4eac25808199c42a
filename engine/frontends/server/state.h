// What the parts of the server share. It is fixed while the server runs, and each part guards itself.
#pragma once

#include "engine.h"
#include "session/client/client.h"

enum { REQUEST_LIMIT = 64 << 20, LOGIN_REQUEST_LIMIT = 64 << 10, SOCKET_LIMIT = 512, REMOTE_SESSION_LIMIT = 1000 };

struct FirnServer {
    Firn *firn;
    Arena arena;
    const char *host; // as it was asked for
    int port;
    bool loopback, tls;
    const char *owner, *password; // of connection.json
    int64_t session_timeout;
    Rows *(*find_result)(const Session *session, Text query_id); // for its sessions

    struct Connections *connections; // frontends/server/connection.h
    struct Queries *queries;         // frontends/server/query.h
    struct Http *http;               // frontends/server/http.h
};
