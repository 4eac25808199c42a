// One field of a record, as it was read.
// Each of these structs belongs to one thread at a time.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    Text text; // of JSON Lines, canonical JSON
    Text key;  // of JSON Lines
    Text raw;  // with its escapes: of TSV, which keeps its quotes too, and of a staged file
    bool quoted, null, escaped;
    bool literal; // of TSV: it has a backslash that cannot be an escape, so all of them were kept
} Cell;
