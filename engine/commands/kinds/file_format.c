// File formats. ingest/load/file_format.c gives their options meaning.
#include "ingest/load/file_format.h"
#include "base/value/json.h"
#include "commands/kinds/common.h"

static const OptionSpec OPTIONS[] = {
    {"TYPE", TAKES_WORD, NULL, FILE_TYPE_NAMES},
    {"FORMAT_NAME", TAKES_TEXT},
    {"COMPRESSION", TAKES_WORD, NULL, "AUTO NONE GZIP ZSTD DEFLATE RAW_DEFLATE SNAPPY"},
    {"FILE_EXTENSION", TAKES_TEXT},
    {"RECORD_DELIMITER", TAKES_TEXT},
    {"ESCAPE", TAKES_TEXT},
    {"ESCAPE_UNENCLOSED_FIELD", TAKES_TEXT},
    {"BINARY_FORMAT", TAKES_WORD, NULL, "HEX BASE64 UTF8"},
    {"PARSE_HEADER", TAKES_BOOLEAN},
    {"SKIP_BLANK_LINES", TAKES_BOOLEAN},
    {"MULTI_LINE", TAKES_BOOLEAN},
    {"ERROR_ON_COLUMN_COUNT_MISMATCH", TAKES_BOOLEAN},
    {"EMPTY_FIELD_AS_NULL", TAKES_BOOLEAN},
    {"REPLACE_INVALID_CHARACTERS", TAKES_BOOLEAN},
    {"IGNORE_UTF8_ERRORS", TAKES_BOOLEAN},
    {"STRIP_OUTER_ARRAY", TAKES_BOOLEAN},
    {"STRIP_NULL_VALUES", TAKES_BOOLEAN},
    {"BINARY_AS_TEXT", TAKES_BOOLEAN},
    {"USE_LOGICAL_TYPE", TAKES_BOOLEAN},
    {"USE_VECTORIZED_SCANNER", TAKES_BOOLEAN},
    {"SNAPPY_COMPRESSION", TAKES_BOOLEAN},
    {"SKIP_BYTE_ORDER_MARK", TAKES_WORD, NULL, "TRUE"},
    {"VALIDATE_UTF8", TAKES_WORD, NULL, "TRUE"},
    {"ENABLE_OCTAL", TAKES_WORD, NULL, "FALSE"},
    {"ALLOW_DUPLICATE", TAKES_BOOLEAN},
    {"PRESERVE_SPACE", TAKES_BOOLEAN},
    {"STRIP_OUTER_ELEMENT", TAKES_BOOLEAN},
    {"DISABLE_AUTO_CONVERT", TAKES_BOOLEAN},
    {"DISABLE_SNOWFLAKE_DATA", TAKES_BOOLEAN},
    {"FIELD_DELIMITER", TAKES_TEXT},
    {"FIELD_OPTIONALLY_ENCLOSED_BY", TAKES_TEXT},
    {"SKIP_HEADER", TAKES_INTEGER, "0", .most = 1000000},
    {"ENCODING", TAKES_TEXT},
    {"DATE_FORMAT", TAKES_TEXT},
    {"TIME_FORMAT", TAKES_TEXT},
    {"TIMESTAMP_FORMAT", TAKES_TEXT},
    {"DECIMAL_SEPARATOR", TAKES_CHOICE, NULL, ". ,"},
    {"TRIM_SPACE", TAKES_BOOLEAN, "FALSE"},
    {"NULL_IF", TAKES_LIST},
};

static bool options_changed(Job *job, const Object *format, const Options *given) {
    if (option_find(*given, "FORMAT_NAME")) return JOB_FAIL(job, NOWHERE, "a file format cannot have FORMAT_NAME");
    return file_format_of(job, format, &(FileFormat){0});
}

static Value format_attribute(Job *job, const Object *format, const char *column) {
    const char *type = STATE_GET(FileFormatState, &job->catalog, format->id, TYPE);
    if (same(column, "type")) return value_string(type ? type : "CSV");
    if (!same(column, "format_options")) return NULL_VALUE;
    SCOPED_BUFFER(json);
    Options options = options_of(job, format);
    FOR_EACH (option, options) {
        buffer_printf(&json, "%s\"%s\":", json.size ? "," : "", option->name);
        json_print_string(&json, text_of(option->text));
    }
    return value_string(arena_printf(job->arena, "{%s}", buffer_string(&json)));
}

const Kind FILE_FORMAT_KIND = {
    .keyword = "FILE FORMAT",
    .plural = "FILE FORMATS",
    .noun = "file format",
    .parent = KIND_SCHEMA,
    .names = KIND_FILE_FORMAT,
    KIND_OPTIONS(OPTIONS),
    .privileges = "USAGE",
    .show_columns = "created_on:t name database_name schema_name type owner comment format_options owner_role_type",
    .description = "property property_type property_value property_default",
    .described_by = BY_PROPERTIES,
    .traits = MAY_BE_CLONED | MAY_BE_TEMPORARY | NAMED_IN_QUERIES,
    .options_changed = options_changed,
    .attribute = format_attribute,
    .ddl_rank = DDL_FORMATS,
    .export = export_before_rows,
};
