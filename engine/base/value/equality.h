// The two senses in which values of one type can be the same.
//
// Values are *equal* when `=` says so, or both are NULL. Groups, joins, partitions and DISTINCT go by this.
//
// They are *identical* when no expression can tell them apart. Whether a row has changed goes by this, and so does
// whether one computed result can stand for another.
//
// Values that are equal and not identical are *spellings* of one value:
//
//   FLOAT               0 and -0
//   TIMESTAMP_TZ        10:00 +0000 and 11:00 +0100
//   collated VARCHAR    'oak' and 'OAK' under en-ci
//   VARIANT and kin     5 and 5e0, and one instant in two zones, at any depth
//
// Where one of several spellings must be shown, as for a group's key or a MIN, it is that of the first row.
#pragma once

#include "base/value/value.h"

bool values_equal(Type type, const Value *a, const Value *b);     // key_encode() gives such values the same bytes
bool values_identical(Type type, const Value *a, const Value *b); // and row_encode() these

bool type_has_spellings(Type type);
bool value_has_spellings(Type type, const Value *value); // the answer is the same for all that equal it

// A stand-in that is identical exactly for values that are equal. Its text is only for comparing, and may be in
// `space`, which must be empty.
Value value_canonical(Buffer *space, Type type, const Value *value);

// Appends the stand-in. Users keep what is made of these bytes, HASH and the row ids of views, so they cannot change.
void value_key(Buffer *out, Type type, const Value *value);
