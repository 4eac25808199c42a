// A field of TSV. firnfs writes backslash escapes, as PostgreSQL does. Spreadsheets write quotes instead, and leave
// backslashes as they are. Both are read.
#pragma once

#include "base/format/cell.h"

void tsv_print(Buffer *out, Text text, bool json);          // a JSON string keeps its quotes bare
void tsv_read(Arena *arena, Cell *cell, bool keeps_quotes); // takes off its quotes or undoes its escapes
void tsv_read_json(Arena *arena, Cell *cell); // after that, for a VARIANT: gives a JSON string its quotes back
