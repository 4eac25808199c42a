// Chooses the settings of row files.
#include "ingest/load/row_format.h"

#include "base/value/moment.h"
#include "session/owner.h"

FileFormat row_format_default(Format format) {
    bool csv = format == FORMAT_CSV;
    return (FileFormat){.dialect = {.format = format,
                                    .field = text_of(format == FORMAT_TSV ? "\t" : ","),
                                    .record = text_of("\n"),
                                    .quote = (char)(csv ? '"' : 0),
                                    .padded = true,
                                    .any_line_end = true,
                                    .marks_null_rows = true,
                                    .arrays = ARRAYS_GUESSED,
                                    .splits_objects = true},
                        .blanks = BLANK_ROWS_SKIPPED,
                        .names = NAMES_LOOSE,
                        .empty_is_null = csv,
                        .lenient = true};
}

static bool from_options(Job *job, Arena *arena, Options options, Format format, FileFormat *out) {
    const char *compression = option_text(options, "COMPRESSION");
    Dialect *d = &out->dialect;
    *out = row_format_default(format);
    Dialect usual = *d;
    TRY(file_format_apply(job, arena, options, out));
    out->has_options = options.count;
    out->compressed = compression && !word_in("AUTO NONE", compression);
    out->no_escapes = option_find(options, "ESCAPE_UNENCLOSED_FIELD") && d->bare_escape != '\\';
    if (format == FORMAT_JSONL) out->skip_lines = 0;
    if (format != FORMAT_CSV) {
        d->field = usual.field;
        d->record = usual.record;
        d->escape = d->bare_escape = 0;
    }
    // Options that take more than a delimiter and a quote to say leave nothing to be guessed.
    bool simple = d->field.size == 1 && d->field.data[0] > 0 && !strchr("\r\n", d->field.data[0]) &&
                  dialect_is_by_lines(d) && !d->escape && !d->bare_escape;
    out->fixed_delimiter = format == FORMAT_CSV && (!simple || option_find(options, "FIELD_DELIMITER"));
    d->padded = d->any_line_end = simple;
    if (simple) d->record = usual.record;
    return true;
}

static const char *format_of(Job *job, const Object *table) {
    return STATE_GET(TableState, &job->catalog, table->id, STAGE_FILE_FORMAT);
}

bool row_format_check(Job *job, const Object *table) {
    Options given;
    return file_format_given(job, format_of(job, table), &given) &&
           from_options(job, job->arena, given, FORMAT_CSV, &(FileFormat){0});
}

// A named format is the table's affair, so it is looked for beside the table, with the rights of its owner.
bool row_format_read(Job *job, Arena *arena, const Object *table, Format format, FileFormat *out) {
    const char *text = format_of(job, table);
    Options options = {0};
    if (text) {
        Authority writer = job->current;
        job->current = authority_of_owner(job, table);
        bool found = file_format_options(job, text, &options);
        job->current = writer;
        if (!found && !file_format_options(job, text, &options)) {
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

bool row_format_could_misread(Job *job, const Object *table, Format format) {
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

void row_format_keep_values(FileFormat *format) {
    format->own = true;
    format->dialect.trim = format->strip_nulls = false;
    format->null_if.count = 0;
    format->binary = BINARY_HEX;
}

void row_format_set_aside(FileFormat *format) {
    FileFormat usual = row_format_default(format->dialect.format);
    row_format_keep_values(format);
    if (format->dialect.format != FORMAT_JSONL) {
        usual.dialect.columns = format->dialect.columns;
        format->dialect = usual.dialect;
    }
    format->encoding = NULL;
    format->fixed_delimiter = format->no_escapes = format->single_line = false;
    format->skip_lines = 0;
    format->empty_is_null = usual.empty_is_null;
}
