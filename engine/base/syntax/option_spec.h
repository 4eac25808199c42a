// What values an option takes, and its default.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TAKES_TEXT,
    TAKES_BOOLEAN,
    TAKES_INTEGER,
    TAKES_CHOICE,
    TAKES_WORD, // a choice that DDL has without quotes
    TAKES_NAME,
    TAKES_SIZE,
    TAKES_ZONE,
    TAKES_LIST,
    TAKES_FORMAT,   // a list, or the name of a file format
    TAKES_SECRET,   // a list that is not kept
    TAKES_PASSWORD, // only its hash is kept, and that is never shown
    TAKES_LOCATION,
    TAKES_CLAUSE,
    TAKES_PHRASE,  // its name alone, as in WITH MANAGED ACCESS
    TAKES_ANYTHING // and keeps it as SQL
} OptionValue;

typedef struct {
    const char *name;
    OptionValue takes;
    const char *fallback;
    const char *choices;
    int64_t least, most;
    bool fixed; // ALTER cannot change it
} OptionSpec;
