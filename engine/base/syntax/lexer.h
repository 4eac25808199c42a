// Snowflake's tokens.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,   // text is in upper case
    TOKEN_QUOTED, // a name in double quotes
    TOKEN_STRING, // text has its escapes resolved
    TOKEN_NUMBER,
    TOKEN_BINARY,   // X'AB'; text is the hex digits
    TOKEN_VARIABLE, // $name or $1; text lacks the dollar sign
    TOKEN_LOCATION, // @stage/path or file://path, without quotes
    TOKEN_SYMBOL,
    TOKEN_INVALID, // text says why
} TokenKind;

typedef struct {
    TokenKind kind;
    Text text;   // NUL-terminated. Absent if the lexer has no arena.
    Text source; // as written
    Position at;
} Token;

typedef struct {
    Arena *arena; // NULL to find only where tokens lie
    Text rest;
    Position at;
    bool open; // more text may follow: a token that it could extend is held back, and TOKEN_END given instead
} Lexer;

enum { NAME_LIMIT = 255 };

Token lexer_next(Lexer *lexer);

// The position that follows `text`, which starts at `at`.
Position position_after(Position at, Text text);

bool word_is_reserved(const char *word);

// Whether a name can be written without quotes.
bool name_is_plain(const char *name);

// Write a name and a string as SQL.
void name_print(Buffer *out, const char *name);
void string_print(Buffer *out, Text text);
const char *name_text(Arena *arena, const char *name);
const char *string_text(Arena *arena, Text text);
