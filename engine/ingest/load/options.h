// The options of a file format: those that staged files and row files share, and what a table's STAGE_FILE_FORMAT means
// to its row files.
#pragma once

#include "base/format/record.h"
#include "session/option.h"

// `text` is the value of a FILE_FORMAT option, or NULL. Gives its checked options, and the format that they name or
// NULL.
bool format_options_given(Job *job, const char *text, Options *given, const Object **named);
bool format_options_read(Job *job, const char *text, Options *out); // with those of the named format after them
bool format_options_delimiting(Job *job, Arena *arena, Options options, Delimiting *out);
const char *format_options_model(Options options, const char *name); // of a date or time; NULL for AUTO

typedef struct {
    // How the text is split.
    const char *encoding;
    char delimiter, quote;        // 0 where it is not set
    const Delimiting *delimiting; // of CSV, if it takes more than those two to say
    bool no_quote, no_escapes, single_line;
    int64_t skip_lines;
    bool needs_header, keeps_blank_lines, any_field_count;
    bool says_strip, strip_array; // STRIP_OUTER_ARRAY is set, and to what
    bool allows_duplicates, replaces_invalid;

    // What a field means.
    bool trim, empty_is_text, strip_nulls;
    TextList null_if;
    char decimal; // 0 where it is not set
    const char *date_format, *time_format, *timestamp_format, *binary_format;

    bool any;        // some option is set
    bool compressed; // which only the table's staged files can be
    bool own;        // the values are spelt as firnfs spells them
    bool evolves;    // a name that the table lacks is a new column; it is the loader that sets this
} FileOptions;

bool file_options_check(Job *job, const Object *table); // a format that is named need not exist yet
bool file_options_read(Job *job, Arena *arena, const Object *table, Format format, FileOptions *out);

// Whether the table has an option under which firnfs's own text in this format could mean something else.
bool file_options_could_misread(Job *job, const Object *table, Format format);

// For values that are spelt as firnfs spells them. The options that stay only settle other spellings.
void file_options_keep_values(FileOptions *options);
void file_options_set_aside(FileOptions *options); // likewise, for a whole file that firnfs wrote
