// Splits text into records. Nothing here knows a table.
#pragma once

#include "base/format/cell.h"
#include "base/format/dialect.h"

// Reads the record at the start of `text`, which is not empty. With `last`, the end of the text ends a record.
// A bad record has its size too, so that the next can be read. The size is 0 if none can.
Scan record_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error);
bool record_is_blank(const Record *record); // of CSV or TSV: all its fields are
bool record_check_single_line(const Record *record, const Dialect *dialect, Error *error);
void record_free(Record *record);

#define SCOPED_RECORD(name) CLEANUP(record_free) Record name = {0}
