// Results as JSON, in which every value is a string or null.
#pragma once

#include "frontends/server/chunks.h"

enum { ZONE_BIAS = 1440 }; // the protocol adds this to the minutes of a TIMESTAMP_TZ's offset

const char *type_wire_name(Type type);          // such as FIXED or TEXT
void rowtype_print(Buffer *out, Fields fields); // an array that describes the columns

typedef struct {
    bool worded_booleans; // "true" and "false", as the SQL API has them, and not "1" and "0"
    bool worded_nulls;    // "null"
} RowsetStyle;

// The chunk's rows, as arrays with commas between.
bool rowset_print(Buffer *out, const Chunks *chunks, int index, RowsetStyle style, Error *error);

void json_print_indented(Buffer *out, Text json); // as Snowflake sends semi-structured values
