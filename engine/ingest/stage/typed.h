// The values of Parquet, ORC, Avro and Iceberg, which the helper process gives as Arrow's arrays.
#pragma once

#include "base/format/arrow_reader.h"
#include "ingest/load/filler.h"

// A value as a VARIANT has it. A struct is an object that leaves out its NULLs, and a map one that keeps them. Dates
// and times are strings with every digit, and binary values are hex.
bool typed_json(const FileFormat *format, const Conversion *with, const ArrowArray *array, int64_t row, Text *out);

// Gives back the fields that structs leave out for being NULL, where `type` has a structured OBJECT, which needs all.
Text typed_with_nulls(const Conversion *with, Type type, Text json);

bool typed_fill(Filler *filler, const ArrowArray *records, int64_t row); // each field, by its name
Type typed_column_type(const FileFormat *format, const ArrowArray *array);
