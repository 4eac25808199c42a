// Reads a file format's options into a FileFormat.
#include "stage/format.h"

#include "format/decoder.h"
#include "session/resolve.h"
#include "syntax/lexer.h"

enum { LONGEST_DELIMITER = 80 };

// Besides SQL's own escapes, a delimiter may be spelt 0x5e, or with a backslash that SQL has left: \136, \x5e or \t.
static Text read_bytes(Arena *arena, const char *text) {
    Text rest = text_of(text), bytes;
    if (text_is(rest, "NONE")) return text_of("");
    if ((text_take(&rest, "0x") || text_take(&rest, "\\x")) && rest.size && hex_parse(arena, rest, &bytes))
        return bytes;
    char *end, *one = arena_alloc(arena, 2);
    long octal = text[0] == '\\' && is_digit(text[1]) ? strtol(text + 1, &end, 8) : 0;
    if (octal > 0 && octal < 0x80 && !*end) return *one = (char)octal, text_of(one);
    return text_of(same(text, "\\t")      ? "\t"
                   : same(text, "\\n")    ? "\n"
                   : same(text, "\\r")    ? "\r"
                   : same(text, "\\r\\n") ? "\r\n"
                                          : text);
}

static Text bytes_of(Job *job, Options options, const char *name, const char *fallback) {
    const char *text = option_text(options, name);
    return read_bytes(job->arena, text ? text : fallback);
}

static bool read_character(Job *job, Options options, const char *name, const char *fallback, char *out) {
    Text bytes = bytes_of(job, options, name, fallback);
    *out = (char)(bytes.size ? bytes.data[0] : 0);
    return bytes.size <= 1 || JOB_FAIL(job, NOWHERE, "%s takes one character or NONE, not '%s'", name, EXCERPT(bytes));
}

static bool read_delimiting(Job *job, Options options, Delimiting *d) {
    d->field = bytes_of(job, options, "FIELD_DELIMITER", ",");
    d->record = bytes_of(job, options, "RECORD_DELIMITER", "\n");
    d->trim = option_on(options, "TRIM_SPACE", false);
    d->single_line = !option_on(options, "MULTI_LINE", true);
    TRY(read_character(job, options, "FIELD_OPTIONALLY_ENCLOSED_BY", "NONE", &d->quote) &&
        read_character(job, options, "ESCAPE", "NONE", &d->escape) &&
        read_character(job, options, "ESCAPE_UNENCLOSED_FIELD", "\\", &d->bare_escape));
    if (d->escape == d->quote) d->escape = 0;
    if (MAX(d->field.size, d->record.size) > LONGEST_DELIMITER)
        return JOB_FAIL(job, NOWHERE, "a delimiter is too long");
    if (d->field.size && d->record.size &&
        (memmem(d->field.data, d->field.size, d->record.data, d->record.size) ||
         memmem(d->record.data, d->record.size, d->field.data, d->field.size)))
        return JOB_FAIL(job, NOWHERE, "FIELD_DELIMITER and RECORD_DELIMITER cannot be part of one another");
    delimiting_prepare(d);
    return true;
}

static const char *unless_auto(const char *format) {
    return word_in("AUTO", format) ? NULL : format;
}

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
        if (same(option->name, "DECIMAL_SEPARATOR") && same(option->text, ","))
            return JOB_FAIL(job, NOWHERE,
                            "DECIMAL_SEPARATOR is for a table's row files, and is not supported for staged files");
    }
    return true;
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
                        .date_format = unless_auto(option_text(options, "DATE_FORMAT")),
                        .time_format = unless_auto(option_text(options, "TIME_FORMAT")),
                        .timestamp_format = unless_auto(option_text(options, "TIMESTAMP_FORMAT")),
                        .binary_format = binary ? binary : "HEX"};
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
           read_delimiting(job, options, &out->delimiting);
}

// A lone value, as in FILE_FORMAT = (my_format), is a name too.
static bool read_given(Job *job, const char *text, Options *given, const Object **named) {
    Options written = {0};
    TRY(!text || parse_only_options(job->arena, text, &written, job->error));
    FOR_EACH (option, written) option->at = NOWHERE;
    if (written.count == 1 && !written.items[0].name) written.items[0].name = "FORMAT_NAME";
    TRY(options_check(job, KIND_FILE_FORMAT, written, given));
    const char *name = option_text(*given, "FORMAT_NAME");
    *named = name ? resolve_text(job, KIND_FILE_FORMAT, text_of(name)) : NULL;
    return !name || (*named && access_require(job, *named, "USAGE", NOWHERE));
}

bool file_format_of(Job *job, const Object *named, FileFormat *out) {
    return from_options(job, options_of(job, named), out);
}

bool file_format_read(Job *job, const char *text, FileFormat *out) {
    Options given = {0};
    const Object *named;
    TRY(read_given(job, text, &given, &named));
    Options inherited = named ? options_of(job, named) : (Options){0};
    FOR_EACH (option, inherited) PUSH(job->arena, given, *option);
    return from_options(job, given, out);
}

bool file_format_settle(Job *job, const Object *holder, const char *option) {
    const char *text = property_get(&job->catalog, holder->id, option);
    Options given = {0};
    const Object *named;
    Current current = job->current;
    bool ok = read_given(job, text, &given, &named);
    // A format is looked for beside its holder too.
    job->current = current_for_owner(&job->catalog, holder);
    ok = (ok || (given.count = 0, read_given(job, text, &given, &named))) &&
         (named || from_options(job, given, &(FileFormat){0}));
    job->current = current;
    if (!ok || !named || given.count > 1) return ok;
    property_set(&job->catalog, holder->id, option,
                 option_naming_format(job->arena, object_full_name(&job->catalog, named)));
    return true;
}

const char *file_format_for(const FileFormat *format, Type type) {
    return type.kind == TYPE_DATE    ? format->date_format
           : type.kind == TYPE_TIME  ? format->time_format
           : type_is_timestamp(type) ? format->timestamp_format
                                     : NULL;
}
