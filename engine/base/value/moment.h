// Dates and times read from text.
#pragma once

#include "base/value/value.h"

typedef struct {
    Civil civil;
    bool has_date, has_time, has_offset;
    bool has_short_year; // of two digits, taken to be from 1970 to 2069
    int offset;          // seconds east of UTC
} Moment;

// How to read 01/02/2026. A date that can be read one way only is reported as that way through `seen`.
typedef enum { DATES_UNKNOWN, DATES_MONTH_FIRST, DATES_DAY_FIRST } DateOrder;
typedef enum { MOMENT_OK, MOMENT_MALFORMED, MOMENT_AMBIGUOUS } MomentStatus;

// Reads ISO 8601, RFC 2822, and the usual forms with slashes, dots or a month's name. Years have four digits.
MomentStatus moment_parse(Text text, DateOrder order, Moment *out);

// The order that the date at the start of `text` proves, as 31/01/2026 does.
DateOrder moment_order_shown(Text text);

Texts format_alternatives(Arena *arena, Text formats); // the models between its bars

// Reads text by one of Snowflake's format models, such as DD/MM/YYYY, or by any of several with | between them.
bool moment_parse_format(Text text, Text format, Moment *out);

bool date_parse_iso(Text text, Value *out); // only YYYY-MM-DD, and quickly

// Reads a count of seconds, milli-, micro- or nanoseconds since 1970, told apart by size as in Snowflake.
bool moment_parse_epoch(Text text, Moment *out);

// Fails if the moment lacks a part that the type needs.
bool moment_to_value(const Moment *moment, Type type, const Zone *zone, Value *out);

// Refuses the elements of other systems' formats, which would be printed as text or as a run of other elements.
bool moment_format_check(Text format, Error *error);
void moment_format(Buffer *out, Text format, Type type, const Value *value, const Zone *zone);

// Pieces that the readers share. Each moves `text` past what it read.
bool moment_take_number(Text *text, int fewest_digits, int most_digits, int *out);
bool moment_take_name(Text *text, const char *const *names, int count, int *index);
bool moment_take_fraction(Text *text, int *nanosecond);
bool moment_take_meridiem(Text *text, Civil *civil);
bool moment_take_offset(Text *text, Moment *moment);
