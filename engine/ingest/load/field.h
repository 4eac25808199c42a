// One field of a file to a column's value. A lenient format reads the usual spellings too; an ambiguous one is an error
// that names the option that settles it.
#pragma once

#include "base/value/cast.h"
#include "base/value/moment.h"
#include "ingest/load/file_format.h"

typedef struct {
    const FileFormat *format;
    Conversion with;

    // What the file has shown so far settles later fields, and may contradict earlier ones.
    bool header_alike; // AUTHOR_ALIKE
    DateOrder order;
    char decimal;
} FieldReader;

bool field_read(FieldReader *reader, const Cell *cell, Type type, Value *out);

// A value that was computed from fields. Only its text is read by the format, and none of that is NULL.
bool field_convert(FieldReader *reader, Type from, Type to, Value *value);
