// Filling an error, and printing it.
#include "base/error.h"

#include "base/credential.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

// A message that is too long is cut between characters.
static void store_message(Error *error, const Buffer *text) {
    size_t size = utf8_floor(text->data, text->size, sizeof error->message - 1);
    if (size) memcpy(error->message, text->data, size);
    error->message[size] = 0;
}

void error_vset(Error *error, int code, Position at, const char *format, va_list args) {
    SCOPED_BUFFER(text);
    buffer_vprintf(&text, format, args);
    size_t credential = credential_find(text_in(&text)); // as in a URL, or in SQL that a message quotes
    if (credential < text.size) {
        text.size = credential;
        buffer_text(&text, "***");
    }
    error->code = code;
    error->sql_code = 0;
    error->at = at;
    error->nested_in = NULL;
    store_message(error, &text);
}

void error_set(Error *error, int code, Position at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    error_vset(error, code, at, format, args);
    va_end(args);
}

void error_prefix(Error *error, const char *format, ...) {
    SCOPED_BUFFER(text);
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    buffer_text(&text, error->message);
    error->nested_in = NULL;
    store_message(error, &text);
}

void error_append(Error *error, const char *format, ...) {
    SCOPED_BUFFER(text);
    buffer_text(&text, error->message);
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    store_message(error, &text);
}

void error_nest(Error *error, const char *kind, const char *name) {
    if (error->at.line)
        error_prefix(error, "in %s %s, line %" PRId64 ": ", kind, name, error->at.line);
    else
        error_prefix(error, "in %s %s: ", kind, name);
    error->at = NOWHERE;
    error->nested_in = kind;
}

void error_nest_once(Error *error, const char *kind, const char *name) {
    if (!same(error->nested_in, kind)) error_nest(error, kind, name);
}

#define CONFIDENTIAL "[confidential]"

static bool may_quote(const Error *error) {
    return !ONE_OF(error->code, ECANCELED, ETIMEDOUT, EBUSY, EDEADLK, EAGAIN, ENOSPC);
}

void error_mark_confidential(Error *error) {
    if (may_quote(error) && !strstr(error->message, CONFIDENTIAL)) error_prefix(error, CONFIDENTIAL " ");
}

size_t message_public_size(const char *message) {
    const char *mark = strstr(message, CONFIDENTIAL);
    return mark ? (size_t)(mark - message) + strlen(CONFIDENTIAL) : strlen(message);
}

void error_cut_confidential(Error *error) {
    error->message[message_public_size(error->message)] = 0;
}

void error_replace(Error *error, const char *message) {
    if (!may_quote(error)) return;
    int sql_code = error->sql_code;
    error_set(error, error->code, NOWHERE, "%s", message);
    error->sql_code = sql_code;
}

void error_conceal(Error *error) {
    error_replace(error, "Error in secure object");
}

void error_from_errno(Error *error, const char *doing) {
    int code = errno == EDQUOT ? ENOSPC : errno;
    char reason[128];
    error_set(error, code, NOWHERE, "cannot %s: %s", doing, strerror_r(errno, reason, sizeof reason));
}

void error_print(const Error *error, Buffer *out) {
    if (error->at.column)
        buffer_printf(out, "line %" PRId64 ", column %d: ", error->at.line, error->at.column);
    else if (error->at.line)
        buffer_printf(out, "line %" PRId64 ": ", error->at.line);
    text_print_line(out, text_of(error->message));
}

static const struct {
    int number, code; // `code` is the errno that implies the number, if there is one
    const char *state;
} CLASSES[] = {
    {SQL_INTERNAL, EIO, "XX000"},         {SQL_CANCELLED, ECANCELED, "57014"},
    {SQL_LOCK_TIMEOUT, EBUSY, "57014"},   {SQL_TIMEOUT, ETIMEDOUT, "57014"},
    {SQL_INVALID_IDENTIFIER, 0, "42000"}, {SQL_SYNTAX, 0, "42000"},
    {SQL_EXISTS, EEXIST, "42710"},        {SQL_NO_OBJECT, ENOENT, "42S02"},
    {SQL_NO_PRIVILEGE, EACCES, "42501"},  {SQL_NOT_A_NUMBER, 0, "22018"},
    {SQL_OUT_OF_RANGE, 0, "22003"},       {SQL_DIVISION_BY_ZERO, 0, "22012"},
    {SQL_STATEMENT_COUNT, 0, "0A000"},    {SQL_EMPTY, 0, "42000"},
    {SQL_NO_SCOPE, 0, "02000"},           {SQL_NOT_A_TIMESTAMP, 0, "22007"},
    {SQL_NOT_A_DATE, 0, "22007"},         {SQL_NOT_A_BOOLEAN, 0, "22018"},
    {SQL_DUPLICATE_ROW, 0, "42P18"},      {SQL_UNKNOWN_FUNCTION, 0, "42601"},
};

int error_number(const Error *error) {
    for (int i = 0; i < COUNT_OF(CLASSES) && error->code && !error->sql_code; i++)
        if (CLASSES[i].code == error->code) return CLASSES[i].number;
    return error->sql_code ? error->sql_code : error->code;
}

const char *error_sqlstate(const Error *error) {
    for (int i = 0; i < COUNT_OF(CLASSES); i++)
        if (CLASSES[i].number == error_number(error)) return CLASSES[i].state;
    return error->code ? "22000" : "00000";
}
