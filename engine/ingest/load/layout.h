// Which column each field of a record goes to: by its place, or by its name.
#pragma once

#include "base/map.h"
#include "ingest/load/file_format.h"
#include "store/table.h"

// Of CSV or TSV.
typedef struct {
    Indexes columns; // for each field, its column; -1 where the field is to be left out
    int optional;    // how many of the last fields a record may lack
    bool padded;     // and must leave empty, as spreadsheets do after a header's last name
    bool has_header;

    // Of a row file.
    size_t skip; // the bytes and lines before the data
    int64_t lines;
    bool spaced;     // the header has a space after each delimiter
    Texts new_names; // of the columns that the table is to gain, which are numbered after its own
} Layout;

void layout_note_padding(Layout *layout); // the fields at the end that have no column are such
bool layout_check_count(const Layout *layout, const FileFormat *format, const Record *record, Error *error);

// A name as a table made from a file spells it: upper case, with underscores for spaces and hyphens.
const char *column_loose_name(Arena *arena, Text name);

// Or -1. A column that has the very name comes before any other, and one whose name is NULL is never found.
int column_named(Columns columns, Text name, NameMatch match);

// The same for a key of JSON, which will come again. The map is zeroed at first, and freed with map_free_with(free).
// Between two calls, columns may only be added.
int column_keyed(Map *known, Columns columns, Text key, NameMatch match);
