// Splits text into records. Nothing here knows a table.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "format/format.h"

enum { RECORD_LIMIT = 32 << 20, FIELD_LIMIT = 100000 };

typedef struct {
    Text text; // of JSON Lines, canonical JSON
    Text key;  // of JSON Lines
    Text raw;  // of TSV, with its quotes and escapes
    bool quoted, null, escaped;
    bool literal; // of TSV: it has a backslash that cannot be an escape, so all of them were kept
} Cell;

typedef struct {
    LIST(Cell) cells;
    size_t size; // of its text, with the line end
    int lines;
    Arena list_arena, arena; // for the list, and for the text of one record
} Record;

typedef struct {
    Format format;
    char delimiter, quote; // quote is 0 if there is none
    int columns;           // how many fields are expected, if that is known
} Dialect;

typedef enum { SCAN_FAILED, SCAN_RECORD, SCAN_NEEDS_MORE } Scan;

// Reads the record at the start of `text`. With `last`, the end of the text ends a record.
Scan record_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error);
bool record_is_blank(const Record *record);
Text text_undouble(Arena *arena, Text text, char quote); // the inside of a quoted field
void record_free(Record *record);

#define SCOPED_RECORD(name) CLEANUP(record_free) Record name = {0}
