// Reads the options of STAGE_FILE_FORMAT that row files obey.
#include "load/options.h"

#include "format/decoder.h"
#include "session/option.h"

static bool one_character(Job *job, const char *name, const char *value, char *out) {
    *out = value[0];
    return (value[0] > 0 && !value[1] && !strchr("\r\n", value[0])) ||
           JOB_FAIL(job, NOWHERE, "%s must be one ASCII character, not '%s'", name, EXCERPT(text_of(value)));
}

static bool apply(Job *job, Arena *arena, const Option *option, const char *value, FileOptions *out) {
    const char *name = option->name, *format = word_in("AUTO", value) ? NULL : value;
    if (same(name, "FIELD_DELIMITER")) return one_character(job, name, value, &out->delimiter);
    if (same(name, "FIELD_OPTIONALLY_ENCLOSED_BY"))
        return (out->no_quote = word_in("NONE", value)) || one_character(job, name, value, &out->quote);
    if (same(name, "ENCODING")) return encoding_check(out->encoding = value, job->error);
    if (same(name, "ESCAPE_UNENCLOSED_FIELD")) out->no_escapes = word_in("NONE", value);
    if (same(name, "DECIMAL_SEPARATOR")) out->decimal = value[0];
    if (same(name, "SKIP_HEADER")) out->skip_lines = strtoll(value, NULL, 10);
    if (same(name, "TRIM_SPACE")) out->trim = same(value, "TRUE");
    if (same(name, "DATE_FORMAT")) out->date_format = format;
    if (same(name, "TIME_FORMAT")) out->time_format = format;
    if (same(name, "TIMESTAMP_FORMAT")) out->timestamp_format = format;
    FOR_EACH (item, option->items) PUSH(arena, out->null_if, item->text);
    return true;
}

bool file_options_read(Job *job, Arena *arena, const char *text, FileOptions *out) {
    Options options = {0};
    *out = (FileOptions){0};
    TRY(!text || parse_only_options(arena, text, &options, job->error));
    FOR_EACH (option, options) {
        const char *value;
        option->at = NOWHERE;
        if (!option->name) continue; // the name of a format, which is for the table's stage
        TRY(option_check(job, KIND_FILE_FORMAT, option, &value) &&
            (!value || apply(job, arena, option, arena_text(arena, value), out)));
    }
    return true;
}
