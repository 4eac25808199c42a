// The files that take SQL: `sql`, `consume`, and the channel of `firnfs sql`.
#include "base/format/writer.h"
#include "base/syntax/lexer.h"
#include "commands/statement/unfinished.h"
#include "frontends/file/look_ahead.h"
#include "frontends/file/monitor.h"
#include "session/client/client.h"
#include "session/sequence.h"
#include "session/stream/stream.h"
#include "session/variables.h"
#include "store/readiness.h"

#include <limits.h>
#include <unistd.h>

enum { ALWAYS_PARSED = 1 << 14 };

// A short text is parsed at every write, so that a syntax error fails that write. A long one only when a semicolon
// has come, which is looked for from where the last look ended.
static bool worth_parsing(FirnWriter *writer) {
    Lexer lexer = {.rest = text_from(text_in(&writer->text), writer->scanned), .open = true};
    bool semicolon = false;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        semicolon |= token.kind == TOKEN_SYMBOL && token.source.data[0] == ';';
    writer->scanned = writer->text.size - lexer.rest.size;
    return semicolon || writer->text.size < ALWAYS_PARSED;
}

typedef bool Deliver(FirnWriter *writer, Rows *result);

static bool run_statements(FirnWriter *writer, Request *request, bool last, Deliver *deliver) {
    const Source *source = &request->source;
    ParseStatus status = PARSE_DONE;
    request->source = (Source){text_in(&writer->text), writer->at, !last};
    while (source->text.size && (status = request_execute_next(request)) == PARSE_DONE)
        if (request->result) TRY(deliver(writer, request->result));
    size_t used = writer->text.size - source->text.size;
    buffer_drop(&writer->text, used);
    writer->scanned -= MIN(used, writer->scanned);
    writer->at = source->at;
    if (used) writer->checked = 0;
    return status != PARSE_FAILED;
}

static bool add_sql_with(FirnWriter *writer, Text bytes, bool last, Request *request, Deliver *deliver,
                         bool (*finish)(FirnWriter *)) {
    const FirnCall *call = &writer->call;
    buffer_add(&writer->text, bytes.data, bytes.size);
    if (!writer->session) TRY(writer->session = session_dir_session(writer->dir, call->waiter, call->error));
    writer->session_key = writer->session->key;
    if (writer->directory && !writer->session->directory) writer->session->directory = memory_text(writer->directory);
    if (last || worth_parsing(writer)) {
        TRY(session_dir_enter(writer->dir, writer->session, call->waiter, call->error));
        request->session = writer->session;
        request->waiter = call->waiter;
        request->error = call->error;
        request->context = writer;
        request->has_session = true;
        bool ok = run_statements(writer, request, last, deliver) && (!last || !finish || finish(writer));
        request_finish(request);
        session_dir_leave(writer->dir, writer->session);
        TRY(ok);
    }
    return writer->text.size <= STATEMENT_LIMIT ||
           FAIL_AT(call->error, EFBIG, writer->at, "the statement is longer than the limit of %d MiB",
                   STATEMENT_LIMIT >> 20);
}

// A statement that comes a line at a time is checked at each. So that a long one does not cost the square of its
// length, the checks of one statement may add up to only twice its size, after an allowance.
static bool worth_checking(FirnWriter *writer) {
    enum { ALLOWANCE = 1 << 18, TIMES = 2 };
    size_t size = writer->text.size;
    if (writer->checked + size > ALLOWANCE + TIMES * size) return false;
    writer->checked += size;
    return firn_client_is_midway(writer);
}

typedef bool Admit(FirnWriter *writer, const Statement *statement);

// If no semicolon comes, the statement runs at the close, where a shell would not hear of a failure.
static bool check_unfinished(FirnWriter *writer, Admit *admit) {
    if (!worth_checking(writer)) return true;
    const FirnCall *call = &writer->call;
    Job job;
    Target target = {0};
    TRY(session_dir_enter(writer->dir, writer->session, call->waiter, call->error));
    job_start(&job, writer->session, call->waiter, call->error);
    Variables variables = job_variables(&job);
    Unfinished unfinished = parse_unfinished(job.arena, (Source){text_in(&writer->text), writer->at}, &variables);
    bool ok = (!admit || !unfinished.whole || admit(writer, unfinished.statement)) &&
              unfinished_check(&job, &unfinished, &target);
    bool defines = unfinished.whole && ONE_OF(unfinished.statement->kind, STATEMENT_CREATE, STATEMENT_ALTER,
                                              STATEMENT_DROP, STATEMENT_UNDROP, STATEMENT_GRANT, STATEMENT_REVOKE);
    SCOPED_ARENA(arena);
    Needs needs = {.table = target.table, .changes = target.changes, .size = target.adds ? 0 : NO_ROWS};
    FOR_EACH (stream, target.streams) PUSH(&arena, needs.streams, *stream);
    ok = job_finish(&job, ok);
    session_dir_leave(writer->dir, writer->session);
    if (!ok || (!needs.table && !defines)) return ok;
    writer->looked = 0; // each line may need more
    return writer_look_ahead(writer, needs);
}

