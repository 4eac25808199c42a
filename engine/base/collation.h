// Snowflake's collations, such as 'en-ci' and 'upper-trim', on ICU. One is constant once made, so any thread may call.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct Collation Collation;

Collation *collation_new(Text specification, Error *error);
void collation_free(Collation *collation);

// Appends bytes that memcmp() orders as the collation orders the texts.
void collation_key(const Collation *collation, Text text, Buffer *out);
int collation_compare(const Collation *collation, Text a, Text b);

// These four also take NULL, for no collation.
Text collation_trim(const Collation *collation, Text text); // less the spaces that it ignores
// The first part of `text` that equals `wanted`. Its data is NULL if there is none.
Text collation_find(const Collation *collation, Text text, Text wanted);
bool collation_take(const Collation *collation, Text *text, Text prefix); // removes the prefix if it is there
bool collation_ends_with(const Collation *collation, Text text, Text suffix);

// LIKE, as text_like_within() has it.
bool collation_like(const Collation *collation, Text text, Text pattern, int32_t escape, int64_t *steps);
