// How a delimited file starts: its delimiter, a title, and its header.
#pragma once

#include "ingest/load/field.h"
#include "store/table.h"

typedef struct {
    size_t skip; // the bytes and lines before the data
    int64_t lines;
    bool has_header;
    bool spaced;     // the header has a space after each delimiter
    Indexes columns; // for each field, its column; -1 where the field is to be left out
    Texts new_names; // of the columns that the table is to gain, which are numbered after its own
} Layout;

// The column that a header's or a key's text names, in any letter case and spacing. -1 if there is none.
int header_find_column(Arena *arena, Columns columns, Text name);

// A name as a table made from a file spells it: upper case, with underscores for spaces and hyphens.
const char *header_column_name(Arena *arena, Text name);

// The name that a new table gives a column that its file leaves unnamed, as pandas does its index.
const char *header_unnamed(Arena *arena, int index);
// Whether every field but the first that has any text starts with a space, as in "1, a, b".
bool record_is_spaced(const Record *record);

// Looks at the whole records in `text`, and sets the reader's dialect.
Scan header_read(Arena *arena, FieldReader *reader, Columns columns, Text text, bool last, Layout *out, Error *error);

#define DELIMITERS ",;\t|"
enum { TITLE_RECORDS = 20 };
