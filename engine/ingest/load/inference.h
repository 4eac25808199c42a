// The columns that records have, and the types that hold their values. A type is TYPE_NULL until a value is seen.
#pragma once

#include "ingest/load/layout.h"

// The type of a value in the spelling that it would be written back in: 007, +1 and 1e3 are text.
Type type_of_text(Text text);
Type type_of_json(Text json); // likewise, but a string is never a number
Type type_of_cell(const FileFormat *format, const Cell *cell);

// The narrowest type that holds the values of both.
Type type_holding(const FileFormat *format, Type a, Type b);
Type type_to_declare(Type held); // with room for longer numbers

typedef struct {
    const FileFormat *format;
    Arena arena;
    Columns columns;
    Map keys;
    bool overflowed; // a column was left out, since there were too many
} Inference;

void inference_free(Inference *inference);
int inference_find(Inference *inference, Text name, Error *error); // it is added if it is new; or -1

// The layout is for a record that is not an object.
bool inference_add_record(Inference *inference, const Record *record, const Layout *layout, Error *error);
