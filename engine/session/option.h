// Every option of every kind of object, and every session parameter, in one table.
#pragma once

#include "session/job.h"

enum { KIND_SESSION = KIND_COUNT, KIND_FILE_FORMAT }; // two more holders of options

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
const OptionSpec *option_spec_at(int index); // NULL past the last
const char *option_default(const char *name);

static inline bool option_is_for(const OptionSpec *spec, int holder) {
    return spec->holders >> holder & 1;
}

// Checks an option and gives its value as it is stored, which is NULL after UNSET.
bool option_check(Job *job, int holder, const Option *option, const char **value);
bool options_store(Job *job, const Object *object, Options options);
void options_clear(Job *job, const Object *object);
void options_copy(Job *job, int64_t from, int64_t to);

// The object's value, else that of what contains it, else the default.
const char *option_of(const Catalog *catalog, const Object *object, const char *name);
int64_t option_int_of(const Catalog *catalog, const Object *object, const char *name);

// Writes the object's options as DDL has them, each after `separator`.
void options_print(const Catalog *catalog, const Object *object, const char *separator, Buffer *out);

// Warehouse sizes, from 0 for XSMALL.
enum { SIZE_MEDIUM = 2, SIZE_XXLARGE = 5, SIZE_COUNT = 10 };
int size_index(const char *name); // -1 if it is none
const char *size_name(int index);