static bool keep_result(FirnWriter *writer, Rows *result) {
    session_dir_set_result(writer->dir, writer->call.lineage, result);
    return true;
}

static bool require_no_transaction(FirnWriter *writer) {
    return writer->dir->session || writer->session->transaction.mode == AUTOCOMMIT ||
           FAIL(writer->call.error, EINVAL,
                "the transaction was still open at the end, and was rolled back; COMMIT it, or use a directory in "
                "sessions/");
}

// No earlier statement's rows must pass for those of one that failed.
static bool add_sql(FirnWriter *writer, Text bytes, bool last) {
    bool ok = add_sql_with(writer, bytes, last, &(Request){0}, keep_result, require_no_transaction) &&
              (last || check_unfinished(writer, NULL));
    if (!ok) keep_result(writer, NULL);
    return ok;
}

static void reset_sql(FirnWriter *writer, bool failed) {
    Waiter waiter;
    waiter_init(&waiter);
    if (failed && writer->enclosed && writer->dir->session &&
        session_dir_enter(writer->dir, writer->session, &waiter, &(Error){0})) {
        transaction_rollback(writer->session);
        session_dir_leave(writer->dir, writer->session);
    }
    waiter_destroy(&waiter);
    writer->enclosed = false;
    writer->statements = writer->stream = 0;
}

FirnWriter *firn_write_sql(const FirnCall *call) {
    static const WriterKind kind = {"sql", add_sql, NULL, reset_sql, false};
    return writer_new(call, &kind);
}

static bool may_consume(const Statement *s) {
    return statement_changes_rows(s) || statement_creates_table(s) ||
           ONE_OF(s->kind, STATEMENT_CALL, STATEMENT_BLOCK, STATEMENT_EXECUTE_IMMEDIATE);
}

static bool suits_consume(FirnWriter *writer, const Statement *s) {
    Error *error = writer->call.error;
    bool harmless =
        ONE_OF(s->kind, STATEMENT_BEGIN, STATEMENT_COMMIT, STATEMENT_ROLLBACK, STATEMENT_USE, STATEMENT_SET) ||
        (s->kind == STATEMENT_QUERY && writer->statements);
    if (!may_consume(s) && !harmless)
        return FAIL_AT(error, EINVAL, s->at, "consume takes DML that reads the stream%s",
                       s->kind == STATEMENT_QUERY ? ": a SELECT consumes nothing (read changes.csv to look)"
                                                  : "; write other statements to sql");
    // Inside a session's own transaction, DDL or COMMIT here would end it behind the user's back.
    if (!writer->enclosed && writer->session->transaction.mode != AUTOCOMMIT &&
        (s->kind == STATEMENT_CREATE || s->kind == STATEMENT_COMMIT))
        return FAIL_AT(error, EINVAL, s->at, "inside a session's transaction, consume cannot take CREATE or COMMIT");
    return true;
}

static bool admit_to_consume(Request *request, const Statement *s) {
    FirnWriter *writer = request->context;
    TRY(suits_consume(writer, s));
    writer->statements += may_consume(s);
    request->session->transaction.claimed = writer->stream;
    writer->enclosed |= request->session->transaction.mode == AUTOCOMMIT;
    return transaction_begin(request->session, ENCLOSED, request->error);
}

static bool require_consumed(FirnWriter *writer) {
    Session *session = writer->session;
    return session->transaction.doomed || stream_was_consumed(session, writer->stream) ||
           FAIL(writer->call.error, EINVAL, "nothing was committed, because no DML here consumed the stream %s",
                writer->call.object);
}

static bool commit_consume(FirnWriter *writer) {
    return require_consumed(writer) &&
           (!writer->enclosed || transaction_commit(writer->session, writer->call.waiter, writer->call.error));
}

// Statements that follow an fsync() still see the changes that those before it saw, so none of them misses any.
static bool sync_consume(FirnWriter *writer) {
    Error *error = writer->call.error;
    if (firn_client_is_midway(writer))
        return FAIL_AT(error, EINVAL, writer->at,
                       "nothing was committed, because fsync came before this statement's ;");
    TRY(session_dir_enter(writer->dir, writer->session, writer->call.waiter, error));
    bool ok = require_consumed(writer) &&
              (!writer->enclosed || transaction_commit_and_chain(writer->session, writer->call.waiter, error));
    session_dir_leave(writer->dir, writer->session);
    writer->pending = !ok;
    return ok;
}

// Its statements have their locks, and what they have done waits for the write lock and for room.
static bool look_ahead_to_commit(FirnWriter *writer) {
    if (!writer->enclosed) return true;
    TRY(session_dir_enter(writer->dir, writer->session, writer->call.waiter, writer->call.error));
    const Transaction *transaction = &writer->session->transaction;
    int64_t size = transaction->write ? pending_size(transaction->write) : 0;
    session_dir_leave(writer->dir, writer->session);
    return writer_look_ahead(writer, (Needs){.size = size});
}

