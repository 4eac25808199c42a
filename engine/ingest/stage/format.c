// Reads a file format's options into a FileFormat.
#include "ingest/stage/format.h"

#include "base/format/decoder.h"
#include "ingest/load/options.h"
#include "ingest/stage/arrow.h"
#include "session/owner.h"
#include "session/resolve.h"

static bool check_suits_type(Job *job, FileType type, Options options) {
    static const char *const only[] = {
        [FILE_CSV] = "FIELD_DELIMITER RECORD_DELIMITER FIELD_OPTIONALLY_ENCLOSED_BY ESCAPE ESCAPE_UNENCLOSED_FIELD "
                     "SKIP_HEADER PARSE_HEADER "
                     "SKIP_BLANK_LINES ERROR_ON_COLUMN_COUNT_MISMATCH EMPTY_FIELD_AS_NULL ENCODING",
        [FILE_JSON] = "STRIP_OUTER_ARRAY STRIP_NULL_VALUES",
        [FILE_AVRO] = "",
        [FILE_ORC] = "",
        [FILE_XML] = "PRESERVE_SPACE STRIP_OUTER_ELEMENT DISABLE_AUTO_CONVERT DISABLE_SNOWFLAKE_DATA",
        [FILE_PARQUET] = "BINARY_AS_TEXT USE_LOGICAL_TYPE USE_VECTORIZED_SCANNER SNAPPY_COMPRESSION"};
    FOR_EACH (option, options) {
        for (FileType other = FILE_CSV; other <= FILE_XML; other++)
            if (other != type && word_in(only[other], option->name))
                return JOB_FAIL(job, NOWHERE, "the option %s is not for this TYPE of file format", option->name);
        if (same(option->name, "BINARY_FORMAT") && !same(option->text, "HEX") &&
            ONE_OF(type, FILE_PARQUET, FILE_AVRO, FILE_ORC))
            return JOB_FAIL(job, NOWHERE, "the option BINARY_FORMAT is not for this TYPE of file format");
        if (same(option->name, "DECIMAL_SEPARATOR") && same(option->text, ","))
            return JOB_FAIL(job, NOWHERE,
                            "DECIMAL_SEPARATOR is for a table's row files, and is not supported for staged files");
    }
    return true;
}

// The vectorized scanner decides this and USE_LOGICAL_TYPE for itself.
static bool reads_binary_as_text(Options options) {
    return option_on(options, "BINARY_AS_TEXT", false) && !option_on(options, "USE_VECTORIZED_SCANNER", false);
}

static bool from_options(Job *job, Options options, FileFormat *out) {
    const char *type = option_text(options, "TYPE"), *compression = option_text(options, "COMPRESSION"),
               *skip = option_text(options, "SKIP_HEADER"), *encoding = option_text(options, "ENCODING"),
               *binary = option_text(options, "BINARY_FORMAT");
    *out = (FileFormat){.type = type ? (FileType)word_index(FILE_TYPE_NAMES, text_of(type)) : FILE_CSV,
                        .options = options,
                        .compression = COMPRESSION_AUTO,
                        .skip_header = skip ? strtoll(skip, NULL, 10) : 0,
                        .parse_header = option_on(options, "PARSE_HEADER", false),
                        .empty_is_null = option_on(options, "EMPTY_FIELD_AS_NULL", true),
                        .skip_blank_lines = option_on(options, "SKIP_BLANK_LINES", false),
                        .replace_invalid = option_on(options, "REPLACE_INVALID_CHARACTERS", false) ||
                                           option_on(options, "IGNORE_UTF8_ERRORS", false),
                        .strip_nulls = option_on(options, "STRIP_NULL_VALUES", false),
                        .date_format = format_options_model(options, "DATE_FORMAT"),
                        .time_format = format_options_model(options, "TIME_FORMAT"),
                        .timestamp_format = format_options_model(options, "TIMESTAMP_FORMAT"),
                        .binary_format = binary ? binary : "HEX"};
    if (reads_binary_as_text(options)) out->binary_format = "UTF8";
    if (compression && out->type != FILE_PARQUET) {
        if (!word_in(COMPRESSION_NAMES, compression))
            return JOB_FAIL(job, NOWHERE, "COMPRESSION = %s is only for Parquet", compression);
        out->compression = (Compression)word_index(COMPRESSION_NAMES, text_of(compression));
    }
    if (out->parse_header && out->skip_header)
        return JOB_FAIL(job, NOWHERE, "SKIP_HEADER cannot be used with PARSE_HEADER");
    const Option *null_if = option_find(options, "NULL_IF");
    if (!null_if && out->type == FILE_CSV) PUSH(job->arena, out->null_if, text_of("\\N"));
    if (null_if)
        FOR_EACH (item, null_if->items) PUSH(job->arena, out->null_if, text_of(item->text));
    return check_suits_type(job, out->type, options) && (!encoding || encoding_check(encoding, job->error)) &&
           format_options_delimiting(job, job->arena, options, &out->delimiting);
}

bool file_format_of(Job *job, const Object *named, FileFormat *out) {
    return from_options(job, options_of(job, named), out);
}

bool file_format_read(Job *job, const char *text, FileFormat *out) {
    Options options;
    return format_options_read(job, text, &options) && from_options(job, options, out);
}

bool file_format_settle(Job *job, const Object *holder, const char *option) {
    const char *text = property_get(&job->catalog, holder->id, option);
    Options given = {0};
    const Object *named;
    Authority current = job->current;
    bool ok = format_options_given(job, text, &given, &named);
    // A format is looked for beside its holder too.
    job->current = authority_of_owner(job, holder);
    ok = (ok || format_options_given(job, text, &given, &named)) &&
         (named || from_options(job, given, &(FileFormat){0}));
    job->current = current;
    if (!ok || !named || given.count > 1) return ok;
    property_set(&job->catalog, holder->id, option,
                 option_naming_format(job->arena, object_full_name(&job->catalog, named)));
    return true;
}

bool file_format_lists_null(const FileFormat *format, Text text) {
    FOR_EACH (word, format->null_if)
        if (text_equal(*word, text)) return true;
    return false;
}

// NULL_IF is for a field as it is written, so \\N is text where \N is not.
bool file_format_means_null(const FileFormat *format, const Cell *cell) {
    return (!cell->text.size && !cell->quoted && format->empty_is_null) || file_format_lists_null(format, cell->raw);
}

bool file_format_shows_nulls(const FileFormat *format) {
    return !file_format_is_typed(format) || option_on(format->options, "USE_VECTORIZED_SCANNER", false);
}

const char *file_format_request(Job *job, const FileFormat *format) {
    bool vectorized = option_on(format->options, "USE_VECTORIZED_SCANNER", false);
    const char *logical = vectorized ? "TRUE" : option_text(format->options, "USE_LOGICAL_TYPE");
    return arena_printf(job->arena, "\"binary_as_text\":%d,\"vectorized\":%d,\"logical_types\":%s,\"zone\":%s",
                        reads_binary_as_text(format->options), vectorized,
                        logical ? text_lower_ascii(job->arena, text_of(logical)) : "null",
                        arrow_string(job->arena, session_parameter(job->session, job->arena, "TIMEZONE")));
}

const char *file_format_for(const FileFormat *format, Type type) {
    return type.kind == TYPE_DATE    ? format->date_format
           : type.kind == TYPE_TIME  ? format->time_format
           : type_is_timestamp(type) ? format->timestamp_format
                                     : NULL;
}
