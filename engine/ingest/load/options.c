// Reads the options of file formats.
#include "ingest/load/options.h"

#include "base/format/decoder.h"
#include "base/value/moment.h"
#include "session/access.h"
#include "session/owner.h"
#include "session/resolve.h"

enum { LONGEST_DELIMITER = 80 };

// A lone value, as in FILE_FORMAT = (my_format), is a name too.
static bool parse_given(Job *job, const char *text, Options *given) {
    Options written = {0};
    TRY(!text || parse_only_options(job->arena, text, &written, job->error));
    FOR_EACH (option, written) option->at = NOWHERE;
    if (written.count == 1 && !written.items[0].name) written.items[0].name = "FORMAT_NAME";
    *given = (Options){0};
    return options_check(job, KIND_FILE_FORMAT, written, given);
}

bool format_options_given(Job *job, const char *text, Options *given, const Object **named) {
    TRY(parse_given(job, text, given));
    const char *name = option_text(*given, "FORMAT_NAME");
    *named = name ? resolve_text(job, KIND_FILE_FORMAT, text_of(name)) : NULL;
    return !name || (*named && access_require(job, *named, "USAGE", NOWHERE));
}

bool format_options_read(Job *job, const char *text, Options *out) {
    const Object *named;
    TRY(format_options_given(job, text, out, &named));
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

static Text bytes_of(Arena *arena, Options options, const char *name, const char *fallback) {
    const char *text = option_text(options, name);
    return read_bytes(arena, text ? text : fallback);
}

static bool read_character(Job *job, Options options, const char *name, const char *fallback, char *out) {
    Text bytes = bytes_of(job->arena, options, name, fallback);
    *out = (char)(bytes.size ? bytes.data[0] : 0);
    return bytes.size <= 1 || JOB_FAIL(job, NOWHERE, "%s takes one character or NONE, not '%s'", name, EXCERPT(bytes));
}

bool format_options_delimiting(Job *job, Arena *arena, Options options, Delimiting *d) {
    d->field = bytes_of(arena, options, "FIELD_DELIMITER", ",");
    d->record = bytes_of(arena, options, "RECORD_DELIMITER", "\n");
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

const char *format_options_model(Options options, const char *name) {
    const char *model = option_text(options, name);
    return word_in("AUTO", model) ? NULL : model;
}

// Where no option says otherwise, a row file has double quotes and no escape, unlike a staged one.
static bool read_delimiters(Job *job, Arena *arena, Options options, Format format, FileOptions *out) {
    Delimiting *d = NEW(arena, Delimiting);
    TRY(format_options_delimiting(job, arena, options, d));
    bool says_quote = option_find(options, "FIELD_OPTIONALLY_ENCLOSED_BY");
    bool says_escape = option_find(options, "ESCAPE_UNENCLOSED_FIELD");
    out->quote = d->quote;
    out->no_quote = says_quote && !d->quote;
    out->no_escapes = says_escape && d->bare_escape != '\\';
    if (format != FORMAT_CSV) return true;

    if (!says_quote) d->quote = '"';
    if (!says_escape) d->bare_escape = 0;
    if (d->escape == d->quote) d->escape = 0;
    bool simple = d->field.size == 1 && d->field.data[0] > 0 && !strchr("\r\n", d->field.data[0]) &&
                  delimiting_is_by_lines(d) && !d->escape && !d->bare_escape;
    if (!simple || option_find(options, "FIELD_DELIMITER"))
        out->delimiter = (char)(d->field.size ? d->field.data[0] : ',');
    delimiting_prepare(d);
    if (!simple) out->delimiting = d;
    return true;
}

static void read_spellings(Arena *arena, Options options, Format format, FileOptions *out) {
    const char *decimal = option_text(options, "DECIMAL_SEPARATOR");
    const Option *null_if = option_find(options, "NULL_IF");
    out->trim = option_on(options, "TRIM_SPACE", false);
    out->empty_is_text = !option_on(options, "EMPTY_FIELD_AS_NULL", format == FORMAT_CSV);
    out->strip_nulls = option_on(options, "STRIP_NULL_VALUES", false);
    out->decimal = (char)(decimal ? decimal[0] : 0);
    out->date_format = arena_text(arena, format_options_model(options, "DATE_FORMAT"));
    out->time_format = arena_text(arena, format_options_model(options, "TIME_FORMAT"));
    out->timestamp_format = arena_text(arena, format_options_model(options, "TIMESTAMP_FORMAT"));
    out->binary_format = arena_text(arena, option_text(options, "BINARY_FORMAT"));
    if (null_if)
        FOR_EACH (item, null_if->items) PUSH(arena, out->null_if, arena_text(arena, item->text));
}

static bool from_options(Job *job, Arena *arena, Options options, Format format, FileOptions *out) {
    const char *skip = option_text(options, "SKIP_HEADER"), *compression = option_text(options, "COMPRESSION");
    *out = (FileOptions){.encoding = arena_text(arena, option_text(options, "ENCODING")),
                         .single_line = !option_on(options, "MULTI_LINE", true),
                         .skip_lines = skip ? strtoll(skip, NULL, 10) : 0,
                         .needs_header = option_on(options, "PARSE_HEADER", false),
                         .keeps_blank_lines = format != FORMAT_JSONL && !option_on(options, "SKIP_BLANK_LINES", true),
                         .any_field_count = !option_on(options, "ERROR_ON_COLUMN_COUNT_MISMATCH", true),
                         .says_strip = option_find(options, "STRIP_OUTER_ARRAY"),
                         .strip_array = option_on(options, "STRIP_OUTER_ARRAY", false),
                         .allows_duplicates = option_on(options, "ALLOW_DUPLICATE", false),
                         .replaces_invalid = option_on(options, "REPLACE_INVALID_CHARACTERS", false) ||
                                             option_on(options, "IGNORE_UTF8_ERRORS", false),
                         .any = options.count,
                         .compressed = compression && !word_in("AUTO NONE", compression)};
    read_spellings(arena, options, format, out);
    return !options.count || ((!out->encoding || encoding_check(out->encoding, job->error)) &&
                              read_delimiters(job, arena, options, format, out));
}

static const char *format_of(Job *job, const Object *table) {
    return STATE_GET(TableState, &job->catalog, table->id, STAGE_FILE_FORMAT);
}

bool file_options_check(Job *job, const Object *table) {
    Options given;
    return parse_given(job, format_of(job, table), &given) &&
           from_options(job, job->arena, given, FORMAT_CSV, &(FileOptions){0});
}

// A named format is the table's affair, so it is looked for beside the table, with the rights of its owner.
bool file_options_read(Job *job, Arena *arena, const Object *table, Format format, FileOptions *out) {
    const char *text = format_of(job, table);
    Options options = {0};
    if (text) {
        Authority writer = job->current;
        job->current = authority_of_owner(job, table);
        bool found = format_options_read(job, text, &options);
        job->current = writer;
        if (!found && !format_options_read(job, text, &options)) {
            error_prefix(job->error, "the table's STAGE_FILE_FORMAT: ");
            return false;
        }
    }
    return from_options(job, arena, options, format, out);
}

// As YYYY-DD-MM does. Most models fail on such text, which is then read in the usual way.
static bool model_misreads_iso(const char *model) {
    static const char *const samples[] = {"0102-03-04", "0102-03-04 05:06:07.008", "0102-03-04 05:06:07.008 +0910",
                                          "05:06:07", "05:06:07.008"};
    for (int i = 0; i < COUNT_OF(samples); i++) {
        Moment usual, modelled;
        moment_parse(text_of(samples[i]), DATES_UNKNOWN, &usual);
        if (moment_parse_format(text_of(samples[i]), text_of(model), &modelled) &&
            (civil_to_time(usual.civil) != civil_to_time(modelled.civil) || usual.offset != modelled.offset))
            return true;
    }
    return false;
}

bool file_options_could_misread(Job *job, const Object *table, Format format) {
    static const char any_format[] = "FORMAT_NAME ENCODING NULL_IF TRIM_SPACE BINARY_FORMAT";
    static const char delimited[] =
        "FIELD_DELIMITER RECORD_DELIMITER FIELD_OPTIONALLY_ENCLOSED_BY ESCAPE ESCAPE_UNENCLOSED_FIELD SKIP_HEADER "
        "MULTI_LINE EMPTY_FIELD_AS_NULL DECIMAL_SEPARATOR";
    const char *text = format_of(job, table);
    Options given = {0};
    if (text) parse_only_options(job->arena, text, &given, &(Error){0}); // it was checked when it was set
    FOR_EACH (option, given)
        if (!option->name || word_in(any_format, option->name) ||
            (word_in("DATE_FORMAT TIME_FORMAT TIMESTAMP_FORMAT", option->name) && model_misreads_iso(option->text)) ||
            word_in(format == FORMAT_JSONL ? "STRIP_NULL_VALUES DECIMAL_SEPARATOR" : delimited, option->name))
            return true;
    return false;
}

void file_options_keep_values(FileOptions *options) {
    options->own = true;
    options->trim = options->strip_nulls = false;
    options->null_if.count = 0;
    options->binary_format = NULL;
}

void file_options_set_aside(FileOptions *options) {
    file_options_keep_values(options);
    options->encoding = NULL;
    options->delimiter = options->quote = 0;
    options->delimiting = NULL;
    options->no_quote = options->no_escapes = options->single_line = false;
    options->skip_lines = 0;
}
