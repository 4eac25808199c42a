// Records as Snowflake's file formats have them. Unlike the row files, nothing is guessed.
#pragma once

#include "base/format/cell.h"

typedef struct {
    Text field, record;              // the delimiters; empty for NONE
    char quote, escape, bare_escape; // 0 for NONE
    bool trim, single_line;
    bool stops[256]; // the bytes that may end a run of plain text; see delimiting_prepare()
} Delimiting;

void delimiting_prepare(Delimiting *delimiting);
bool delimiting_is_by_lines(const Delimiting *delimiting); // a record ends with LF, CRLF or CR

// These set the record's size even when it fails, so that the next can be read. No cell is `null`: that is for the
// reader to say.
Scan delimited_scan(Record *record, const Delimiting *delimiting, Text text, bool last, Error *error);

// Where a reader of JSON values stands. With `strip`, the elements of an outer array are the records.
typedef struct {
    bool strip, inside;
    bool allows_duplicates; // of the members with one key, the last counts
    bool spans_lines;       // some value has
} JsonPlace;

// Gives one cell of canonical JSON, or none if there was only what lies between values.
Scan document_scan(Record *record, JsonPlace *place, Text text, bool last, Error *error);

Text document_without_nulls(Arena *arena, Text json); // as STRIP_NULL_VALUES has it

// Fails if the field holds a delimiter that can be neither enclosed nor escaped.
bool delimited_print(Buffer *out, const Delimiting *delimiting, Text text, bool enclose, Error *error);
