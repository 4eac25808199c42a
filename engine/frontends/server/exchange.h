// One HTTP request and its reply, with nothing of the library that carries them. It belongs to the request's thread.
#pragma once

#include "frontends/server/connection.h"

enum {
    HTTP_OK = 200,
    HTTP_ACCEPTED = 202,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_TIMEOUT = 408,
    HTTP_TOO_LARGE = 413,
    HTTP_UNSUPPORTED_TYPE = 415,
    HTTP_UNPROCESSABLE = 422,
    HTTP_INTERNAL = 500,
};

typedef struct {
    FirnServer *server;
    Arena arena;

    const char *method, *path;
    Options headers, arguments; // the names of headers are in upper case
    Address from;
    int64_t socket; // see connection_find()
    Buffer body;
    size_t received;
    Text json; // the body, once it is whole: a canonical object

    const struct Route *route;
    const char *captured[2];   // the parts of the path that the route leaves open
    Connection *connection;    // held, if the request came with a token
    Login login;               // who is asking, for the SQL API
    struct FileUpload *upload; // frontends/server/files.h

    int status; // of the reply; 0 while there is none
    Buffer reply;
    const char *reply_type; // NULL for JSON
    int reply_file;         // a descriptor to send in the place of `reply`, or -1
} Exchange;

const char *exchange_header(const Exchange *x, const char *name);   // or NULL
const char *exchange_argument(const Exchange *x, const char *name); // likewise
const char *exchange_url(Exchange *x, const char *path);            // by which this client reaches the server

// The members of a request. One that is missing or null is empty, NULL or false.
Text member_of(Text object, const char *name);
Text scalar_text(Arena *arena, Text json); // a string's contents, or the JSON of anything else
const char *member_text(Arena *arena, Text object, const char *name);
bool member_is_true(Text object, const char *name);

void reply_printf(Exchange *x, const char *format, ...) PRINTF(2, 3);
void reply_member(Exchange *x, const char *name, const char *text); // "name":"text", with its comma; NULL is null
void reply_close(Exchange *x, const char *brackets);                // in the place of a last comma
const char *error_message_for_driver(Exchange *x, const Error *error);

// These replace the reply, and return false. The drivers take any status but 200 for a fault of the network.
bool reply_refusal(Exchange *x, int status, const char *code, const char *format, ...) PRINTF(4, 5);
bool reply_failure(Exchange *x, int status, const Error *error, const char *query_id);
