// One SQL value. Its type is kept beside it, and its text is borrowed.
#pragma once

#include "base/value/type.h"
#include "base/zone.h"

typedef struct {
    union {
        // BOOLEAN: 0 or 1. NUMBER: scaled. DATE: days since 1970. TIME: nanoseconds since midnight.
        // TIMESTAMP: nanoseconds since 1970, on the wall clock for NTZ and in UTC for the others.
        Int128 n;
        double real;
        Text
            text; // VARCHAR (UTF-8), BINARY, the canonical JSON of base/value/json.h, and a DECFLOAT of base/decfloat.h
    };
    bool null;
    int offset; // TIMESTAMP_TZ: seconds east of UTC
} Value;

#define NULL_VALUE ((Value){.null = true})

// From an initialiser, GCC builds the value on the stack in halves and then copies it whole, which stalls the
// processor.
static inline Value value_int(Int128 n) {
    Value value;
    value.n = n;
    value.null = false;
    value.offset = 0;
    return value;
}
static inline Value value_real(double real) {
    Value value = value_int(0);
    value.real = real;
    return value;
}
static inline Value value_text(Text text) {
    Value value;
    value.text = text;
    value.null = false;
    value.offset = 0;
    return value;
}
static inline Value value_string(const char *string) {
    return string ? value_text(text_of(string)) : NULL_VALUE;
}
static inline Value value_unless_zero(int64_t n) {
    return n ? value_int(n) : NULL_VALUE;
}
// Of an engine time, where 0 is "not yet".
static inline Value value_time(int64_t time) {
    return value_unless_zero(time);
}

Value value_copy(Arena *arena, Type type, Value value);

// Orders two values of one type, neither NULL. NaN equals itself and is above all else.
int value_compare(Type type, const Value *a, const Value *b);

// The text of a value that is not NULL, as row files show it. `zone` is that of TIMESTAMP_LTZ.
void value_print(Buffer *out, Type type, const Value *value, const Zone *zone);
// Of a date, time, timestamp or binary value, by the model that session_output_format() gives.
void value_format(Buffer *out, const char *model, Type type, const Value *value, const Zone *zone);
Text value_to_text(Arena *arena, Type type, const Value *value, const Zone *zone);

// The wall-clock time of a DATE, TIME or TIMESTAMP in nanoseconds, and its offset from UTC in seconds.
Int128 value_local_time(Type type, const Value *value, const Zone *zone);
int value_offset(Type type, const Value *value, const Zone *zone);

// Writes an engine time as a TIMESTAMP_LTZ in UTC.
void time_print(Buffer *out, int64_t time);
const char *time_text(Arena *arena, int64_t time);

void hex_print(Buffer *out, Text bytes, bool upper);
void base64_print(Buffer *out, Text bytes);
bool hex_parse(Arena *arena, Text text, Text *out);
bool base64_parse(Arena *arena, Text text, Text *out);
