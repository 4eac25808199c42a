// How text is split into records and fields.
#pragma once

#include "base/format/format.h"
#include "base/text.h"

// What becomes of an array that no other value of JSON holds.
typedef enum {
    ARRAYS_KEPT,     // it is a record
    ARRAYS_STRIPPED, // its elements are
    ARRAYS_GUESSED,  // its elements are if the first is an object; any other value is expected to be a line
} OuterArrays;

typedef struct {
    Format format;

    // CSV and TSV
    Text field, record;              // the delimiters; empty for NONE. A line feed stands for CRLF too.
    char quote, escape, bare_escape; // 0 for NONE
    bool trim;                       // blanks around a field are no part of it
    bool padded;                     // spaces around a quoted field are not, in any case
    bool any_line_end;               // a carriage return alone also ends a record
    bool marks_null_rows;            // \N starts a row that is all NULL
    bool fixed_quote;                // no other than `quote` is looked for
    int columns;                     // how many fields are expected, if that is known

    // JSON
    OuterArrays arrays;
    bool splits_objects; // into a cell for each member
    bool keeps_last;     // of the members with one key; otherwise they are an error
    bool keeps_numerals; // of members: see json_parse_next_keeping_numerals()
} Dialect;

static inline bool dialect_is_by_lines(const Dialect *dialect) {
    return text_is(dialect->record, "\n") || text_is(dialect->record, "\r\n") || text_is(dialect->record, "\r");
}

static inline bool dialect_ends_record_in(const Dialect *dialect, Text text) {
    return dialect->record.size && memmem(text.data, text.size, dialect->record.data, dialect->record.size);
}
