// The client API: connect, prepare, bind, describe, execute, fetch, cancel and close. All SQL runs through it, whether
// it comes from a file of the mount, `firnfs sql`, a task or a procedure.
//
//     Session *session = client_connect(firn, &(Login){.user = "ana", .role = "LOADER"}, &waiter, &error);
//     Request *request = request_prepare(session, text_of("SELECT * FROM t WHERE id > ?"), &error);
//     request_bind(request, 1, type_of(TYPE_NUMBER), value_int(7));
//     if (request_execute(request))
//         for (RowBatch batch; request_fetch(request, 1000, &batch) == STEP_ROW;) ...
//     request_close(request);
//     client_close(session);
//
// Any thread may call, and a request takes one call at a time. Requests on one session take turns. Only
// request_cancel() may be called while another call is running. A function that fails fills the request's Error.
#pragma once

#include "base/address.h"
#include "session/job.h"

// Who connects. The names are SQL text, and NULL gives the user's default.
typedef struct {
    const char *user;
    bool is_owner; // the user who mounted the store, who holds every role
    const char *role, *database, *schema, *warehouse;
    bool remote;     // over the network, where a database or schema that cannot be used leaves the session without one
    int64_t user_id; // of a user that client_authenticate() has found
    const char *ticket; // that it gives with LOGIN_EXPIRED
} Login;

const char *user_name_of(Arena *arena, unsigned uid); // the login name, or else the number

Session *client_connect(Firn *firn, const Login *login, Waiter *waiter, Error *error);
void client_close(Session *session); // after its requests; rolls back, and drops its temporary objects

typedef struct {
    const char *name, *password;
    Address from;
    const char *secret; // the server's, for tickets
    // For a password that must be changed, or NULL. The ticket of an earlier try stands for the old password.
    const char *new_password, *ticket;
} Credentials;

typedef enum {
    LOGIN_GOOD,
    LOGIN_WRONG,   // no such user, no such password, or a user who may not use one
    LOGIN_EXPIRED, // the password is right, and must be changed to another
    LOGIN_BLOCKED, // by a network policy; this and the next fill the error
    LOGIN_FAILED,
} Verdict;

// Checks a user's password, and fills `user` and `user_id`. It takes tens of milliseconds.
Verdict client_authenticate(Firn *firn, Credentials given, Arena *arena, Login *out, Error *error);
// Whether the user is still enabled, and the network policies let them in from there. 0 is the owner, or a client that
// has given no name.
bool client_admits(Firn *firn, int64_t user, Address from, Error *error);

// These three are for one who holds the session.
bool client_check_user(Session *session, Waiter *waiter, Error *error); // that it is not dropped, renamed or disabled
bool client_set_parameter(Session *session, const char *name, const char *value, Waiter *waiter, Error *error);
typedef struct {
    const char *role, *database, *schema, *warehouse; // NULL where there is none
} CurrentNames;
CurrentNames client_current(Session *session, Arena *arena);

typedef struct BoundValue {
    Type type;
    Value value;
    bool set;
    const struct BoundValue *batch; // of an array bind: its values
} BoundValue;

// One statement, or with request_execute_next() a script of them.
typedef struct Request {
    Binds placeholders; // first, so that it leads back to the request
    Session *session;
    Waiter *waiter;
    Error *error;
    Source source;
    bool has_session;   // the caller has entered the session already, as a task or a procedure has
    const Binds *binds; // if set, gives the values of :name and ? in the place of request_bind()
    bool (*admit)(struct Request *request, const Statement *statement); // may refuse a statement before it runs
    void *context;
    const char *provisional_id; // a UUID by which the statement is known while it runs; NULL makes one
    Transfer *transfer;         // if set, PUT and GET only fill this

    // Of the last statement that ran.
    Rows *result;
    int64_t affected; // -1 unless it was DML
    bool unparsed;    // it failed before it ran, and `source` still starts with it
    char query_id[QUERY_ID_SIZE];

    // The rest is this module's own.
    Arena arena, batch_arena;
    LIST(BoundValue) values;
    int batch_row;
    RowCursor cursor;
    Waiter own_waiter;
} Request;

// Checks the syntax of one statement. Names are resolved each time that it runs. `error` must outlive the request.
Request *request_prepare(Session *session, Text sql, Error *error);
void request_close(Request *request); // NULL is allowed

// A request in the session of a job that is running, which lasts to the end of the block.
#define SCOPED_REQUEST(name, job, sql)                                                                                 \
    CLEANUP(request_finish)                                                                                            \
    Request name = {.session = (job)->session,                                                                         \
                    .waiter = (job)->waiter,                                                                           \
                    .error = (job)->error,                                                                             \
                    .source = (sql),                                                                                   \
                    .has_session = true}
void request_finish(Request *request);

// Gives a value to :N, which is also the Nth ?. The value is copied, and stays until it is bound again.
void request_bind(Request *request, int place, Type type, Value value);

// Gives it a value for each of `count` rows, which must outlive the request. All its arrays have the same count.
void request_bind_array(Request *request, int place, const BoundValue *values, int count);

// The columns that the statement would give, without running it. They last until the request is closed. There are none
// for CALL, a block and EXECUTE IMMEDIATE, whose columns depend on what they do.
typedef bool Describe(Job *job, const Statement *statement, Fields *out); // commands/statement/statement.h has one
bool request_describe(Request *request, Describe *describe, Fields *out);

bool request_execute(Request *request);
ParseStatus request_execute_next(Request *request); // the first statement of `source`, which then starts after it

// Some rows of the result, one after another. They last until the next fetch.
typedef struct {
    Fields fields;
    int count;
    const Value *values;
} RowBatch;
Step request_fetch(Request *request, int most, RowBatch *out);

// Ends what the request is doing or waiting for with ECANCELED, and so does every later execution.
void request_cancel(Request *request);
