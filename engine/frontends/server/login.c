// Logging in, renewing a token and logging out.
#include "frontends/server/handlers.h"
#include "frontends/server/submit.h"

#include <inttypes.h>

static const char *truth(bool on) {
    return on ? "true" : "false";
}

static void reply_parameter(Exchange *x, const char *name, const char *json) {
    reply_printf(x, "{\"name\":\"%s\",\"value\":%s},", name, json);
}

// The Node driver forgets them between results, and prints times by these formats.
void reply_parameters(Exchange *x, const Settings *settings, bool all) {
    static const char *const fixed[][2] = {
        {"DATE_OUTPUT_FORMAT", "\"YYYY-MM-DD\""},
        {"TIME_OUTPUT_FORMAT", "\"HH24:MI:SS\""},
        {"TIMESTAMP_OUTPUT_FORMAT", "\"YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM\""},
        {"TIMESTAMP_NTZ_OUTPUT_FORMAT", "\"YYYY-MM-DD HH24:MI:SS.FF3\""},
        {"TIMESTAMP_LTZ_OUTPUT_FORMAT", "\"\""},
        {"TIMESTAMP_TZ_OUTPUT_FORMAT", "\"\""},
        {"BINARY_OUTPUT_FORMAT", "\"HEX\""},
        {"CLIENT_TELEMETRY_ENABLED", "false"},
        {"CLIENT_PREFETCH_THREADS", "4"},
        {"CLIENT_STAGE_ARRAY_BINDING_THRESHOLD", "2147483647"}, // so that binds always come with the request
    };
    reply_printf(x, "\"parameters\":[{");
    reply_member(x, "value", settings->timezone);
    reply_printf(x, "\"name\":\"TIMEZONE\"},");
    reply_parameter(x, "AUTOCOMMIT", truth(settings->autocommit));
    for (int i = 0; all && i < COUNT_OF(fixed); i++) reply_parameter(x, fixed[i][0], fixed[i][1]);
    if (all) {
        reply_parameter(x, "JS_TREAT_INTEGER_AS_BIGINT", truth(settings->big_integers));
        reply_parameter(x, "CLIENT_SESSION_KEEP_ALIVE", truth(settings->keep_alive));
        reply_parameter(x, "CLIENT_SESSION_KEEP_ALIVE_HEARTBEAT_FREQUENCY",
                        arena_printf(&x->arena, "%" PRId64, MAX(x->server->session_timeout / 4 / SECOND, 1)));
    }
    reply_close(x, "],");
}

// A login and a renewal name these differently.
static void reply_tokens(Exchange *x, bool renewal) {
    Tokens tokens = connection_issue_tokens(x->connection, &x->arena);
    int64_t seconds = x->server->session_timeout / SECOND;
    reply_printf(x, "{\"success\":true,\"code\":null,\"message\":null,\"data\":{");
    reply_member(x, renewal ? "sessionToken" : "token", tokens.session);
    reply_member(x, "masterToken", tokens.master);
    reply_printf(x, "\"%s\":%" PRId64 ",\"%s\":%" PRId64 ",\"sessionId\":%" PRId64 ",",
                 renewal ? "validityInSecondsST" : "validityInSeconds", MAX(seconds / 4, 1),
                 renewal ? "validityInSecondsMT" : "masterValidityInSeconds", seconds, x->connection->session->id);
}

static const char *name_argument(const Exchange *x, const char *argument) {
    const char *name = exchange_argument(x, argument);
    return name && *name ? name : NULL;
}

static bool set_up(Exchange *x, Text parameters, Settings *settings, Error *error) {
    Session *session = x->connection->session;
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    TRY(session_enter(session, &waiter, error));
    bool ok = parameters_apply(session, parameters, &x->arena, NULL, error);
    *settings = settings_of(x->connection, session, &x->arena);
    session_leave(session);
    return ok;
}

static bool refuse_address(Exchange *x, int status, const Error *error) {
    return reply_refusal(x, status, "390422", "%s", error->message);
}

