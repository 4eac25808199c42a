// Values as Debezium sends them through Kafka Connect's JSON converter: days and ticks since 1970, and base64 for
// decimals and bytes. JSON here is canonical but for its numerals.
#pragma once

#include "ingest/load/datum.h"

// The schema of one field of a struct, by its name as JSON. Empty if the struct's schema is, or lacks it.
Text debezium_field(Text struct_schema, Text key);

// `column` is TYPE_NULL for a column that the table is yet to gain. Without a schema, the column's type says what the
// value means, and a value that could then be read in two ways is refused.
bool debezium_decode(const Conversion *with, Text schema, Text json, Type column, Datum *out);

bool debezium_is_unavailable(Text json); // it stands for a large value that has not changed, and was not sent
