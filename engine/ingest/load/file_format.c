// Reads a file format's options.
#include "ingest/load/file_format.h"

#include "base/format/decoder.h"
#include "session/access.h"
#include "session/owner.h"
#include "session/resolve.h"

enum { LONGEST_DELIMITER = 80 };

// A lone value, as in FILE_FORMAT = (my_format), is a name too.
bool file_format_given(Job *job, const char *text, Options *given) {
    Options written = {0};
    TRY(!text || parse_only_options(job->arena, text, &written, job->error));
    FOR_EACH (option, written) option->at = NOWHERE;
    if (written.count == 1 && !written.items[0].name) written.items[0].name = "FORMAT_NAME";
    *given = (Options){0};
    return options_check(job, KIND_FILE_FORMAT, written, given);
}

static bool find_options(Job *job, const char *text, Options *given, const Object **named) {
    TRY(file_format_given(job, text, given));
    const char *name = option_text(*given, "FORMAT_NAME");
    *named = name ? resolve_text(job, KIND_FILE_FORMAT, text_of(name)) : NULL;
    return !name || (*named && access_require(job, *named, "USAGE", NOWHERE));
}

bool file_format_options(Job *job, const char *text, Options *out) {
    const Object *named;
    TRY(find_options(job, text, out, &named));
    Options inherited = named ? options_of(job, named) : (Options){0};
    FOR_EACH (option, inherited) PUSH(job->arena, *out, *option);
    return true;
}

// Besides SQL's own escapes, a delimiter may be spelt 0x5e, or with a backslash that SQL has left: \136, \x5e or \t.
static Text read_bytes(Arena *arena, const char *text) {
    Text rest = text_of(text), bytes;
    if (text_is(rest, "NONE")) return text_of("");
    if ((text_take(&rest, "0x") || text_take(&rest, "\\x")) && rest.size && hex_parse(arena, rest, &bytes))
        return bytes;
    char *end;
    long octal = text[0] == '\\' && is_digit(text[1]) ? strtol(text + 1, &end, 8) : 0;
    if (octal > 0 && octal < 0x80 && !*end) return text_of(arena_printf(arena, "%c", (char)octal));
    return text_of(same(text, "\\t")      ? "\t"
                   : same(text, "\\n")    ? "\n"
                   : same(text, "\\r")    ? "\r"
                   : same(text, "\\r\\n") ? "\r\n"
                                          : arena_text(arena, text));
}

static bool read_delimiter(Job *job, Arena *arena, Options options, const char *name, Text *setting) {
    const char *text = option_text(options, name);
    if (text) *setting = read_bytes(arena, text);
    return setting->size <= LONGEST_DELIMITER || JOB_FAIL(job, NOWHERE, "a delimiter is too long");
}

static bool read_character(Job *job, Options options, const char *name, char *setting) {
    const char *text = option_text(options, name);
    if (!text) return true;
    Text bytes = read_bytes(job->arena, text);
    *setting = (char)(bytes.size ? bytes.data[0] : 0);
    return bytes.size <= 1 || JOB_FAIL(job, NOWHERE, "%s takes one character or NONE, not '%s'", name, EXCERPT(bytes));
}

static bool read_dialect(Job *job, Arena *arena, Options options, Dialect *d) {
    d->trim = option_on(options, "TRIM_SPACE", false);
    d->keeps_last = option_on(options, "ALLOW_DUPLICATE", false);
    d->fixed_quote = option_find(options, "FIELD_OPTIONALLY_ENCLOSED_BY");
    if (option_find(options, "STRIP_OUTER_ARRAY"))
        d->arrays = option_on(options, "STRIP_OUTER_ARRAY", false) ? ARRAYS_STRIPPED : ARRAYS_KEPT;
    TRY(read_delimiter(job, arena, options, "FIELD_DELIMITER", &d->field));
    TRY(read_delimiter(job, arena, options, "RECORD_DELIMITER", &d->record));
    TRY(read_character(job, options, "FIELD_OPTIONALLY_ENCLOSED_BY", &d->quote));
    TRY(read_character(job, options, "ESCAPE", &d->escape));
    TRY(read_character(job, options, "ESCAPE_UNENCLOSED_FIELD", &d->bare_escape));
    if (d->escape == d->quote) d->escape = 0;
    if (d->field.size && d->record.size &&
        (memmem(d->field.data, d->field.size, d->record.data, d->record.size) ||
         memmem(d->record.data, d->record.size, d->field.data, d->field.size)))
        return JOB_FAIL(job, NOWHERE, "FIELD_DELIMITER and RECORD_DELIMITER cannot be part of one another");
    return true;
}

static const char *model_of(Arena *arena, const char *text) {
    return word_in("AUTO", text) ? NULL : arena_text(arena, text);
}

static void read_spellings(Arena *arena, Options options, FileFormat *format) {
    const char *decimal = option_text(options, "DECIMAL_SEPARATOR");
    const char *binary = option_text(options, "BINARY_FORMAT");
    const Option *null_if = option_find(options, "NULL_IF");
    format->empty_is_null = option_on(options, "EMPTY_FIELD_AS_NULL", format->empty_is_null);
    format->strip_nulls = option_on(options, "STRIP_NULL_VALUES", false);
    format->models = (TimeModels){model_of(arena, option_text(options, "DATE_FORMAT")),
                                  model_of(arena, option_text(options, "TIME_FORMAT")),
                                  model_of(arena, option_text(options, "TIMESTAMP_FORMAT"))};
    if (decimal) format->decimal = decimal[0];
    if (binary) format->binary = (BinaryFormat)word_index("HEX BASE64 UTF8", text_of(binary));
    if (!null_if) return;
    format->null_if = (Texts){0};
    FOR_EACH (item, null_if->items) PUSH(arena, format->null_if, text_copy(arena, text_of(item->text)));
}

