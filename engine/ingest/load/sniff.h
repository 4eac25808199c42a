// Finds the delimiter and the header of a file that has no table yet, and so no names to look for.
#pragma once

#include "ingest/load/header.h"

// Sets the dialect and the layout but for its columns, and leaves the header in `record`.
Scan sniff_layout(Dialect *dialect, const FileOptions *options, Text text, bool last, Record *record, Layout *out,
                  Error *error);

// The type of a value in the spelling that it would be written back in: 007, +1 and 1e3 are text.
Type type_of_text(Text text, bool numbers);
Type type_of_json(Text json); // likewise, but a string is never a number
// The narrowest type that holds the values of both. Where that is not text, `json` gives a VARIANT.
Type type_holding(Type a, Type b, bool json);
