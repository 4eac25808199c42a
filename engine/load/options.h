// A table's STAGE_FILE_FORMAT, which settles what a file leaves ambiguous.
// Only the job's thread may call.
#pragma once

#include "session/job.h"

typedef struct {
    char delimiter, quote, decimal; // 0 where it is not set
    bool no_quote, no_escapes, trim;
    bool evolves; // a name that the table lacks is a new column; it is the loader that sets this
    int64_t skip_lines;
    const char *encoding, *date_format, *time_format, *timestamp_format;
    TextList null_if;
} FileOptions;

// `text` is the option's value with its parentheses, or NULL.
bool file_options_read(Job *job, Arena *arena, const char *text, FileOptions *out);
