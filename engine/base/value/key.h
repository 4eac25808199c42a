// Values as bytes that can be hashed and sorted.
#pragma once

#include "base/value/value.h"

// Appends bytes that are the same exactly for values that are equal (base/value/equality.h). No value's bytes start
// another's, and memcmp() puts them in the values' order with NULL first.
// Dynamic tables keep them, so a change here needs a new DELTA_REVISION.
void key_encode(Buffer *out, Type type, const Value *value);
// The same, for a sort key with a direction.
void key_encode_sorted(Buffer *out, Type type, const Value *value, bool descending, bool nulls_first);

void key_add_escaped(Buffer *out, Text bytes); // so that their end can be told
