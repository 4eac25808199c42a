// Reads Arrow's stream format, as far as pipeline/script/runtimes/reading.py writes it. A stream has one column, whose
// values are the records. Another stream may follow it, with other types.
#pragma once

#include "base/format/arrow_ids.h"
#include "base/value/value.h"

typedef struct ArrowArray {
    Text name;
    bool nullable;
    ArrowType layout;
    Type type;     // VARIANT if it is nested, or is JSON as text
    bool is_map;   // a list of keys and values
    bool numerals; // text that stands for numbers, of any length
    size_t width;  // of a number, in bytes
    bool is_unsigned;
    int digits; // of the seconds of a time
    LIST(struct ArrowArray) children;

    // Of the batch in hand.
    int64_t length;
    Text validity, offsets, data;
} ArrowArray;

typedef struct {
    int descriptor; // stays the caller's
    ArrowArray records;
    int64_t row; // in hand
    Buffer message, body;
    Arena arena;
} ArrowReader;

void arrow_reader_free(ArrowReader *reader);
bool arrow_reader_next(ArrowReader *reader, bool *ended, Error *error);

// The array that has a row's value: of a union, one of its children.
const ArrowArray *arrow_branch(const ArrowArray *array, int64_t row);

typedef struct {
    size_t start, end;
} ArrowSpan;
ArrowSpan arrow_span(const ArrowArray *list, int64_t row); // the rows of its child

// Not for a union. A nested value tells only whether it is NULL. Text may not be UTF-8, and a date may be past the year
// 9999.
Value arrow_value(const ArrowArray *array, int64_t row);
