// Checks, stores and prints the options of objects.
#pragma once

#include "session/job.h"
#include "session/option_table.h"

// Checks an option and gives its value as it is stored, which is NULL after UNSET.
bool option_check(Job *job, int holder, const Option *option, const char **value);
bool option_is_credential(const char *name); // which is never shown
bool options_store(Job *job, const Object *object, Options options);
// Adds the options to `out` with their values as they are stored. Where a name is there twice, the first counts.
bool options_check(Job *job, int holder, Options options, Options *out);
Options options_of(Job *job, const Object *object); // its own
const char *option_text(Options options, const char *name);
// Of an option that is kept as SQL, where a word may have been written as a string: its text, or NULL.
const char *option_unquoted(const Catalog *catalog, int64_t object, const char *name);
bool option_on(Options options, const char *name, bool fallback);
const char *option_naming_format(Arena *arena, const char *name); // as the value of a FILE_FORMAT

void options_clear(Job *job, const Object *object);
void options_copy(Job *job, int64_t from, int64_t to);

// The object's value, else that of what contains it, else the default.
const char *option_of(const Catalog *catalog, const Object *object, const char *name);
bool option_flag_of(const Catalog *catalog, const Object *object, const char *name);
int64_t option_int_of(const Catalog *catalog, const Object *object, const char *name);

// Writes the object's options as DDL has them, each after `separator`, but for the names in `omitted`.
void options_print(const Catalog *catalog, const Object *object, const char *separator, const char *omitted,
                   Buffer *out);

int size_index(const char *name); // -1 if it is none
const char *size_name(int index);
