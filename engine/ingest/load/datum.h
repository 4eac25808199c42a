// A value of another database, with the type that its source declares, on its way into a column.
//
// A row file is written by people, so ingest/load/field.h looks at each field to learn how it is spelt. A change is
// written by a program that says what it means. So a datum is converted by its type alone, and no format option applies
// to it.
#pragma once

#include "base/value/cast.h"

typedef struct {
    Type type; // TYPE_NULL for SQL NULL, and for a numeral whose source declares no type
    Value value;
    bool is_numeral; // the value is a number's text, which may have more digits than any type holds
    bool inferred;   // the source has no schema, so the type is only that of the JSON
} Datum;

#define NULL_DATUM ((Datum){.value = NULL_VALUE})

Datum datum_of(TypeKind kind, Value value);
Datum datum_numeral(Type declared, Text digits);
Type datum_decimal_type(int64_t precision, int64_t scale); // the type that holds such a decimal

// Reads ISO 8601 as `kind`, which is DATE, TIME, TIMESTAMP_NTZ or TIMESTAMP_TZ.
bool datum_parse_moment(Text text, TypeKind kind, Datum *out, Error *error);
bool datum_parse_json(const Conversion *with, Text text, Datum *out);

bool datum_cast(const Conversion *with, Datum datum, Type to, Value *out);
bool datum_add_json(const Conversion *with, Datum datum, Buffer *out); // canonical; SQL NULL is `undefined`
