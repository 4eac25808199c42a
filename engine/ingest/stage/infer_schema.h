// The columns that a staged file has, and the types that hold their values.
#pragma once

#include "ingest/load/inference.h"
#include "ingest/stage/reader.h"

typedef struct {
    const FileFormat *format;
    int64_t most_records; // 0 for all
    bool skips_bad_records;
} Sampling;

// A file that cannot be read fails it, with the file's name. `out` then has what was found before that.
bool infer_file(Job *job, Sampling sampling, const Place *place, const StagedFile *file, Inference *out);

// What several files have. For each column, `files` has the names of those that have it.
typedef struct {
    Inference all;
    LIST(TextList) files;
    int file_count; // of those that have any column
} Schema;

bool schema_add(Schema *schema, const Inference *file, const char *name, Error *error);
static inline void schema_free(Schema *schema) {
    inference_free(&schema->all);
}
