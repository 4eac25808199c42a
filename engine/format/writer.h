// Rows to text that reads back without loss.
#pragma once

#include "format/format.h"
#include "value/rows.h"

void format_header(Buffer *out, Format format, Fields fields);
void format_row(Buffer *out, Format format, Fields fields, const Value *row, const Zone *zone);

// All the rows, with their header, in any format.
bool format_rows(Spool *out, Format format, const Rows *rows, Error *error);

// A TSV field that a spreadsheet has put in quotes because it holds one.
bool tsv_looks_quoted(Text field);
