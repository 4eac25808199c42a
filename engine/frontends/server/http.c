// Turns the library's calls into the steps of an Exchange.
#include "frontends/server/http.h"

#include "frontends/server/routes.h"

#include <microhttpd.h>

// How long a socket may be silent, in seconds: at first, and once a request on it has been let in.
enum { STRANGER_TIMEOUT = 30, CLIENT_TIMEOUT = 600 };

struct Http {
    FirnServer *server;
    struct MHD_Daemon *daemon;
    _Atomic int64_t sockets;
};

static void on_socket(void *context, struct MHD_Connection *connection, void **number,
                      enum MHD_ConnectionNotificationCode what) {
    (void)connection;
    Http *http = context;
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        *(int64_t *)(*number = memory_alloc(sizeof(int64_t))) = ++http->sockets;
    } else if (*number) {
        connections_note_closed(http->server->connections, *(int64_t *)*number);
        free(*number);
    }
}

static enum MHD_Result add_pair(void *context, enum MHD_ValueKind kind, const char *name, const char *value) {
    Exchange *x = context;
    bool header = kind == MHD_HEADER_KIND;
    Options *list = header ? &x->headers : &x->arguments;
    PUSH(&x->arena, *list, (Option){header ? text_upper_ascii(&x->arena, text_of(name)) : name, .text = value});
    return MHD_YES;
}

static Exchange *start(Http *http, struct MHD_Connection *connection, const char *method, const char *path) {
    Exchange *x = memory_alloc(sizeof *x);
    *x = (Exchange){.server = http->server, .method = method, .path = path};
    MHD_get_connection_values(connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, add_pair, x);
    const int64_t *number = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    x->from = address_of_socket(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    if (!word_in("close", exchange_header(x, "CONNECTION"))) x->socket = *number;
    exchange_start(x);
    if (x->login.user) MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)CLIENT_TIMEOUT);
    return x;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, Exchange *x) {
    struct stat status;
    struct MHD_Response *response = NULL;
    if (x->reply_file < 0) {
        if ((response = MHD_create_response_from_buffer(x->reply.size, x->reply.data, MHD_RESPMEM_MUST_FREE)))
            x->reply = (Buffer){0};
    } else if (fstat(x->reply_file, &status) == 0) {
        if ((response = MHD_create_response_from_fd64((uint64_t)status.st_size, x->reply_file))) x->reply_file = -1;
    }
    if (!response) return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, x->reply_type ? x->reply_type : "application/json");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(connection, (unsigned)x->status, response);
    MHD_destroy_response(response);
    return result;
}

// It is called with the headers, with each piece of the body, and at the end. A refusal waits for the end too, since a
// client that is still sending would see only a broken connection.
static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *bytes, size_t *size, void **state) {
    (void)version;
    Exchange *x = *state;
    if (!x) {
        x = *state = start(http, connection, method, path);
        return x->status && exchange_header(x, "EXPECT") ? send_reply(connection, x) : MHD_YES;
    }
    if (!*size) {
        exchange_finish(x);
        return send_reply(connection, x);
    }
    exchange_add(x, (Text){bytes, *size});
    x->received += *size;
    *size = 0;
    return x->status && x->received > (size_t)4 * REQUEST_LIMIT ? MHD_NO : MHD_YES;
}

static void on_end(void *http, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why) {
    (void)http;
    (void)connection;
    (void)why;
    if (*state) exchange_free(*state);
    free(*state);
    *state = NULL;
}

Http *http_start(FirnServer *server, int listener, const char *certificate, const char *key, Error *error) {
    enum { BUFFER = 256 << 10, STACK = 16 << 20 };
    Http *http = memory_alloc(sizeof *http);
    http->server = server;
    struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate},
                                   {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)key},
                                   {MHD_OPTION_END}};
    unsigned flags =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (key ? MHD_USE_TLS : 0);
    http->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, on_end,
        http, MHD_OPTION_NOTIFY_CONNECTION, on_socket, http, MHD_OPTION_CONNECTION_LIMIT, (unsigned)SOCKET_LIMIT,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)STRANGER_TIMEOUT, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)BUFFER,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK, MHD_OPTION_ARRAY, key ? tls : tls + 2, MHD_OPTION_END);
    if (http->daemon) return http;
    free(http);
    return FAIL_NULL(error, EINVAL, NOWHERE, "cannot start the server%s",
                     key ? ": are the certificate and its key a pair, in PEM?" : "");
}

void http_stop(Http *http) {
    if (http) MHD_stop_daemon(http->daemon);
    free(http);
}
