// Values of JSON, one after another.
#pragma once

#include "base/format/cell.h"
#include "base/format/dialect.h"

// For record_scan(). What lies between two values is a record that has no cells and is not an object.
Scan document_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error);

bool document_split(Record *record, Error *error);    // one that was read whole, if it is an object
Text document_without_nulls(Arena *arena, Text json); // as STRIP_NULL_VALUES has it
