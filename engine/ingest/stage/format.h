// File formats, from their options. The job must be reading.
#pragma once

#include "base/format/compress.h"
#include "base/format/record.h"
#include "session/option.h"

typedef enum { FILE_CSV, FILE_JSON, FILE_PARQUET, FILE_AVRO, FILE_ORC, FILE_XML } FileType;
#define FILE_TYPE_NAMES "CSV JSON PARQUET AVRO ORC XML"

typedef struct {
    FileType type;
    Options options; // checked; the flags are read from here
    Compression compression;
    Delimiting delimiting;
    int64_t skip_header;
    bool parse_header, empty_is_null, skip_blank_lines, replace_invalid, strip_nulls;
    Texts null_if;
    const char *date_format, *time_format, *timestamp_format; // NULL for AUTO
    const char *binary_format;
} FileFormat;

// An unloaded SQL NULL. To other programs it is JSON's null, which is the nearest that JSON has.
#define JSON_SQL_NULL "null\t"

// Whether its files say the types of their values, and are read by the helper process.
static inline bool file_format_is_typed(const FileFormat *format) {
    return ONE_OF(format->type, FILE_PARQUET, FILE_AVRO, FILE_ORC);
}

bool file_format_lists_null(const FileFormat *format, Text text);        // in NULL_IF
bool file_format_means_null(const FileFormat *format, const Cell *cell); // of CSV
bool file_format_shows_nulls(const FileFormat *format);                  // as members of its records
const char *file_format_request(Job *job,
                                const FileFormat *format); // what the helper needs to know, as members of JSON

// `text` is the value of a FILE_FORMAT option, or NULL for the default.
bool file_format_read(Job *job, const char *text, FileFormat *out);
bool file_format_of(Job *job, const Object *named, FileFormat *out);

// Checks an object's own format, and gives one that is named its full name, so that it means the same from anywhere.
bool file_format_settle(Job *job, const Object *holder, const char *option);

const char *file_format_for(const FileFormat *format, Type type); // of a date, time or timestamp
