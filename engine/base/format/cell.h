// A record and its fields, as they were read.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    Text text; // of JSON, canonical
    Text key;  // of a member of JSON
    Text raw;  // as it was written; in TSV with its quotes too
    bool quoted, null;
    bool escaped; // `text` is not `raw`, since escapes were undone
    bool literal; // of TSV: it has a backslash that cannot be an escape, so all of them were kept
} Cell;

enum { RECORD_LIMIT = 32 << 20, FIELD_LIMIT = 100000 };

typedef struct {
    LIST(Cell) cells;
    size_t size; // of its text, with the line end
    int lines;
    Text text;               // all of it, as it came
    bool is_object;          // of JSON: its cells are the members; else one cell is the value, or there is none
    Buffer json, member;     // for parsing
    Arena list_arena, arena; // for the list, and for the text of one record

    // What the JSON so far has shown.
    bool in_array, spans_lines;
} Record;

typedef enum { SCAN_FAILED, SCAN_RECORD, SCAN_NEEDS_MORE } Scan;
