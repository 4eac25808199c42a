// A record and its fields, as they were read.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    Text text; // of JSON Lines, canonical JSON
    Text key;  // of JSON Lines
    Text raw;  // as it was written: of TSV, with its quotes too; of a staged file; and of a member of JSON
    bool quoted, null, escaped;
    bool literal; // of TSV: it has a backslash that cannot be an escape, so all of them were kept
} Cell;

enum { RECORD_LIMIT = 32 << 20, FIELD_LIMIT = 100000 };

typedef struct {
    LIST(Cell) cells;
    size_t size; // of its text, with the line end
    int lines;
    Text text;               // all of it, as it came
    bool is_object;          // of JSON: its cells are the members; else one cell is the value
    Buffer json;             // of a record that is one document
    Arena list_arena, arena; // for the list, and for the text of one record
} Record;

typedef enum { SCAN_FAILED, SCAN_RECORD, SCAN_NEEDS_MORE } Scan;
