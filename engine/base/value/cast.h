// Conversion between types, by Snowflake's rules.
#pragma once

#include "base/value/value.h"

typedef struct {
    Arena *arena;     // for the text of results
    const Zone *zone; // the session's
    Error *error;
} Conversion;

// Converts `value` in place. The types must pass type_can_cast().
bool value_cast(const Conversion *with, Type from, Type to, Value *value);

bool value_structure(const Conversion *with, Type to, Value *value); // from JSON, to a structured type

bool boolean_parse(Text text, bool *out);

// Fails unless a DATE or TIMESTAMP lies in the years 1 to 9999.
bool value_check_year(Type type, const Value *value, Error *error);

// A DATE, TIME or TIMESTAMP from its wall-clock time. A TIMESTAMP_TZ gets `offset`.
Value value_from_local(Type type, Int128 local, int offset, const Zone *zone);