// A driver that can ask its user for another password then logs in again, with that and the ticket.
static bool refuse_expired(Exchange *x, int status, const char *ticket) {
    x->status = status;
    reply_printf(x, "{\"success\":false,");
    reply_member(x, "code", "390106");
    reply_member(x, "message", "Specified password has expired. Password must be changed.");
    reply_printf(x, "\"data\":{\"nextAction\":\"PWD_CHANGE\",\"inFlightCtx\":\"%s\"}}", ticket);
    return false;
}

bool require_admitted(Exchange *x, int64_t user, int status) {
    Error error;
    return client_admits(x->server->firn, user, x->from, &error) || refuse_address(x, status, &error);
}

bool require_password(Exchange *x, Credentials given, int status, Login *login) {
    Error error;
    Verdict verdict = LOGIN_WRONG;
    if (given.name && given.password) verdict = connection_authenticate(x->server, given, &x->arena, login, &error);
    switch (verdict) {
    case LOGIN_GOOD: return true;
    case LOGIN_WRONG: return reply_refusal(x, status, "390100", "Incorrect username or password was specified.");
    case LOGIN_EXPIRED: return refuse_expired(x, status, login->ticket);
    case LOGIN_BLOCKED: return refuse_address(x, status == HTTP_OK ? HTTP_OK : HTTP_FORBIDDEN, &error);
    default: return reply_failure(x, status == HTTP_OK ? HTTP_OK : HTTP_INTERNAL, &error, NULL);
    }
}

bool handle_login(Exchange *x) {
    Arena *arena = &x->arena;
    Text data = member_of(x->json, "data");
    const char *name = member_text(arena, data, "LOGIN_NAME"), *password = member_text(arena, data, "PASSWORD"),
               *method = member_text(arena, data, "AUTHENTICATOR"), *client = member_text(arena, data, "CLIENT_APP_ID");
    Login login = {.role = name_argument(x, "roleName"),
                   .database = name_argument(x, "databaseName"),
                   .schema = name_argument(x, "schemaName"),
                   .warehouse = name_argument(x, "warehouse"),
                   .remote = true};
    if (method && !word_in("SNOWFLAKE USERNAME_PASSWORD_MFA", method))
        return reply_refusal(x, HTTP_OK, "390100", "the authenticator %s is not supported; use a password",
                             EXCERPT(text_of(method)));
    Credentials given = {.name = name,
                         .password = password ? password : "",
                         .from = x->from,
                         .secret = x->server->password,
                         .new_password = member_text(arena, data, "CHOSEN_NEW_PASSWORD"),
                         .ticket = member_text(arena, x->json, "inFlightCtx")};
    TRY(require_password(x, given, HTTP_OK, &login));
    Error error;
    Settings settings;
    if (!(x->connection = connection_open(x->server, &login, &error)))
        return reply_refusal(x, HTTP_OK, "390189", "%s", error.message);
    x->connection->is_python = word_in("PythonConnector PythonSnowpark", client);
    if (!set_up(x, member_of(data, "SESSION_PARAMETERS"), &settings, &error))
        return reply_refusal(x, HTTP_OK, "390400", "%s", error.message);
    reply_tokens(x, false);
    reply_parameters(x, &settings, true);
    reply_printf(x, "\"serverVersion\":\"" FIRNFS_VERSION "\",\"sessionInfo\":{");
    reply_member(x, "databaseName", settings.current.database);
    reply_member(x, "schemaName", settings.current.schema);
    reply_member(x, "warehouseName", settings.current.warehouse);
    reply_member(x, "roleName", settings.current.role);
    reply_close(x, "}}}");
    return true;
}

bool handle_renewal(Exchange *x) {
    reply_tokens(x, true);
    reply_close(x, "}}");
    return true;
}

bool handle_logout(Exchange *x) {
    if (!same(exchange_argument(x, "delete"), "true"))
        return reply_refusal(x, HTTP_BAD_REQUEST, NULL, "/session takes ?delete=true");
    connection_end(x->connection);
    queries_cancel_session(x->server->queries, x->connection->session->id);
    // Its transaction is rolled back before the client hears that it has logged out.
    connection_release(x->connection);
    x->connection = NULL;
    return handle_nothing(x);
}

bool handle_nothing(Exchange *x) {
    reply_printf(x, "{\"success\":true,\"code\":null,\"message\":null,\"data\":null}");
    return true;
}
