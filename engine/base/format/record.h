// Splits text into records. Nothing here knows a table.
#pragma once

#include "base/format/format.h"
#include "base/format/staged.h"

typedef struct {
    Format format;
    char delimiter, quote; // quote is 0 if there is none
    int columns;           // how many fields are expected, if that is known
    bool any_json;         // a line of JSON may be a value that is not an object
    bool keeps_quotes;     // of TSV: they are text, even around a whole field
    bool keeps_last;       // of JSON: of the members with one key; otherwise they are an error
    bool keeps_numerals;   // of JSON: see json_parse_next_keeping_numerals()
    // Where options say just how the text is split, it is split as a staged file is.
    const Delimiting *delimiting;
    JsonPlace *documents;
} Dialect;

// Reads the record at the start of `text`. With `last`, the end of the text ends a record.
Scan record_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error);
bool record_is_blank(const Record *record);
void record_free(Record *record);

#define SCOPED_RECORD(name) CLEANUP(record_free) Record name = {0}
