// libFuzzer's entry. FUZZ_TARGET names the parser, and FUZZ_STORE a folder for a new store.
#include "base/format/record.h"
#include "base/value/json.h"
#include "commands/statement/statement.h"
#include "engine.h"
#include "frontends/file/session_dir.h"
#include "frontends/server/query.h"
#include "frontends/server/routes.h"
#include "ingest/stage/folder.h"
#include "pipeline/schedule/schedule.h"

#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Firn *firn;
static Waiter waiter;
static Error error;

static FirnCall call_on(const char *table, Format format) {
    return (FirnCall){.firn = firn,
                      .uid = getuid(),
                      .kind = table ? FIRN_TABLE : FIRN_NOTHING,
                      .object = table,
                      .format = format,
                      .waiter = &waiter,
                      .error = &error};
}

static void open_store(void) {
    static const char tables[] =
        "CREATE TABLE t (n INT, m NUMBER(6,2), s VARCHAR(9), d DATE, b BOOLEAN, v VARIANT); "
        "GRANT SELECT ON TABLE t TO ROLE public; ALTER ACCOUNT SET STATEMENT_TIMEOUT_IN_SECONDS = 1;";
    waiter_init(&waiter);
    REQUIRE(firn = firn_open(&(FirnOptions){.directory = getenv("FUZZ_STORE"),
                                            .mountpoint = "/nowhere",
                                            .manual_clock = true,
                                            .relaxed_sync = true},
                             &error));
    FirnCall call = call_on(NULL, FORMAT_CSV);
    FirnWriter *writer = firn_write_sql(&call);
    REQUIRE(firn_write(writer, tables, strlen(tables), &waiter, &error));
    firn_writer_close(writer);
}

static bool admit_queries(Request *request, const Statement *statement) {
    return ONE_OF(statement->kind, STATEMENT_QUERY, STATEMENT_SHOW, STATEMENT_DESCRIBE, STATEMENT_EXPLAIN) ||
           FAIL(request->error, EPERM, "only parsed");
}

// Statements that only read run too, for a user who may touch no file.
static void fuzz_sql(Text text) {
    Session *session = session_new(firn, "FUZZ", false);
    Request request = {.session = session,
                       .waiter = &waiter,
                       .error = &error,
                       .admit = admit_queries,
                       .source = {text, {1, 1}, false},
                       .has_session = true};
    session->current.role = ROLE_PUBLIC;
    waiter.deadline = time_steady() + 200 * MILLISECOND;
    if (request_execute_next(&request) == PARSE_FAILED) REQUIRE(error.code != EIO);
    request_finish(&request);
    session_free(session);
}

static void fuzz_csv(Text text) {
    for (Format format = FORMAT_CSV; format <= FORMAT_JSONL; format++) {
        FirnCall call = call_on("t", format);
        FirnWriter *writer = firn_write_append(&call);
        size_t half = text.size / 2;
        if (firn_write(writer, text.data, half, &waiter, &error) &&
            firn_write(writer, text.data + half, text.size - half, &waiter, &error))
            firn_write(writer, "\n", 1, &waiter, &error);
        firn_writer_close(writer);
    }
    Dialect dialect = {FORMAT_CSV,        text_of(text.size % 2 ? "," : "||"), text_of("\n"), '"', '\\', '\\',
                       text.size % 3 == 0};
    Record record = {0};
    for (; text.size; text = text_from(text, record.size)) {
        record_scan(&record, &dialect, text, true, &error);
        REQUIRE(record.size && record.size <= text.size);
    }
    record_free(&record);
}

static void fuzz_json(Text text) {
    SCOPED_ARENA(arena);
    Text once, twice;
    if (utf8_valid_prefix(text) == text.size && json_parse(&arena, text, &once, &error))
        REQUIRE(json_parse(&arena, once, &twice, &error) && text_equal(once, twice) && !json_compare(once, twice));
    Record record = {0};
    for (Dialect dialect = {FORMAT_JSONL, .arrays = text.size % 3, .splits_objects = text.size % 2}; text.size;
         text = text_from(text, record.size)) {
        record_scan(&record, &dialect, text, true, &error);
        REQUIRE(record.size && record.size <= text.size);
    }
    record_free(&record);
}

static void fuzz_cron(Text text) {
    SCOPED_ARENA(arena);
    Schedule schedule;
    const int64_t now = 20000 * DAY;
    if (schedule_parse(&firn->zones, text_copy(&arena, text).data, &schedule, &error))
        REQUIRE(schedule_next(&schedule, now, now) > now);
}

static void fuzz_path(Text text) {
    SCOPED_ARENA(arena);
    Name name;
    const char *path = text_copy(&arena, text).data, *clean = path_clean(&arena, path, &error);
    if (clean) REQUIRE(clean[0] != '/' && !strstr(arena_printf(&arena, "/%s/", clean), "/../"));
    if (path_name_parse(&arena, path, &name, &error)) REQUIRE(name.parts.count == 3);
}

// "METHOD PATH BODY", from a user who may touch no file. The server's own socket is never used.
static void fuzz_request(Text text) {
    static FirnServer *server;
    if (!server) REQUIRE(server = firn_serve(firn, &(FirnListen){"127.0.0.1:0"}, &error));
    Connection *connection = connection_open(server, &(Login){"FUZZ", .remote = true}, &error);
    Exchange x = {server};
    Tokens tokens = connection_issue_tokens(connection, &x.arena);
    x.method = text_copy(&x.arena, text_take_word(&text)).data;
    x.path = text_copy(&x.arena, text_take_word(&text)).data;
    PUSH(&x.arena, x.headers,
         (Option){"AUTHORIZATION", .text = arena_printf(&x.arena, "Snowflake Token=\"%s\"", tokens.session)});
    PUSH(&x.arena, x.headers, (Option){"CONTENT-TYPE", .text = "application/json"});
    exchange_start(&x);
    exchange_add(&x, text);
    exchange_finish(&x);
    Text reply = text_in(&x.reply), parsed;
    REQUIRE(x.status < HTTP_INTERNAL && json_parse(&x.arena, reply, &parsed, &error));
    exchange_free(&x);
    connection_end(connection);
    queries_cancel_session(server->queries, connection->session->id);
    connection_release(connection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const targets[])(Text) = {fuzz_sql, fuzz_csv, fuzz_json, fuzz_cron, fuzz_path, fuzz_request};
    const char *name = getenv("FUZZ_TARGET");
    int target = name ? word_index("sql csv json cron path request", text_of(name)) : -1;
    REQUIRE(target >= 0);
    if (!firn) open_store();
    targets[target]((Text){(const char *)data, size});
    return 0;
}
