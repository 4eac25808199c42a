// Starts and stops the server, and tells its owner how to connect.
#include "base/value/json.h"
#include "frontends/server/http.h"
#include "frontends/server/query.h"
#include "ingest/stage/folder.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#define CONNECTION_FILE "connection.json"
#define DEFAULT_SESSION_TIMEOUT (4 * HOUR)

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static int listen_at(FirnServer *server, const struct addrinfo *found, const FirnListen *options, Error *error) {
    server->loopback = is_loopback(found->ai_addr);
    if (!server->loopback && !server->tls && !options->insecure) {
        error_set(error, EACCES, NOWHERE,
                  "%s is reachable from other machines, so it needs TLS: give --cert and --key, or else --insecure",
                  server->host);
        return -1;
    }
    struct sockaddr_storage bound;
    char port[NI_MAXSERV];
    socklen_t size = sizeof bound;
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&bound, &size) == 0 &&
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) == 0) {
        server->port = (int)strtol(port, NULL, 10);
        return listener;
    }
    error_from_errno(error, arena_printf(&server->arena, "listen on %s", options->address));
    close_at(&listener);
    return -1;
}

static int open_listener(FirnServer *server, const FirnListen *options, Error *error) {
    const char *colon = strrchr(options->address, ':');
    int64_t port;
    if (!colon || !text_to_int(text_of(colon + 1), &port) || port < 0 || port > UINT16_MAX) {
        error_set(error, EINVAL, NOWHERE, "'%s' is not HOST:PORT, such as 127.0.0.1:8080", options->address);
        return -1;
    }
    Text host = {options->address, (size_t)(colon - options->address)};
    if (text_take(&host, "[")) text_take_end(&host, "]");
    server->host = host.size ? text_copy(&server->arena, host).data : "127.0.0.1";
    struct addrinfo *found;
    int status = getaddrinfo(server->host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status) {
        error_set(error, EINVAL, NOWHERE, "cannot listen on %s: %s", options->address, gai_strerror(status));
        return -1;
    }
    int listener = listen_at(server, found, options, error);
    freeaddrinfo(found);
    return listener;
}

static bool read_pem(Arena *arena, const char *path, const char **out, Error *error) {
    enum { LARGEST = 1 << 20 };
    if (!path) return true;
    SCOPED_FILE(file, open(path, O_RDONLY | O_CLOEXEC));
    char *text = arena_alloc(arena, LARGEST + 1);
    *out = text;
    return (file >= 0 && read(file, text, LARGEST) >= 0) || FAIL_ERRNO(error, arena_printf(arena, "read %s", path));
}

static const char *connection_file(FirnServer *server, const char *suffix) {
    return arena_printf(&server->arena, "%s/" CONNECTION_FILE "%s", server->firn->directory, suffix);
}

// It is renamed into place, so that whoever waits for it finds it whole.
static bool announce(FirnServer *server, Error *error) {
    const char *host = same(server->host, "0.0.0.0") ? "127.0.0.1"
                       : same(server->host, "::")    ? "::1"
                                                     : server->host,
               *draft = connection_file(server, ".new");
    SCOPED_BUFFER(text);
    buffer_text(&text, "{\"host\": ");
    json_print_string(&text, text_of(strchr(host, ':') ? arena_printf(&server->arena, "[%s]", host) : host));
    buffer_printf(&text, ", \"port\": %d, \"protocol\": \"%s\", \"account\": \"firnfs\", \"user\": ", server->port,
                  server->tls ? "https" : "http");
    json_print_string(&text, text_of(server->owner));
    buffer_printf(&text, ", \"password\": \"%s\"}\n", server->password);
    unlink(draft);
    SCOPED_FILE(file, open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return (file >= 0 && write_all(file, text.data, text.size) && rename(draft, connection_file(server, "")) == 0) ||
           FAIL_ERRNO(error, "write " CONNECTION_FILE);
}

static bool start(FirnServer *server, const FirnListen *options, Error *error) {
    const char *certificate = NULL, *key = NULL;
    if (!options->certificate != !options->key) return FAIL(error, EINVAL, "TLS needs both a certificate and its key");
    TRY(read_pem(&server->arena, options->certificate, &certificate, error) &&
        read_pem(&server->arena, options->key, &key, error));
    server->tls = key != NULL;
    TRY((server->connections = connections_start(server)) || FAIL(error, EAGAIN, "cannot start a thread"));
    int listener = open_listener(server, options, error);
    return listener >= 0 && (server->http = http_start(server, listener, certificate, key, error)) &&
           announce(server, error);
}

FirnServer *firn_serve(Firn *firn, const FirnListen *options, Error *error) {
    FirnServer *server = firn->server = memory_alloc(sizeof *server);
    *server = (FirnServer){.firn = firn,
                           .queries = queries_new(),
                           .find_result = queries_find_result,
                           .session_timeout =
                               options->session_timeout ? options->session_timeout * SECOND : DEFAULT_SESSION_TIMEOUT};
    server->owner = user_name_of(&server->arena, firn->owner_uid);
    server->password = random_token(&server->arena);
    if (start(server, options, error)) return server;
    firn_server_stop(server);
    return NULL;
}

void firn_server_stop(FirnServer *server) {
    if (!server) return;
    if (server->http) unlink(connection_file(server, ""));
    queries_stop(server->queries);
    http_stop(server->http);
    connections_stop(server->connections);
    queries_free(server->queries);
    server->firn->server = NULL;
    arena_free(&server->arena);
    free(server);
}
