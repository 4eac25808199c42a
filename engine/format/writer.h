// Rows to text that reads back without loss.
// It has no state, so any thread may call.
#pragma once

#include "format/format.h"
#include "value/rows.h"

// `safe` puts an apostrophe before a CSV or TSV cell that a spreadsheet would take for a formula.
void format_header(Buffer *out, Format format, Fields fields, bool safe);
void format_row(Buffer *out, Format format, Fields fields, const Value *row, const Zone *zone, bool safe);

// All the rows, with their header, in any format.
bool format_rows(Spool *out, Format format, const Rows *rows, bool safe, Error *error);
