// How a delimited file starts: its delimiter, a title, and its header.
#pragma once

#include "ingest/load/field.h"
#include "ingest/load/layout.h"

// The name that a new table gives a column that its file leaves unnamed, as pandas does its index.
const char *header_unnamed(Arena *arena, int index);
// Whether every field but the first that has any text starts with a space, as in "1, a, b".
bool record_is_spaced(const Record *record);

// Looks at the whole records in `text`, and sets the dialect, which starts as the reader's.
Scan header_read(Arena *arena, const FieldReader *reader, Columns columns, Text text, bool last, Dialect *dialect,
                 Layout *out, Error *error);

// The delimiters that a file may have, with the format's own first.
Texts header_delimiters(Arena *arena, const FileFormat *format);
void header_set_layout(Layout *layout, const Record *header); // what it shows of the records after it

enum { TITLE_RECORDS = 20 };
