// The table of routes, and the checks that come before any of them.
#include "frontends/server/routes.h"

#include "base/value/json.h"
#include "frontends/file/monitor.h"
#include "frontends/server/files.h"
#include "frontends/server/handlers.h"

#include <arpa/inet.h>
#include <nettle/base64.h>
#include <unistd.h>
#include <zlib.h>

typedef enum {
    BY_ANYONE,
    BY_SECRET, // in the path
    BY_SESSION_TOKEN,
    BY_MASTER_TOKEN,
    BY_USER, // a session token, a name and a password, or the owner's password alone
    BY_USER_OR_NOBODY,
} Access;

typedef struct Route {
    const char *method, *path; // * stands for one part
    Access access;
    Handler *handle;
} Route;

static bool handle_metrics(Exchange *x) {
    Error error;
    x->login.remote = true;
    if (!metrics_for(x->server->firn, x->login.user ? &x->login : NULL, &x->reply, &error))
        return reply_failure(x, HTTP_INTERNAL, &error, NULL);
    x->reply_type = "text/plain; version=0.0.4; charset=utf-8";
    x->status = HTTP_OK;
    return true;
}

static const Route ROUTES[] = {
    {"POST", "/queries/v1/query-request", BY_SESSION_TOKEN, handle_query},
    {"POST", "/queries/v1/abort-request", BY_SESSION_TOKEN, handle_abort_request},
    {"POST", "/queries/*/abort-request", BY_SESSION_TOKEN, handle_abort_query},
    {"GET", "/queries/*/result", BY_SESSION_TOKEN, handle_result},
    {"GET", "/monitoring/queries/*", BY_SESSION_TOKEN, handle_status},
    {"GET", "/results/*/*", BY_SECRET, handle_chunk},
    {"GET", "/files/*/*", BY_SECRET, download},
    {"PUT", "/files/*/*", BY_SECRET, upload_finish},
    {"POST", "/session/v1/login-request", BY_ANYONE, handle_login},
    {"POST", "/session/token-request", BY_MASTER_TOKEN, handle_renewal},
    {"POST", "/session/heartbeat", BY_SESSION_TOKEN, handle_nothing},
    {"POST", "/session", BY_SESSION_TOKEN, handle_logout},
    {"POST", "/telemetry/send", BY_SESSION_TOKEN, handle_nothing},
    {"POST", "/api/v2/statements", BY_USER, handle_statement},
    {"POST", "/api/v2/statements/", BY_USER, handle_statement},
    {"GET", "/api/v2/statements/*", BY_USER, handle_statement_result},
    {"POST", "/api/v2/statements/*/cancel", BY_USER, handle_statement_cancel},
    {"GET", "/metrics", BY_USER_OR_NOBODY, handle_metrics},
};

static bool matches(Exchange *x, const char *pattern) {
    const char *path = x->path;
    for (int captured = 0; *pattern; pattern++) {
        size_t size = strcspn(path, "/");
        if (*pattern == '*' && size) {
            x->captured[captured++] = arena_bytes(&x->arena, path, size);
            path += size;
        } else {
            if (*pattern != *path++) return false;
        }
    }
    return !*path;
}

static bool find_route(Exchange *x) {
    bool known = false;
    for (const Route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES); route++) {
        if (!matches(x, route->path)) continue;
        if (same(route->method, x->method)) {
            x->route = route;
            return true;
        }
        known = true;
    }
    return reply_refusal(x, known ? HTTP_METHOD_NOT_ALLOWED : HTTP_NOT_FOUND, NULL, "%s %s is not supported",
                         EXCERPT(text_of(x->method)), EXCERPT(text_of(x->path)));
}

// A page's own name can be made to lead to 127.0.0.1, but the browser still sends that name.
static bool is_own_name(Exchange *x, const char *host) {
    if (host[0] == '[') return true;
    char *name = text_lower_ascii(&x->arena, (Text){host, strcspn(host, ":")});
    return inet_pton(AF_INET, name, &(struct in_addr){0}) == 1 || same(name, "localhost") ||
           text_is(text_of(name), x->server->host) || text_take_end(&(Text){name, strlen(name)}, ".localhost");
}

static bool require_no_browser(Exchange *x) {
    const char *host = exchange_header(x, "HOST");
    if (exchange_header(x, "ORIGIN") || exchange_header(x, "SEC-FETCH-SITE"))
        return reply_refusal(x, HTTP_FORBIDDEN, NULL, "requests from web pages are refused");
    return !host || !x->server->loopback || is_own_name(x, host) ||
           reply_refusal(x, HTTP_FORBIDDEN, NULL,
                         "the server is not known as '%s': use its address, or give that name to --listen",
                         EXCERPT(text_of(host)));
}

static bool check_token(Exchange *x, Text token) {
    TokenState state;
    bool by_driver = !ONE_OF(x->route->access, BY_USER, BY_USER_OR_NOBODY);
    x->connection = connection_find(x->server, text_copy(&x->arena, token).data, x->route->access == BY_MASTER_TOKEN,
                                    by_driver ? x->socket : 0, &state);
    int status = by_driver && state != TOKEN_FOREIGN ? HTTP_OK : HTTP_UNAUTHORIZED;
    if (state == TOKEN_EXPIRED)
        return reply_refusal(x, status, "390112", "The session token has expired, and must be renewed.");
    if (state != TOKEN_GOOD)
        return reply_refusal(x, status, "390114", "The token is not valid, or its session has ended. Log in again.");
    const Session *session = x->connection->session;
    x->login = (Login){.user = session->user, .is_owner = session->is_owner, .user_id = session->user_id};
    return require_admitted(x, session->user_id, by_driver ? HTTP_OK : HTTP_FORBIDDEN);
}

