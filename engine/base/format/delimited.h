// Fields between delimiters, exactly as a dialect says.
#pragma once

#include "base/format/cell.h"
#include "base/format/dialect.h"

Scan delimited_scan(Record *record, const Dialect *dialect, Text text, bool last, Error *error); // for record_scan()

// Fails if the field holds a delimiter that can be neither enclosed nor escaped.
bool delimited_print(Buffer *out, const Dialect *dialect, Text text, bool enclose, Error *error);
