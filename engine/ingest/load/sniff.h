// Finds the delimiter and the header of a file that has no table yet, and so no names to look for.
#pragma once

#include "ingest/load/header.h"

// Sets the format's dialect and where the data starts, and leaves the header in `record`.
Scan sniff_layout(Arena *arena, FileFormat *format, Text text, bool last, Record *record, Layout *out, Error *error);
