// The one error type. A function that can fail returns false or NULL and fills the caller's Error.
#pragma once

#include "buffer.h"

#include <errno.h>

// A place in a user's text, counted from 1. Zero means unknown.
typedef struct {
    int64_t line;
    int column;
} Position;

// Snowflake's numbers for errors. error.c has the SQLSTATE of each.
enum {
    SQL_STATEMENT_COUNT = 8,
    SQL_INTERNAL = 603,
    SQL_CANCELLED = 604,
    SQL_LOCK_TIMEOUT = 625,
    SQL_TIMEOUT = 630,
    SQL_EMPTY = 900,
    SQL_INVALID_IDENTIFIER = 904,
    SQL_SYNTAX = 1003,
    SQL_EXISTS = 2002,
    SQL_NO_OBJECT = 2003,
    SQL_NO_SCOPE = 2043, // of SHOW
    SQL_UNKNOWN_FUNCTION = 2140,
    SQL_NO_PRIVILEGE = 3001,
    SQL_MANY_ROWS = 90150,
    SQL_NOT_A_TIMESTAMP = 100035,
    SQL_NOT_A_BOOLEAN = 100037,
    SQL_NOT_A_NUMBER = 100038,
    SQL_NOT_A_DATE = 100040,
    SQL_OUT_OF_RANGE = 100046,
    SQL_DIVISION_BY_ZERO = 100051,
    SQL_NULL_IN_COLUMN = 100072,
    SQL_TOO_LONG = 100078,
    SQL_DUPLICATE_ROW = 100090,
};

typedef struct {
    int code;     // an errno value; 0 while nothing has failed
    int sql_code; // Snowflake's number, where the errno does not settle it; else 0
    Position at;
    char message[1000];
    const char *nested_in; // the kind that error_nest() last named, while the message still starts with that
} Error;

#define NOWHERE ((Position){0, 0})

// Leaves a function that returns bool or a pointer as soon as a step fails.
#define TRY(step)                                                                                                      \
    do {                                                                                                               \
        if (!(step)) return 0;                                                                                         \
    } while (0)

// Expressions that fill the error and give false, or NULL.
#define FAIL(error, code, ...) FAIL_AT(error, code, NOWHERE, __VA_ARGS__)
#define FAIL_AT(error, code, at, ...) (error_set(error, code, at, __VA_ARGS__), false)
#define FAIL_NULL(error, code, at, ...) (error_set(error, code, at, __VA_ARGS__), NULL)

void error_set(Error *error, int code, Position at, const char *format, ...) PRINTF(4, 5);
void error_vset(Error *error, int code, Position at, const char *format, va_list args) PRINTF(4, 0);
void error_prefix(Error *error, const char *format, ...) PRINTF(2, 3);
void error_append(Error *error, const char *format, ...) PRINTF(2, 3);

// Gives a place to an error that has none. Returns false, to pass the failure on.
static inline bool error_locate(Error *error, Position at) {
    if (!error->at.line) error->at = at;
    return false;
}

// Gives an error Snowflake's number. Returns false, likewise.
static inline bool error_classify(Error *error, int sql_code) {
    error->sql_code = sql_code;
    return false;
}

// Moves the error's place into its message, for errors inside a text other than the one being run.
void error_nest(Error *error, const char *kind, const char *name); // `kind` must last as long as the program
void error_nest_once(Error *error, const char *kind,
                     const char *name); // of views within views, only the innermost is named

// An error may quote what its reader may see and others may not. It is then marked, in its text, so that the mark lasts
// through every message and history that it is copied into. What follows the mark is for that reader alone.
void error_mark_confidential(Error *error);
size_t message_public_size(const char *message); // up to and including the mark; all of it if there is none
void error_cut_confidential(Error *error);       // leaves only that much

// Replaces a message that may quote data, and keeps its codes. An error that is the machine's doing, such as a timeout,
// stays as it is.
void error_replace(Error *error, const char *message);
void error_conceal(Error *error); // for one that arose in a secure object

// Reports errno after a failed system call.
void error_from_errno(Error *error, const char *doing);
#define FAIL_ERRNO(error, doing) (error_from_errno(error, doing), false)

// Snowflake's number for the error, or the errno if Snowflake has none for it; and its SQLSTATE.
int error_number(const Error *error);
const char *error_sqlstate(const Error *error);

// Writes "line 3, column 14: message" on one line.
void error_print(const Error *error, Buffer *out);
