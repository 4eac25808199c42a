// Every option of every kind of object, and every session parameter, in one table.
#pragma once

#include "base/text.h"
#include "syntax/kind.h"

// More holders of options: a session, COPY INTO a table and a stage, LIST and its kin, and a stage's DIRECTORY.
enum { KIND_SESSION = KIND_COUNT, KIND_COPY, KIND_UNLOAD, KIND_TRANSFER, KIND_DIRECTORY };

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
    TAKES_FORMAT, // a list, or the name of a file format
    TAKES_SECRET, // a list that is not kept
    TAKES_LOCATION,
    TAKES_CLAUSE
} OptionValue;

typedef struct {
    const char *name;
    unsigned holders; // a bit for each kind
    OptionValue takes;
    const char *fallback;
    const char *choices;
    int64_t least, most;
} OptionSpec;

const OptionSpec *option_spec(const char *name);
const OptionSpec *option_spec_for(int holder, const char *name); // NULL unless it is the holder's
const OptionSpec *option_spec_at(int index);                     // NULL past the last
const char *option_default(const char *name);

static inline bool option_is_for(const OptionSpec *spec, int holder) {
    return spec->holders >> holder & 1;
}

#define LOG_LEVELS "TRACE DEBUG INFO WARN ERROR FATAL OFF"

// Warehouse sizes, from 0 for XSMALL.
enum { SIZE_MEDIUM = 2, SIZE_XXLARGE = 5, SIZE_COUNT = 10 };
