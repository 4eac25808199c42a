// All the settings by which a file is read. A staged file has just those that its options give. A row file starts from
// other defaults, and the rest of its settings are sniffed (ingest/load/row_file.h). The job must be reading.
#pragma once

#include "base/format/compress.h"
#include "base/format/record.h"
#include "session/option.h"

typedef enum { FILE_CSV, FILE_JSON, FILE_PARQUET, FILE_AVRO, FILE_ORC, FILE_XML } FileType;
#define FILE_TYPE_NAMES "CSV JSON PARQUET AVRO ORC XML"

typedef enum { BINARY_HEX, BINARY_BASE64, BINARY_UTF8 } BinaryFormat;

typedef enum {
    BLANKS_KEPT,
    BLANK_LINES_SKIPPED,
    BLANK_ROWS_SKIPPED, // with delimiters and spaces too
} Blanks;

typedef enum {
    NAMES_EXACT,
    NAMES_IN_ANY_CASE, // of ASCII
    NAMES_LOOSE,       // in any case and spacing
} NameMatch;

// The format models of dates and times. Each is NULL for AUTO.
typedef struct {
    const char *date, *time, *timestamp;
} TimeModels;

typedef struct {
    // Of a staged file.
    FileType type;
    Options options; // for the settings of one type alone
    Compression compression;
    bool local_instants; // those of a typed file are shown in the session's time zone, and not in UTC

    // From bytes to records.
    const char *encoding;
    bool replaces_invalid;
    Dialect dialect;
    int64_t skip_lines;
    bool single_line;
    Blanks blanks;

    // From fields to columns.
    bool parse_header, any_field_count;
    NameMatch names;

    // From text to values.
    bool empty_is_null, strip_nulls;
    bool json_null_is_null; // in a VARIANT too
    Texts null_if;
    TimeModels models, session_models;
    BinaryFormat binary;
    bool truncates; // text that is too long for its column
    bool lenient;   // the spellings that people use are read too
    char decimal;   // among those; 0 where it is not set
    bool own;       // the values are spelt as firnfs spells them

    // What the sniffing of a row file goes by.
    bool has_options, fixed_delimiter, no_escapes;
    bool compressed; // which only the table's staged files can be
    bool evolves;    // a name that the table lacks is a new column
} FileFormat;

// An unloaded SQL NULL. To other programs it is JSON's null, which is the nearest that JSON has.
#define JSON_SQL_NULL "null\t"

// `text` is the value of a FILE_FORMAT option, or NULL for the default.
bool file_format_read(Job *job, const char *text, FileFormat *out);
bool file_format_of(Job *job, const Object *named, FileFormat *out);

// Checks an object's own format, and gives one that is named its full name, so that it means the same from anywhere.
bool file_format_settle(Job *job, const Object *holder, const char *option);

// For formats with other defaults. The first gives the checked options, with those of a named format after them. The
// second changes the settings that they name, and leaves what it keeps of them in `arena`.
bool file_format_options(Job *job, const char *text, Options *out);
bool file_format_given(Job *job, const char *text, Options *out); // without looking for a named format
bool file_format_apply(Job *job, Arena *arena, Options options, FileFormat *format);

// Whether its files say the types of their values, and are read by the helper process.
static inline bool file_format_is_typed(const FileFormat *format) {
    return ONE_OF(format->type, FILE_PARQUET, FILE_AVRO, FILE_ORC);
}

static inline bool file_format_lists_null(const FileFormat *format, Text text) {
    FOR_EACH (word, format->null_if)
        if (text_equal(*word, text)) return true;
    return false;
}

// Of CSV or TSV. NULL_IF is for a field of CSV as it is written, so \\N is text where \N is not.
static inline bool file_format_means_null(const FileFormat *format, const Cell *cell) {
    if (cell->null || (!cell->text.size && !cell->quoted && format->empty_is_null)) return true;
    return file_format_lists_null(format,
                                  cell->escaped && format->dialect.format == FORMAT_CSV ? cell->raw : cell->text);
}

static inline const char *time_model(const TimeModels *models, Type type) {
    if (type.kind == TYPE_DATE) return models->date;
    if (type.kind == TYPE_TIME) return models->time;
    return type_is_timestamp(type) ? models->timestamp : NULL;
}