static bool add_consume(FirnWriter *writer, Text bytes, bool last) {
    if (!writer->stream) {
        Operation op;
        TRY(operation_begin(&op, &writer->call));
        writer->stream = op.object->id;
        TRY(operation_end(&op, true));
    }
    bool ok = add_sql_with(writer, bytes, last, &(Request){.admit = admit_to_consume}, keep_result, commit_consume);
    if (ok && !last) ok = check_unfinished(writer, suits_consume) && look_ahead_to_commit(writer);
    if (!ok) keep_result(writer, NULL);
    return ok;
}

FirnWriter *firn_write_consume(const FirnCall *call) {
    static const WriterKind kind = {"consume", add_consume, sync_consume, reset_sql, true};
    return writer_new(call, &kind);
}

static bool queue_result(FirnWriter *writer, Rows *result) {
    return format_rows(&writer->spool, writer->call.format, result, writer->call.firn->safe_csv, writer->call.error);
}

FirnWriter *firn_write_client(const FirnCall *call) {
    static const WriterKind kind = {"firnfs sql", NULL, NULL, reset_sql, false};
    FirnWriter *client = writer_new(call, &kind);
    char directory[PATH_MAX];
    ssize_t size =
        client ? readlink(arena_printf(&client->arena, "/proc/%d/cwd", call->pid), directory, sizeof directory) : 0;
    if (size > 0) client->directory = arena_bytes(&client->arena, directory, (size_t)size);
    return client;
}

bool firn_client_send(FirnWriter *client, const char *bytes, size_t size, bool last, Format format, Waiter *waiter,
                      Error *error) {
    client->call.format = format;
    client->call.waiter = waiter;
    client->call.error = error;
    client->sent = position_after(client->sent.line ? client->sent : client->at, (Text){bytes, size});
    if (add_sql_with(client, (Text){bytes, size}, last, &(Request){0}, queue_result, require_no_transaction))
        return true;
    journal_failure(&client->call.firn->journal, clock_now(&client->call.firn->clock), client->kind->file, error);
    client->text.size = client->scanned = 0;
    client->at = client->sent;
    return false;
}

static bool begin_dry_run(Request *request, const Statement *statement) {
    (void)statement;
    return transaction_begin(request->session, ENCLOSED, request->error);
}

static bool discard_result(FirnWriter *writer, Rows *result) {
    (void)writer;
    (void)result;
    return true;
}

// Drops what is left of a statement that could not be parsed: all up to the first semicolon after the fault.
static void skip_past(FirnWriter *client, Position fault) {
    Lexer lexer = {.rest = text_in(&client->text), .at = client->at};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind == TOKEN_SYMBOL && token.source.data[0] == ';' &&
            (token.at.line > fault.line || (token.at.line == fault.line && token.at.column >= fault.column)))
            break;
    size_t used = client->text.size - lexer.rest.size;
    client->at = position_after(client->at, (Text){client->text.data, used});
    buffer_drop(&client->text, used);
}

bool firn_client_check(FirnWriter *client, const char *bytes, size_t size, bool last, Waiter *waiter, Error *error) {
    client->call.waiter = waiter;
    client->call.error = error;
    buffer_add(&client->text, bytes, size);
    if (!last) return true;
    if (!client->session) TRY(client->session = session_dir_session(client->dir, waiter, error));
    if (!client->session->dry_run) client->session->dry_run = sequences_new();
    Request request = {.admit = begin_dry_run};
    if (add_sql_with(client, text_of(""), true, &request, discard_result, NULL)) return true;
    if (request.unparsed) skip_past(client, error->at);
    return false;
}

bool firn_sql_ends_open(Text sql) {
    Lexer lexer = {.rest = sql};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token.kind == TOKEN_INVALID && !token.source.size) return true;
    return false;
}

bool firn_client_status(FirnWriter *client, bool json, int64_t *troubles, Waiter *waiter, Error *error) {
    Operation op;
    client->call.waiter = waiter;
    client->call.error = error;
    TRY(operation_begin(&op, &client->call));
    *troubles = status_print(&op.job, json, &client->spool.tail);
    return operation_end(&op, true);
}

typedef struct {
    int64_t session, rows;
} Progress;

static void note_progress(const Activity *activity, void *context) {
    Progress *progress = context;
    if (activity->session && activity->session == progress->session)
        progress->rows = MAX(progress->rows, activity->rows);
}

int64_t firn_client_progress(const FirnWriter *client) {
    Progress progress = {client->session_key, 0};
    activity_each(&client->call.firn->journal, note_progress, &progress);
    return progress.rows;
}

bool firn_client_is_midway(const FirnWriter *client) {
    return lexer_next(&(Lexer){.rest = text_in(&client->text)}).kind != TOKEN_END;
}

bool firn_client_receive(FirnWriter *client, size_t size, Buffer *out, Error *error) {
    TRY(spool_read(&client->spool, client->received, size, out, error));
    client->received += out->size;
    if (!out->size) {
        spool_free(&client->spool);
        client->received = 0;
    }
    return true;
}