static bool check_password(Exchange *x, Text encoded) {
    struct base64_decode_ctx decoder;
    size_t size = BASE64_DECODE_LENGTH(encoded.size);
    char *name = arena_alloc(&x->arena, size + 1);
    base64_decode_init(&decoder);
    char *colon =
        base64_decode_update(&decoder, &size, (uint8_t *)name, encoded.size, encoded.data) && strlen(name) == size
            ? strchr(name, ':')
            : NULL;
    if (colon) *colon = 0;
    Credentials given = {name, colon ? colon + 1 : NULL, x->from, x->server->password};
    return require_password(x, given, HTTP_UNAUTHORIZED, &x->login);
}

// A secret that is unknown is left for the handler to refuse.
static bool check_secret(Exchange *x) {
    SCOPED_REMOTE_QUERY(query, query_by_secret(x->server, x->captured[0]));
    return !query || require_admitted(x, query->user_id, HTTP_FORBIDDEN);
}

static bool authorize(Exchange *x) {
    Access access = x->route->access;
    const char *header = exchange_header(x, "AUTHORIZATION");
    Text rest = text_of(header ? header : "");
    if (access == BY_USER_OR_NOBODY) access = header || !x->server->loopback ? BY_USER : BY_ANYONE;
    if (access == BY_SECRET) return check_secret(x);
    if (access == BY_ANYONE) return x->route->handle == handle_login || require_admitted(x, 0, HTTP_FORBIDDEN);
    if (text_take(&rest, "Snowflake Token=")) {
        text_take(&rest, "\"");
        text_take_end(&rest, "\"");
        return check_token(x, rest);
    }
    if (access == BY_USER && text_take(&rest, "Basic ")) return check_password(x, rest);
    if (access != BY_USER || !text_take(&rest, "Bearer "))
        return reply_refusal(x, HTTP_UNAUTHORIZED, "390101", "the request needs an Authorization header%s",
                             access == BY_USER ? ": Basic with a name and a password, or Bearer with a token"
                                               : " with the token of a login");
    if (!connection_is_owners_password(x->server, rest.data)) return check_token(x, rest);
    x->login = (Login){.user = x->server->owner, .is_owner = true};
    return require_admitted(x, 0, HTTP_FORBIDDEN);
}

static size_t body_limit(const Exchange *x) {
    return ONE_OF(x->route->access, BY_ANYONE, BY_SECRET, BY_USER_OR_NOBODY) ? LOGIN_REQUEST_LIMIT : REQUEST_LIMIT;
}

static bool require_within_limit(Exchange *x, size_t size) {
    return size <= body_limit(x) ||
           reply_refusal(x, HTTP_TOO_LARGE, NULL, "the request is larger than the limit of %zu KiB",
                         body_limit(x) >> 10);
}

void exchange_start(Exchange *x) {
    x->reply_file = -1;
    if (!require_no_browser(x) || !find_route(x) || !authorize(x)) return;
    const char *length = exchange_header(x, "CONTENT-LENGTH");
    if (x->route->handle == upload_finish)
        upload_start(x);
    else if (length)
        require_within_limit(x, strtoull(length, NULL, 10));
}

void exchange_add(Exchange *x, Text bytes) {
    if (x->status) return;
    if (x->upload)
        upload_add(x, bytes);
    else if (require_within_limit(x, x->body.size + bytes.size))
        buffer_add(&x->body, bytes.data, bytes.size);
}

static bool inflate_body(Exchange *x) {
    enum { GZIP = MAX_WBITS + 16, PIECE = 1 << 16 };
    z_stream stream = {.next_in = (Bytef *)x->body.data, .avail_in = (uInt)x->body.size};
    Buffer plain = {0};
    int status = inflateInit2(&stream, GZIP);
    while (status == Z_OK && plain.size <= body_limit(x)) {
        stream.next_out = (Bytef *)buffer_reserve(&plain, PIECE);
        stream.avail_out = PIECE;
        status = inflate(&stream, Z_NO_FLUSH);
        plain.size += PIECE - stream.avail_out;
    }
    inflateEnd(&stream);
    buffer_free(&x->body);
    x->body = plain;
    return require_within_limit(x, plain.size) &&
           (status == Z_STREAM_END || reply_refusal(x, HTTP_BAD_REQUEST, NULL, "the body is not valid gzip"));
}

static bool read_body(Exchange *x) {
    const char *type = exchange_header(x, "CONTENT-TYPE"), *encoding = exchange_header(x, "CONTENT-ENCODING");
    Error error;
    if (!x->body.size) return true;
    if (!type || !text_take(&(Text){type, strlen(type)}, "application/json"))
        return reply_refusal(x, HTTP_UNSUPPORTED_TYPE, NULL, "the Content-Type must be application/json");
    if (encoding && !word_in("gzip identity", encoding))
        return reply_refusal(x, HTTP_UNSUPPORTED_TYPE, NULL, "the only Content-Encoding is gzip");
    TRY(!word_in("gzip", encoding) || inflate_body(x));
    Text body = text_in(&x->body);
    if (utf8_valid_prefix(body) < body.size)
        return reply_refusal(x, HTTP_BAD_REQUEST, "390142", "the body is not UTF-8");
    if (!json_parse(&x->arena, body, &x->json, &error))
        return reply_refusal(x, HTTP_BAD_REQUEST, "390142", "the body: %s", error.message);
    buffer_free(&x->body);
    return true;
}

void exchange_finish(Exchange *x) {
    if (!x->status && read_body(x)) x->route->handle(x);
    assert(x->status);
}

void exchange_free(Exchange *x) {
    upload_free(x);
    connection_release(x->connection);
    if (x->reply_file >= 0) close(x->reply_file);
    buffer_free(&x->body);
    buffer_free(&x->reply);
    arena_free(&x->arena);
}
