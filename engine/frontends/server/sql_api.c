// The SQL API. Each request has a session of its own, which ends with it.
#include "frontends/server/handlers.h"
#include "frontends/server/rowset.h"
#include "frontends/server/submit.h"

#include <inttypes.h>

static void reply_handle(Exchange *x, const char *code, const char *message, const char *id) {
    reply_member(x, "code", code);
    reply_member(x, "message", message);
    reply_member(x, "statementHandle", id);
    reply_member(x, "statementStatusUrl", arena_printf(&x->arena, "/api/v2/statements/%s", id));
}

static bool reply_in_progress(Exchange *x, const RemoteQuery *query) {
    x->status = HTTP_ACCEPTED;
    reply_printf(x, "{");
    reply_handle(x, "333334", "The statement is still running.", query->provisional_id);
    reply_close(x, "}");
    return true;
}

static bool reply_stats(Exchange *x, const Rows *counts, Error *error) {
    static const char *const names[][2] = {{"number of rows inserted", "numRowsInserted"},
                                           {"number of rows updated", "numRowsUpdated"},
                                           {"number of rows deleted", "numRowsDeleted"},
                                           {"number of multi-joined rows updated", "numDuplicateRowsUpdated"}};
    SCOPED_CURSOR(cursor, counts);
    Value *row = NEW_ARRAY(&x->arena, Value, counts->fields.count);
    TRY(row_cursor_next(&cursor, row, error));
    reply_printf(x, "\"stats\":{");
    for (int i = 0; i < COUNT_OF(names); i++) {
        int64_t total = 0;
        for (int column = 0; column < counts->fields.count; column++)
            if (text_take(&(Text){counts->fields.items[column].name, strlen(counts->fields.items[column].name)},
                          names[i][0]))
                total += (int64_t)row[column].n;
        reply_printf(x, "\"%s\":%" PRId64 ",", names[i][1], total);
    }
    reply_close(x, "},");
    return true;
}

static bool reply_metadata(Exchange *x, const RemoteQuery *query, Error *error) {
    const Rows *rows = query->result.rows;
    reply_handle(x, "090001", "Statement executed successfully.", query->id);
    reply_printf(x, "\"sqlState\":\"00000\",\"createdOn\":%" PRId64 ",", query->created / MILLISECOND);
    if (query->children.count) {
        reply_printf(x, "\"statementHandles\":[");
        FOR_EACH (child, query->children) reply_printf(x, "\"%s\",", (*child)->id);
        reply_close(x, "],");
    }
    reply_printf(x, "\"resultSetMetaData\":{\"numRows\":%" PRId64 ",\"format\":\"jsonv2\",\"partitionInfo\":[",
                 rows->count);
    FOR_EACH (chunk, query->result.list)
        reply_printf(x, "{\"rowCount\":%" PRId64 ",\"uncompressedSize\":%zu},", chunk->count, chunk->size);
    reply_close(x, "],\"rowType\":");
    rowtype_print(&x->reply, rows->fields);
    reply_printf(x, "},");
    return !query->counts || reply_stats(x, rows, error);
}

static bool reply_outcome(Exchange *x, const RemoteQuery *query, const char *partition) {
    Error error;
    int64_t index = 0;
    if (query->failure)
        return reply_failure(x, query->failure->code == ETIMEDOUT ? HTTP_TIMEOUT : HTTP_UNPROCESSABLE, query->failure,
                             query->id);
    if (partition && (!text_to_int(text_of(partition), &index) || index < 0 || index >= query->result.list.count))
        return reply_refusal(x, HTTP_BAD_REQUEST, NULL, "the partition must be from 0 to %d",
                             query->result.list.count - 1);
    RowsetStyle style = {.worded_booleans = true, .worded_nulls = same(exchange_argument(x, "nullable"), "false")};
    reply_printf(x, "{");
    bool ok = index || reply_metadata(x, query, &error);
    reply_printf(x, "\"data\":[");
    if (!ok || !rowset_print(&x->reply, &query->result, (int)index, style, &error))
        return reply_failure(x, HTTP_INTERNAL, &error, query->id);
    reply_printf(x, "]}");
    return true;
}

static bool read_timeout(Exchange *x, int64_t *seconds) {
    const int64_t most = 7 * DAY / SECOND;
    const char *text = member_text(&x->arena, x->json, "timeout");
    return !text || (text_to_int(text_of(text), seconds) && *seconds >= 0 && *seconds <= most) ||
           reply_refusal(x, HTTP_BAD_REQUEST, NULL, "the timeout is a number of seconds, up to %" PRId64, most);
}

bool handle_statement(Exchange *x) {
    Error error;
    Login login = x->login;
    login.remote = true;
    login.role = member_text(&x->arena, x->json, "role");
    login.warehouse = member_text(&x->arena, x->json, "warehouse");
    login.database = member_text(&x->arena, x->json, "database");
    login.schema = member_text(&x->arena, x->json, "schema");
    Submission submission = {.scope = arena_printf(&x->arena, "user %" PRId64, login.user_id),
                             .request_id = exchange_argument(x, "requestId"),
                             .sql = member_of(x->json, "statement"),
                             .bindings = member_of(x->json, "bindings"),
                             .parameters = member_of(x->json, "parameters"),
                             .asynchronous = same(exchange_argument(x, "async"), "true")};
    if (!submission.sql.size) return reply_refusal(x, HTTP_BAD_REQUEST, "390142", "the request has no \"statement\"");
    TRY(read_timeout(x, &submission.timeout));
    Connection *connection = connection_open(x->server, &login, &error);
    if (!connection) return reply_refusal(x, HTTP_BAD_REQUEST, "390189", "%s", error.message);
    submission.is_whole_session = true;
    SCOPED_REMOTE_QUERY(query, submit(connection, &submission, &error));
    connection_release(connection);
    if (!query) return reply_failure(x, HTTP_UNPROCESSABLE, &error, NULL);
    return !submission.asynchronous && query_await(query, REPLY_PATIENCE) ? reply_outcome(x, query, NULL)
                                                                          : reply_in_progress(x, query);
}

static RemoteQuery *named_query(Exchange *x) {
    RemoteQuery *query = query_by_id(x->server, x->captured[0], x->login.user_id);
    if (!query)
        reply_refusal(x, HTTP_UNPROCESSABLE, "000709", "Statement %s not found", EXCERPT(text_of(x->captured[0])));
    return query;
}

bool handle_statement_result(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, named_query(x));
    TRY(query);
    return query_await(query, 0) ? reply_outcome(x, query, exchange_argument(x, "partition"))
                                 : reply_in_progress(x, query);
}

bool handle_statement_cancel(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, named_query(x));
    TRY(query);
    query_cancel(query);
    bool cancelled = !query_await(query, SECOND) || (query->failure && query->failure->code == ECANCELED);
    if (!cancelled)
        return reply_refusal(x, HTTP_UNPROCESSABLE, "000605", "Identified SQL statement is not currently executing.");
    reply_printf(x, "{\"sqlState\":\"57014\",");
    reply_handle(x, "000604", "SQL execution canceled", x->captured[0]);
    reply_close(x, "}");
    return true;
}
