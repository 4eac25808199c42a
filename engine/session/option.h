// Every option of every kind of object, and every session parameter, in one table.
#pragma once

#include "session/job.h"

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

// Checks an option and gives its value as it is stored, which is NULL after UNSET.
bool option_check(Job *job, int holder, const Option *option, const char **value);
bool options_store(Job *job, const Object *object, Options options);
// Adds the options to `out` with their values as they are stored. Where a name is there twice, the first counts.
bool options_check(Job *job, int holder, Options options, Options *out);
Options options_of(Job *job, const Object *object); // its own
const char *option_text(Options options, const char *name);
bool option_on(Options options, const char *name, bool fallback);
const char *option_naming_format(Arena *arena, const char *name); // as the value of a FILE_FORMAT

void options_clear(Job *job, const Object *object);
void options_copy(Job *job, int64_t from, int64_t to);

// The object's value, else that of what contains it, else the default.
const char *option_of(const Catalog *catalog, const Object *object, const char *name);
int64_t option_int_of(const Catalog *catalog, const Object *object, const char *name);

// Writes the object's options as DDL has them, each after `separator`, but for the names in `omitted`.
void options_print(const Catalog *catalog, const Object *object, const char *separator, const char *omitted,
                   Buffer *out);

#define LOG_LEVELS "TRACE DEBUG INFO WARN ERROR FATAL OFF"

// Warehouse sizes, from 0 for XSMALL.
enum { SIZE_MEDIUM = 2, SIZE_XXLARGE = 5, SIZE_COUNT = 10 };
int size_index(const char *name); // -1 if it is none
const char *size_name(int index);
