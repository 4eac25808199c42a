// Reads the parts of a request, and writes those of a JSON reply.
#include "frontends/server/exchange.h"

#include "base/value/json.h"
#include "session/option.h"

const char *exchange_header(const Exchange *x, const char *name) {
    return option_text(x->headers, name);
}

const char *exchange_argument(const Exchange *x, const char *name) {
    return option_text(x->arguments, name);
}

// The Host header has the name and the port that the client used, which a proxy or a container may have changed.
const char *exchange_url(Exchange *x, const char *path) {
    const char *host = exchange_header(x, "HOST");
    if (!host) host = arena_printf(&x->arena, "%s:%d", x->server->host, x->server->port);
    return arena_printf(&x->arena, "%s://%s%s", x->server->tls ? "https" : "http", host, path);
}

Text member_of(Text object, const char *name) {
    Text value;
    bool found = object.size && json_kind(object) == JSON_OBJECT && json_member(object, text_of(name), &value);
    return found && json_kind(value) != JSON_NULL ? value : (Text){0};
}

Text scalar_text(Arena *arena, Text json) {
    return json_kind(json) == JSON_STRING ? json_string(arena, json) : json;
}

// A NUL would cut the text short, so it becomes a character that no name has.
const char *member_text(Arena *arena, Text object, const char *name) {
    Text value = member_of(object, name);
    if (!value.size) return NULL;
    value = scalar_text(arena, value);
    char *copy = arena_bytes(arena, value.data, value.size);
    for (size_t i = 0; i < value.size; i++)
        if (!copy[i]) copy[i] = '\x1a';
    return copy;
}

bool member_is_true(Text object, const char *name) {
    Text value = member_of(object, name);
    return value.size && text_is(value, "true");
}

void reply_printf(Exchange *x, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(&x->reply, format, args);
    va_end(args);
    if (!x->status) x->status = HTTP_OK;
}

// A file's name, or a header, may have bytes that JSON cannot hold.
void reply_member(Exchange *x, const char *name, const char *text) {
    SCOPED_BUFFER(escaped);
    reply_printf(x, "\"%s\":%s", name, text ? "" : "null");
    if (text && utf8_valid_prefix(text_of(text)) < strlen(text)) text_print_line(&escaped, text_of(text));
    if (text) json_print_string(&x->reply, escaped.size ? text_in(&escaped) : text_of(text));
    buffer_char(&x->reply, ',');
}

void reply_close(Exchange *x, const char *brackets) {
    x->reply.size -= x->reply.data[x->reply.size - 1] == ',';
    buffer_text(&x->reply, brackets);
}

const char *error_message_for_driver(Exchange *x, const Error *error) {
    SCOPED_BUFFER(message);
    // Programs look for these words.
    if (error->code == ECANCELED) buffer_text(&message, "SQL execution canceled: ");
    error_print(error, &message);
    if (error_number(error) == SQL_NO_OBJECT) buffer_text(&message, ". Object does not exist or not authorized.");
    return text_copy(&x->arena, text_in(&message)).data;
}

static void start_again(Exchange *x, int status) {
    x->status = status;
    x->reply.size = 0;
    x->reply_type = NULL;
    reply_printf(x, "{\"success\":false,");
}

bool reply_refusal(Exchange *x, int status, const char *code, const char *format, ...) {
    Error error;
    va_list args;
    va_start(args, format);
    error_vset(&error, EINVAL, NOWHERE, format, args);
    va_end(args);
    start_again(x, status);
    reply_member(x, "code", code);
    reply_member(x, "message", error.message);
    reply_printf(x, "\"data\":{}}");
    return false;
}

// The drivers look inside `data`, and the SQL API has the same beside it.
bool reply_failure(Exchange *x, int status, const Error *error, const char *query_id) {
    start_again(x, status);
    reply_printf(x, "\"code\":\"%06d\",", error_number(error));
    reply_member(x, "message", error_message_for_driver(x, error));
    if (status == HTTP_OK) reply_printf(x, "\"data\":{");
    reply_member(x, "sqlState", error_sqlstate(error));
    reply_member(x, status == HTTP_OK ? "queryId" : "statementHandle", query_id);
    reply_close(x, status == HTTP_OK ? "}}" : "}");
    return false;
}
