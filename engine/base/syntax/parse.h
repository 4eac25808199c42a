// Text to trees. Everything is allocated in the given arena and points into the given text.
#pragma once

#include "base/syntax/statement.h"

// Gives the text of $name or :name where the grammar takes a name or an option, as in IDENTIFIER($name).
// Without one, such places are only checked.
typedef struct {
    const char *(*text_of)(void *context, Arena *arena, const Node *variable, Error *error);
    void *context;

    // The session's parameters that change how text is read. Text that is kept, such as a view's, is rewritten so
    // that it means the same without them.
    bool ignores_quoted_case;
    const char *timestamp_type; // NULL for TIMESTAMP_NTZ
} Variables;

typedef enum { PARSE_FAILED, PARSE_DONE, PARSE_NEEDS_MORE } ParseStatus;

enum { STATEMENT_LIMIT = 16 << 20, NESTING_LIMIT = 200, HEIGHT_LIMIT = 2000 };

static inline Source source_of(const char *text) {
    return (Source){text_of(text), {1, 1}, false};
}

// Reads one statement and its semicolon, and moves `source` past them.
ParseStatus parse_statement(Arena *arena, Source *source, const Variables *variables, Statement **out, Error *error);

// What can be said of a statement for which parse_statement() needs more.
typedef struct {
    const Statement *statement; // as it would be if the text ended here
    bool whole;                 // otherwise it could not end here, and its later parts are stand-ins
    Position undecided;         // all before this is parsed alike whatever follows, but that `last_name` may go on
    Name last_name;             // that the text ends with; else it has no parts
} Unfinished;
Unfinished parse_unfinished(Arena *arena, Source source, const Variables *variables);

// These read a whole text, and return NULL or false on an error.
bool parse_only_columns(Arena *arena, const char *text, ColumnSpecs *out, Error *error); // "(a INT, b DATE)"
Statement *parse_only_statement(Arena *arena, Source source, const Variables *variables, Error *error);
Node *parse_only_expression(Arena *arena, const char *text, Error *error);
bool parse_only_type(Arena *arena, const char *text, Type *out, Error *error);
bool parse_only_name(Arena *arena, Text text, Name *out, Error *error);
bool parse_only_options(Arena *arena, const char *text, Options *out, Error *error);

// The calls by name and the SELECTs in a text, at any depth.
typedef struct {
    Nodes calls;
    LIST(Query *) selects;
    bool pivots_by_rows; // a PIVOT takes its columns from a query, or from ANY value
} SqlOutline;
bool parse_outline(Arena *arena, const char *text, SqlOutline *out); // of a statement or an expression

// Snowflake's kinds of object that firnfs lacks, and then NULL. Grants on them are only kept.
extern const char *const FOREIGN_KINDS[];

const Option *option_find(Options options, const char *name);

// Calls `visit` on a node and on all nodes beneath it, short of subqueries, until it returns false.
bool node_walk(const Node *node, bool (*visit)(const Node *node, void *context), void *context);
