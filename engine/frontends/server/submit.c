// Splits a request into statements, and gives each to the client API.
//
// A session does one thing at a time. So that an asynchronous query or DML does not hold up what follows it, it runs in
// a fork of the session, unless it is part of a transaction.
#include "frontends/server/submit.h"

#include "base/value/json.h"
#include "commands/statement/statement.h"
#include "frontends/server/binds.h"
#include "frontends/server/exchange.h"

typedef struct {
    Source source;
    StatementKind kind;
} Piece;

typedef struct {
    Arena arena;
    RemoteQuery *query;
    Connection *connection; // held
    Session *session;       // the connection's, or a fork
    bool has_session;
    Submission submission;
    LIST(Piece) pieces;
    Bindings bindings;
    Error error;
} Work;

// Drivers also send settings of their own, which concern no server.
static bool is_for_client(const char *name) {
    return (strncmp(name, "CLIENT_", strlen("CLIENT_")) == 0 && !same(name, "CLIENT_SESSION_KEEP_ALIVE")) ||
           word_in("GCS_USE_DOWNSCOPED_CREDENTIAL ENABLE_STAGE_S3_PRIVATELINK_FOR_US_EAST_1 "
                   "SNOWPARK_SKIP_TXN_COMMIT_IN_DDL",
                   name);
}

bool parameters_apply(Session *session, Text parameters, Arena *arena, Options *before, Error *error) {
    if (!parameters.size) return true;
    if (json_kind(parameters) != JSON_OBJECT) return FAIL(error, EINVAL, "the parameters must be an object");
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    for (JsonCursor at = json_open(parameters); json_next(&at);) {
        const char *name = text_upper_ascii(arena, json_string(arena, at.key));
        if (is_for_client(name) || json_kind(at.value) == JSON_NULL) continue;
        if (before && !option_find(*before, name))
            PUSH(arena, *before,
                 (Option){name, .text = arena_text(arena, map_get(&session->parameters, text_of(name)))});
        TRY(client_set_parameter(session, name, text_copy(arena, scalar_text(arena, at.value)).data, &waiter, error));
    }
    return true;
}

Settings settings_of(const Connection *connection, Session *session, Arena *arena) {
    return (Settings){.current = client_current(session, arena),
                      .timezone = session_parameter(session, arena, "TIMEZONE"),
                      .autocommit = session_parameter_on(session, "AUTOCOMMIT"),
                      .arrow = connection->is_python &&
                               same(session_parameter(session, arena, "PYTHON_CONNECTOR_QUERY_RESULT_FORMAT"), "ARROW"),
                      .big_integers = session_parameter_on(session, "JS_TREAT_INTEGER_AS_BIGINT"),
                      .keep_alive = session_parameter_on(session, "CLIENT_SESSION_KEEP_ALIVE")};
}

static bool split(Work *w, Text sql) {
    for (Source rest = {sql, {1, 1}}; rest.text.size;) {
        SCOPED_ARENA(arena);
        Source start = rest;
        Statement *statement;
        TRY(parse_statement(&arena, &rest, NULL, &statement, &w->error) == PARSE_DONE);
        start.text.size -= rest.text.size;
        if (statement->kind != STATEMENT_NONE) PUSH(&w->arena, w->pieces, (Piece){start, statement->kind});
    }
    return w->pieces.count || FAIL(&w->error, EINVAL, "Empty SQL statement.") || error_classify(&w->error, SQL_EMPTY);
}

// It takes the rows.
static bool keep_result(Work *w, RemoteQuery *query, Rows *rows) {
    query->settings = settings_of(w->connection, w->session, &query->arena);
    query->result.rows = rows;
    return spool_shrink(&rows->spool, &w->error) && chunks_plan(&query->arena, rows, &query->result, &w->error);
}

static bool run_piece(Work *w, Piece piece, RemoteQuery *query) {
    CLEANUP(request_finish)
    Request request = {.session = w->session,
                       .waiter = &w->query->waiter,
                       .error = &w->error,
                       .source = piece.source,
                       .has_session = true,
                       .provisional_id = w->query->provisional_id};
    query->transfer.arena = &query->arena;
    if (w->submission.transfers && w->pieces.count == 1) request.transfer = &query->transfer;
    bindings_apply(w->bindings, &request);
    query->kind = piece.kind;
    if (w->submission.describe) {
        Fields fields;
        return request_describe(&request, statement_describe, &fields) && keep_result(w, query, rows_new("", fields));
    }
    TRY(request_execute(&request));
    query->counts = request.affected >= 0 && !ONE_OF(piece.kind, STATEMENT_COPY, STATEMENT_UNLOAD);
    if (!query->detached) query->id = arena_text(&query->arena, request.query_id);
    return keep_result(w, query, rows_hold(request.result));
}

