// The requests by which Snowflake's drivers run statements and fetch their results.
#include "frontends/server/arrow_stream.h"
#include "frontends/server/files.h"
#include "frontends/server/handlers.h"
#include "frontends/server/rowset.h"
#include "frontends/server/submit.h"

#include <inttypes.h>
#include <nettle/base64.h>

// A driver reads a count of rows from the result of anything in the range of DML.
static int statement_type(const RemoteQuery *query) {
    static const int types[STATEMENT_KIND_COUNT] = {[STATEMENT_QUERY] = 0x1000,
                                                    [STATEMENT_EXPLAIN] = 0x2000,
                                                    [STATEMENT_INSERT] = 0x3100,
                                                    [STATEMENT_UPDATE] = 0x3200,
                                                    [STATEMENT_DELETE] = 0x3300,
                                                    [STATEMENT_MERGE] = 0x3400,
                                                    [STATEMENT_MULTI_INSERT] = 0x3500,
                                                    [STATEMENT_COPY] = 0x3600,
                                                    [STATEMENT_UNLOAD] = 0x3700,
                                                    [STATEMENT_ALTER_SESSION] = 0x4100,
                                                    [STATEMENT_USE] = 0x4300,
                                                    [STATEMENT_SHOW] = 0x4400,
                                                    [STATEMENT_DESCRIBE] = 0x4500,
                                                    [STATEMENT_LIST] = 0x4701,
                                                    [STATEMENT_BEGIN] = 0x5000,
                                                    [STATEMENT_COMMIT] = 0x5000,
                                                    [STATEMENT_ROLLBACK] = 0x5000,
                                                    [STATEMENT_GET] = 0x7101,
                                                    [STATEMENT_PUT] = 0x7102,
                                                    [STATEMENT_REMOVE] = 0x7103,
                                                    [STATEMENT_CALL] = 0x9000,
                                                    [STATEMENT_BLOCK] = 0x9000,
                                                    [STATEMENT_EXECUTE_IMMEDIATE] = 0x9000};
    enum { DDL = 0x6000, SEVERAL = 0xa000 };
    return query->children.count ? SEVERAL : types[query->kind] ? types[query->kind] : DDL;
}

// The drivers read the counts of DML only from JSON.
static bool is_arrow(const RemoteQuery *query) {
    return query->settings.arrow && !query->counts && !query->children.count &&
           !ONE_OF(query->kind, STATEMENT_INSERT, STATEMENT_UPDATE, STATEMENT_DELETE, STATEMENT_MERGE,
                   STATEMENT_MULTI_INSERT);
}

static bool reply_first_chunk(Exchange *x, const RemoteQuery *query, Error *error) {
    if (!is_arrow(query)) {
        reply_printf(x, "\"queryResultFormat\":\"json\",\"rowset\":[");
        TRY(rowset_print(&x->reply, &query->result, 0, (RowsetStyle){0}, error));
        reply_printf(x, "],");
        return true;
    }
    SCOPED_BUFFER(stream);
    TRY(!query->result.rows->count || arrow_stream_print(&stream, &query->result, 0, error));
    reply_printf(x, "\"queryResultFormat\":\"arrow\",\"rowsetBase64\":\"");
    size_t size = BASE64_ENCODE_RAW_LENGTH(stream.size);
    base64_encode_raw(buffer_reserve(&x->reply, size), stream.size, (const uint8_t *)text_in(&stream).data);
    x->reply.size += size;
    reply_printf(x, "\",");
    return true;
}

static void reply_later_chunks(Exchange *x, const RemoteQuery *query) {
    if (query->result.list.count == 1) return;
    reply_printf(x, "\"chunkHeaders\":{},\"chunks\":[");
    for (int i = 1; i < query->result.list.count; i++) {
        ResultChunk chunk = query->result.list.items[i];
        reply_printf(x, "{\"rowCount\":%" PRId64 ",\"uncompressedSize\":%zu,\"compressedSize\":%zu,", chunk.count,
                     chunk.size, chunk.size);
        reply_member(x, "url", exchange_url(x, arena_printf(&x->arena, "/results/%s/%d", query->secret, i)));
        reply_close(x, "},");
    }
    reply_close(x, "],");
}

static void reply_children(Exchange *x, const RemoteQuery *query) {
    if (!query->children.count) return;
    reply_printf(x, "\"resultIds\":\"");
    FOR_EACH (child, query->children) reply_printf(x, "%s,", (*child)->id);
    reply_close(x, "\",\"resultTypes\":\"");
    FOR_EACH (child, query->children) reply_printf(x, "%d,", statement_type(*child));
    reply_close(x, "\",");
}

static bool reply_in_progress(Exchange *x, const RemoteQuery *query, const char *code) {
    const char *id = query->provisional_id;
    reply_printf(x,
                 "{\"success\":true,\"code\":\"%s\",\"message\":\"The statement is still running.\","
                 "\"data\":{\"queryId\":\"%s\",\"getResultUrl\":\"/queries/%s/result\"}}",
                 code, id, id);
    return true;
}

