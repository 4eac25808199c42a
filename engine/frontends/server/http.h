// HTTP and TLS, by libmicrohttpd, with a thread for each socket. The main thread calls.
#pragma once

#include "frontends/server/state.h"

typedef struct Http Http;

// It takes the listening socket. The certificate and the key are PEM text that outlives it, or NULL.
Http *http_start(FirnServer *server, int listener, const char *certificate, const char *key, Error *error);
void http_stop(Http *http); // waits for the requests in progress; NULL is allowed
