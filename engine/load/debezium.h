// Debezium's spellings of values: days and ticks since 1970, and base64 for decimals and bytes.
// All JSON here is canonical. It has no state, so any thread may call.
#pragma once

#include "value/value.h"

// From an event's schema, that of its "before" or "after"; and from that, one column's. Each is empty if there is none.
Text debezium_fields(Text schema, const char *image);
Text debezium_field(Text fields, Text key);

// Makes `json` a value that a row file could have. Without its field's schema, the column's type says what it means.
bool debezium_decode(Arena *arena, Text field, Type column, Text *json, Error *error);

bool debezium_is_unavailable(Text json); // it stands for a long value that has not changed
