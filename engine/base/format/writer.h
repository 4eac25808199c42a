// Rows to text that reads back without loss.
#pragma once

#include "base/format/format.h"
#include "base/value/rows.h"

typedef struct {
    Format format;
    bool safe;        // an apostrophe goes before a CSV or TSV cell that a spreadsheet would take for a formula
    bool signs;       // ingest/load/signature.h
    bool signs_nulls; // likewise, but only a row of JSON that leaves a NULL out
} RowStyle;

bool header_name_needs_quotes(Text name); // as most programs would have it
// Whether another program might quote only the last name too, so that a signed header starts with a byte-order mark.
bool signature_needs_mark(int names, Text last);

void format_header(Buffer *out, RowStyle style, Fields fields);
void format_row(Buffer *out, RowStyle style, Fields fields, const Value *row, const Zone *zone);

// All the rows, with their header, in any format.
bool format_rows(Spool *out, Format format, const Rows *rows, bool safe, Error *error);
