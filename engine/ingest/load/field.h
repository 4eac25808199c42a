// One field of a file to a column's value. The usual spellings are read; an ambiguous one is an error that names the
// option that settles it.
#pragma once

#include "base/format/record.h"
#include "base/value/cast.h"
#include "base/value/moment.h"
#include "ingest/load/options.h"

// What the file has shown so far settles later fields, and may contradict earlier ones.
typedef struct {
    const FileOptions *options;
    Conversion with;
    Dialect dialect;
    bool header_alike; // AUTHOR_ALIKE
    DateOrder order;
    char decimal;
} FieldReader;

bool field_read(FieldReader *reader, const Cell *cell, Type type, Value *out);