static void end(RemoteQuery *query, const Error *failure) {
    if (failure) *(query->failure = NEW(&query->arena, Error)) = *failure;
    query_end(query);
}

static bool run_several(Work *w) {
    RemoteQuery *parent = w->query;
    if (w->submission.describe) return FAIL(&w->error, EINVAL, "several statements cannot be described at once");
    FOR_EACH (piece, w->pieces) {
        RemoteQuery *child = query_begin(w->connection, NULL, NULL, &(bool){0}, &w->error);
        TRY(child);
        PUSH(&parent->arena, parent->children, child);
        bool ok = run_piece(w, *piece, child);
        end(child, ok ? NULL : &w->error);
        TRY(ok);
    }
    Rows *rows = rows_new("", fields_parse(&w->arena, "multiple~statement~execution"));
    rows_add(rows, &(Value){.text = text_of("Multiple statements executed successfully.")}, &w->error);
    return keep_result(w, parent, rows);
}

static bool run_in_session(Work *w) {
    int64_t wanted = session_parameter_int(w->session, "MULTI_STATEMENT_COUNT");
    if (wanted && wanted != w->pieces.count)
        return FAIL(&w->error, EINVAL, "Actual statement count %d did not match the desired statement count %d.",
                    w->pieces.count, (int)wanted) ||
               error_classify(&w->error, SQL_STATEMENT_COUNT);
    TRY(w->pieces.count > 1 ? run_several(w) : run_piece(w, w->pieces.items[0], w->query));
    bool is_last = w->submission.is_whole_session || w->session != w->connection->session;
    return !is_last || w->session->transaction.mode == AUTOCOMMIT ||
           FAIL(&w->error, EINVAL, "the transaction was still open at the end of the request, and was rolled back");
}

// Once its query has ended the server may be gone, so that comes last.
static void finish(Work *w, bool ok) {
    RemoteQuery *query = w->query;
    Error error = w->error;
    if (w->session != w->connection->session)
        session_free(w->session);
    else if (w->has_session)
        session_leave(w->session);
    connection_release(w->connection);
    arena_free(&w->arena);
    free(w);
    end(query, ok ? NULL : &error);
}

static bool enter(Work *w) {
    return w->has_session || (w->has_session = session_enter(w->session, &w->query->waiter, &w->error));
}

static void *run(void *context) {
    Work *w = context;
    Options before = {0};
    if (w->submission.timeout) w->query->waiter.deadline = time_steady() + w->submission.timeout * SECOND;
    bool ok = enter(w) && client_check_user(w->session, &w->query->waiter, &w->error) &&
              parameters_apply(w->session, w->submission.parameters, &w->arena, &before, &w->error) &&
              run_in_session(w);
    FOR_EACH (parameter, before) parameters_set(&w->session->parameters, parameter->name, parameter->text);
    finish(w, ok);
    return NULL;
}

// The client goes on at once, so the statement takes its place in the session before the client is answered.
static bool detach(Work *w) {
    Session *parent = w->session;
    TRY(enter(w));
    bool independent = w->pieces.count == 1 && parent->transaction.mode == AUTOCOMMIT &&
                       session_parameter_on(parent, "AUTOCOMMIT") &&
                       !ONE_OF(w->pieces.items[0].kind, STATEMENT_BEGIN, STATEMENT_USE, STATEMENT_SET, STATEMENT_UNSET,
                               STATEMENT_ALTER_SESSION);
    if (independent) {
        w->session = session_fork(parent);
        session_leave(parent);
    }
    return true;
}

RemoteQuery *submit(Connection *connection, const Submission *submission, Error *error) {
    bool is_new;
    RemoteQuery *query = query_begin(connection, submission->scope, submission->request_id, &is_new, error);
    if (!query || !is_new) return query;
    Work *w = memory_alloc(sizeof *w);
    *w = (Work){.query = query,
                .connection = connection_hold(connection),
                .session = connection->session,
                .submission = *submission};
    w->submission.parameters = text_copy(&w->arena, submission->parameters);
    query->detached = submission->asynchronous;
    bool has_sql = submission->sql.size && json_kind(submission->sql) == JSON_STRING;
    pthread_t thread;
    if (split(w, has_sql ? text_copy(&w->arena, json_string(&w->arena, submission->sql)) : text_of("")) &&
        bindings_read(&w->arena, submission->bindings, &w->bindings, &w->error) && (!query->detached || detach(w)) &&
        (thread_start(&thread, run, w) || FAIL(&w->error, EAGAIN, "cannot start a thread")))
        pthread_detach(thread);
    else
        finish(w, false);
    return query;
}