static bool reply_outcome(Exchange *x, RemoteQuery *query) {
    Error error;
    if (!query_await(query, REPLY_PATIENCE)) return reply_in_progress(x, query, "333333");
    if (query->failure) return reply_failure(x, HTTP_OK, query->failure, query->id);
    const Rows *rows = query->result.rows;
    reply_printf(x,
                 "{\"success\":true,\"code\":null,\"message\":null,\"data\":{\"version\":1,\"statementTypeId\":%d,"
                 "\"total\":%" PRId64 ",\"returned\":%" PRId64 ",",
                 statement_type(query), rows->count, rows->count);
    reply_member(x, "queryId", query->id);
    reply_member(x, "finalDatabaseName", query->settings.current.database);
    reply_member(x, "finalSchemaName", query->settings.current.schema);
    reply_member(x, "finalWarehouseName", query->settings.current.warehouse);
    reply_member(x, "finalRoleName", query->settings.current.role);
    reply_parameters(x, &query->settings, !x->connection->is_python);
    reply_children(x, query);
    if (query->transfer.planned) transfer_describe(x, query);
    if (!reply_first_chunk(x, query, &error)) return reply_failure(x, HTTP_OK, &error, query->id);
    reply_later_chunks(x, query);
    reply_printf(x, "\"rowtype\":");
    rowtype_print(&x->reply, rows->fields);
    reply_printf(x, "}}");
    return true;
}

static const char *scope_of(Exchange *x) {
    return arena_printf(&x->arena, "session %" PRId64, x->connection->session->id);
}

bool handle_query(Exchange *x) {
    Error error;
    Submission submission = {.scope = scope_of(x),
                             .request_id = exchange_argument(x, "requestId"),
                             .sql = member_of(x->json, "sqlText"),
                             .bindings = member_of(x->json, "bindings"),
                             .parameters = member_of(x->json, "parameters"),
                             .describe = member_is_true(x->json, "describeOnly"),
                             .asynchronous = member_is_true(x->json, "asyncExec")};
    submission.transfers = !submission.asynchronous;
    if (member_of(x->json, "bindStage").size)
        return reply_refusal(x, HTTP_OK, "000002", "binds in a stage are not supported; send them with the request");
    SCOPED_REMOTE_QUERY(query, submit(x->connection, &submission, &error));
    if (!query) return reply_failure(x, HTTP_OK, &error, NULL);
    return submission.asynchronous ? reply_in_progress(x, query, "333334") : reply_outcome(x, query);
}

static RemoteQuery *named_query(Exchange *x) {
    return query_by_id(x->server, x->captured[0], x->connection->session->user_id);
}

static bool reply_unknown(Exchange *x) {
    return reply_refusal(x, HTTP_OK, "000709", "Statement %s not found", EXCERPT(text_of(x->captured[0])));
}

bool handle_result(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, named_query(x));
    return query ? reply_outcome(x, query) : reply_unknown(x);
}

bool handle_chunk(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, query_by_secret(x->server, x->captured[0]));
    int64_t index;
    Error error;
    if (!query || !text_to_int(text_of(x->captured[1]), &index) || index < 1 || index >= query->result.list.count)
        return reply_refusal(x, HTTP_NOT_FOUND, NULL, "there is no such result, or it is no longer kept");
    x->status = HTTP_OK;
    // A chunk of JSON lacks its outer brackets, and the Node driver fails on it if it is called JSON.
    x->reply_type = is_arrow(query) ? "application/vnd.apache.arrow.stream" : "text/plain; charset=utf-8";
    return (is_arrow(query) ? arrow_stream_print(&x->reply, &query->result, (int)index, &error)
                            : rowset_print(&x->reply, &query->result, (int)index, (RowsetStyle){0}, &error)) ||
           reply_failure(x, HTTP_INTERNAL, &error, query->id);
}

bool handle_status(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, named_query(x));
    if (!query) {
        reply_printf(x, "{\"success\":true,\"code\":null,\"message\":null,\"data\":{\"queries\":[]}}");
        return true;
    }
    // A driver that hears RUNNING sleeps half a second, so a short statement is worth waiting for.
    bool ended = query_await(query, 20 * MILLISECOND);
    const Error *failure = ended ? query->failure : NULL;
    reply_printf(x, "{\"success\":true,\"code\":null,\"message\":null,\"data\":{\"queries\":[{");
    reply_member(x, "id", x->captured[0]);
    reply_member(x, "status", !ended ? "RUNNING" : failure ? "FAILED_WITH_ERROR" : "SUCCESS");
    if (failure) {
        reply_printf(x, "\"errorCode\":\"%06d\",", error_number(failure));
        reply_member(x, "errorMessage", error_message_for_driver(x, failure));
    }
    reply_close(x, "}],");
    if (failure) reply_member(x, "sqlState", error_sqlstate(failure));
    reply_close(x, "}}");
    return true;
}

static bool abort_query(Exchange *x, RemoteQuery *query) {
    if (!query || query_await(query, 0))
        return reply_refusal(x, HTTP_OK, "000605", "Identified SQL statement is not currently executing.");
    query_cancel(query);
    return handle_nothing(x);
}

bool handle_abort_request(Exchange *x) {
    const char *request_id = member_text(&x->arena, x->json, "requestId");
    SCOPED_REMOTE_QUERY(query, request_id ? query_of_request(x->server, scope_of(x), request_id) : NULL);
    return abort_query(x, query);
}

bool handle_abort_query(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, named_query(x));
    return abort_query(x, query);
}
