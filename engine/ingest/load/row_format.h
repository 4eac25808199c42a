// The settings that a row file starts with, and what its table's STAGE_FILE_FORMAT does to them.
#pragma once

#include "ingest/load/file_format.h"

FileFormat row_format_default(Format format);
bool row_format_check(Job *job, const Object *table); // a format that is named need not exist yet
bool row_format_read(Job *job, Arena *arena, const Object *table, Format format, FileFormat *out);

// Whether the table has an option under which firnfs's own text in this format could mean something else.
bool row_format_could_misread(Job *job, const Object *table, Format format);

// For values that are spelt as firnfs spells them. The options that stay only settle other spellings.
void row_format_keep_values(FileFormat *format);
void row_format_set_aside(FileFormat *format); // likewise, for a whole file that firnfs wrote
