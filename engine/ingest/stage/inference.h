// The columns that staged files have, and the types that hold their values.
#pragma once

#include "ingest/stage/reader.h"

typedef struct {
    const char *name;
    Type type; // TYPE_NULL while no value has been seen
    bool nullable;
    TextList files; // that have it
} InferredColumn;

typedef struct {
    Job *job;
    const FileFormat *format;
    bool ignore_case;     // the names are put in upper case
    int64_t most_records; // of each file; 0 for all
    bool skips_bad_records;
    bool overflowed; // a column was left out, since there were too many
    int file_count;  // of those that have named a column
    const char *last_file;
    LIST(InferredColumn) columns;
    Map places; // of the columns, by name; the caller frees it
} Inference;

// A file that cannot be read fails it, with the file's name.
bool inference_add_file(Inference *inference, const Place *place, const StagedFile *file);