bool file_format_apply(Job *job, Arena *arena, Options options, FileFormat *format) {
    const char *skip = option_text(options, "SKIP_HEADER");
    format->encoding = arena_text(arena, option_text(options, "ENCODING"));
    format->replaces_invalid =
        option_on(options, "REPLACE_INVALID_CHARACTERS", false) || option_on(options, "IGNORE_UTF8_ERRORS", false);
    format->skip_lines = skip ? strtoll(skip, NULL, 10) : 0;
    format->single_line = !option_on(options, "MULTI_LINE", true);
    format->parse_header = option_on(options, "PARSE_HEADER", false);
    format->any_field_count = !option_on(options, "ERROR_ON_COLUMN_COUNT_MISMATCH", true);
    if (!option_on(options, "SKIP_BLANK_LINES", format->blanks != BLANKS_KEPT))
        format->blanks = BLANKS_KEPT;
    else if (format->blanks == BLANKS_KEPT)
        format->blanks = BLANK_LINES_SKIPPED;
    read_spellings(arena, options, format);
    TRY(!format->encoding || encoding_check(format->encoding, job->error));
    return read_dialect(job, arena, options, &format->dialect);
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
        if (same(option->name, "BINARY_FORMAT") && !same(option->text, "HEX") &&
            ONE_OF(type, FILE_PARQUET, FILE_AVRO, FILE_ORC))
            return JOB_FAIL(job, NOWHERE, "the option BINARY_FORMAT is not for this TYPE of file format");
        if (same(option->name, "DECIMAL_SEPARATOR") && same(option->text, ","))
            return JOB_FAIL(job, NOWHERE,
                            "DECIMAL_SEPARATOR is for a table's row files, and is not supported for staged files");
    }
    return true;
}

static TimeModels session_models(Job *job) {
    Arena *arena = job->arena;
    return (TimeModels){model_of(arena, session_parameter(job->session, arena, "DATE_INPUT_FORMAT")),
                        model_of(arena, session_parameter(job->session, arena, "TIME_INPUT_FORMAT")),
                        model_of(arena, session_parameter(job->session, arena, "TIMESTAMP_INPUT_FORMAT"))};
}

// The defaults are Snowflake's.
static bool staged_format(Job *job, Options options, FileFormat *out) {
    const char *type = option_text(options, "TYPE");
    const char *compression = option_text(options, "COMPRESSION");
    *out = (FileFormat){.type = type ? (FileType)word_index(FILE_TYPE_NAMES, text_of(type)) : FILE_CSV,
                        .options = options,
                        .compression = COMPRESSION_AUTO,
                        .dialect = {FORMAT_CSV, text_of(","), text_of("\n"), .bare_escape = '\\'},
                        .empty_is_null = true};
    if (out->type == FILE_CSV) PUSH(job->arena, out->null_if, text_of("\\N"));
    if (out->type != FILE_CSV) out->dialect.format = FORMAT_JSONL;
    if (!file_format_is_typed(out)) out->session_models = session_models(job);
    TRY(check_suits_type(job, out->type, options) && file_format_apply(job, job->arena, options, out));

    // The vectorized scanner decides BINARY_AS_TEXT for itself. Without it a typed file leaves its SQL NULLs out, so a
    // null is JSON's own.
    bool vectorized = option_on(options, "USE_VECTORIZED_SCANNER", false);
    if (option_on(options, "BINARY_AS_TEXT", false) && !vectorized) out->binary = BINARY_UTF8;
    out->json_null_is_null = vectorized || !file_format_is_typed(out);
    out->local_instants = vectorized || option_on(options, "USE_LOGICAL_TYPE", false);
    if (compression && out->type != FILE_PARQUET) {
        if (!word_in(COMPRESSION_NAMES, compression))
            return JOB_FAIL(job, NOWHERE, "COMPRESSION = %s is only for Parquet", compression);
        out->compression = (Compression)word_index(COMPRESSION_NAMES, text_of(compression));
    }
    return !out->parse_header || !out->skip_lines ||
           JOB_FAIL(job, NOWHERE, "SKIP_HEADER cannot be used with PARSE_HEADER");
}

bool file_format_of(Job *job, const Object *named, FileFormat *out) {
    return staged_format(job, options_of(job, named), out);
}

bool file_format_read(Job *job, const char *text, FileFormat *out) {
    Options options;
    return file_format_options(job, text, &options) && staged_format(job, options, out);
}

bool file_format_settle(Job *job, const Object *holder, const char *option) {
    const char *text = property_get(&job->catalog, holder->id, option);
    Options given = {0};
    const Object *named;
    Authority current = job->current;
    bool ok = find_options(job, text, &given, &named);
    // A format is looked for beside its holder too.
    job->current = authority_of_owner(job, holder);
    ok = (ok || find_options(job, text, &given, &named)) && (named || staged_format(job, given, &(FileFormat){0}));
    job->current = current;
    if (!ok || !named || given.count > 1) return ok;
    property_set(&job->catalog, holder->id, option,
                 option_naming_format(job->arena, object_full_name(&job->catalog, named)));
    return true;
}
