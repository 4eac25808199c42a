// The statements that clients have sent, and their results. Any thread may call.
//
// A query is found by its id, by the secret in the URLs of its chunks and files, or by the id of the request that made
// it. So a request that is sent again finds the first one's query, and nothing runs twice.
#pragma once

#include "frontends/server/chunks.h"
#include "frontends/server/connection.h"

typedef struct Queries Queries;

// What a driver is told of its session with each result.
typedef struct {
    CurrentNames current;
    const char *timezone;
    bool autocommit, arrow, big_integers, keep_alive;
} Settings;

typedef struct RemoteQuery RemoteQuery;
struct RemoteQuery {
    FirnServer *server;
    Arena arena;
    const char *provisional_id, *secret;
    int64_t session, user_id; // 0 is the owner
    int64_t created;          // on the wall clock
    Waiter waiter;

    // Its own thread sets these. Others may read them once it has ended.
    bool detached; // it is known by its provisional id for good; set before it starts
    const char *id;
    Error *failure; // or NULL
    StatementKind kind;
    bool counts; // its result is the counts of DML
    Chunks result;
    Transfer transfer;
    Settings settings;
    LIST(RemoteQuery *) children; // of several statements; held
};

Queries *queries_new(void);
void queries_stop(Queries *all); // cancels them, refuses new ones, and waits
void queries_free(Queries *all);

// Each of these gives a query that the caller holds. A request is named by `scope` and `request_id`, which may be NULL.
// If it has come before, `is_new` is false. Otherwise the query counts as running until query_end().
RemoteQuery *query_begin(const Connection *connection, const char *scope, const char *request_id, bool *is_new,
                         Error *error);
RemoteQuery *query_of_request(FirnServer *server, const char *scope, const char *request_id);
RemoteQuery *query_by_id(FirnServer *server, const char *id, int64_t user_id);
RemoteQuery *query_by_secret(FirnServer *server, const char *secret);
void query_release(RemoteQuery *query); // NULL is allowed

static inline void query_release_at(RemoteQuery **query) {
    query_release(*query);
}
#define SCOPED_REMOTE_QUERY(name, ...) CLEANUP(query_release_at) RemoteQuery *name = (__VA_ARGS__)

void query_end(RemoteQuery *query);                     // the caller need not hold it, and then must not use it again
bool query_await(RemoteQuery *query, int64_t patience); // whether it has ended
void query_cancel(RemoteQuery *query);
void queries_cancel_session(Queries *all, int64_t session);

Rows *queries_find_result(const Session *session, Text id); // Session.find_result
