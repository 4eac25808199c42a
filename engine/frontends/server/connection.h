// The sessions of network clients, and their tokens. Any thread may call.
//
// A login gives two tokens. The session token goes with each request, and lasts a quarter of the session timeout. The
// master token gets a new one. The session ends once it has been unused for the whole timeout. All that is in real
// time, so that moving the manual clock logs nobody out.
#pragma once

#include "frontends/server/state.h"

typedef struct Connections Connections;

typedef struct {
    FirnServer *server;
    Session *session;
    bool is_python; // Snowflake's Python connector
} Connection;

typedef struct {
    const char *session, *master;
} Tokens;

typedef enum {
    TOKEN_GOOD,
    TOKEN_EXPIRED, // it can be renewed
    TOKEN_ENDED,   // its session is over
    TOKEN_FOREIGN, // it never came from this server
} TokenState;

Connections *connections_start(FirnServer *server); // NULL if there is no thread for it
void connections_stop(Connections *all);            // once no request or query is running

// Fills the user of `login`. After a wrong password it takes its time, and more for each in a row.
Verdict connection_authenticate(FirnServer *server, Credentials given, Arena *arena, Login *login, Error *error);
bool connection_is_owners_password(const FirnServer *server, const char *password);

// Each of these gives a connection that the caller holds.
Connection *connection_open(FirnServer *server, const Login *login, Error *error);
Connection *connection_hold(Connection *connection);
// `socket` is the one that the request came on, or 0 if the client does not keep its sockets open.
Connection *connection_find(FirnServer *server, const char *token, bool master, int64_t socket, TokenState *state);
void connection_release(Connection *connection); // NULL is allowed

Tokens connection_issue_tokens(Connection *connection, Arena *arena); // the first call lists it
void connection_end(Connection *connection);                          // its tokens no longer work

// If a session's last socket has closed, its client may be dead. Its transaction then ends as soon as it holds someone
// up.
void connections_note_closed(Connections *all, int64_t socket);
