// Checks an option's value against its row of the table, and keeps it as a property.
#include "session/option.h"

#include "base/syntax/lexer.h"
#include "base/value/cast.h"
#include "base/value/moment.h"
#include "base/value/type_detail.h"
#include "session/password.h"

#include <inttypes.h>

int size_index(const char *name) {
    static const char spellings[] = "XSMALL SMALL MEDIUM LARGE XLARGE XXLARGE XXXLARGE X4LARGE X5LARGE X6LARGE "
                                    "X-SMALL SMALL MEDIUM LARGE X-LARGE 2X-LARGE 3X-LARGE 4X-LARGE 5X-LARGE 6X-LARGE "
                                    "XSMALL SMALL MEDIUM LARGE XLARGE X2LARGE X3LARGE";
    return name ? word_index(spellings, text_of(name)) % SIZE_COUNT : -1;
}

const char *size_name(int index) {
    static const char *const names[SIZE_COUNT] = {"XSMALL",  "SMALL",    "MEDIUM",  "LARGE",   "XLARGE",
                                                  "XXLARGE", "XXXLARGE", "X4LARGE", "X5LARGE", "X6LARGE"};
    return names[index];
}

static bool unknown_option(Job *job, int holder, const Option *option) {
    Suggestion suggestion = {.wanted = option->name};
    static const char *const others[] = {"session", "COPY", "COPY", "file transfer", "DIRECTORY"};
    const OptionSpec *spec;
    for (int place = 0; (spec = option_spec_next(holder, &place));) suggestion_offer(&suggestion, spec->name);
    const char *noun = holder >= KIND_COUNT ? others[holder - KIND_COUNT] : KINDS[holder]->noun;
    error_set(job->error, EINVAL, option->at, "the %s option %s is not supported", noun, option->name);
    if (suggestion.best) error_append(job->error, " (did you mean %s?)", suggestion.best);
    return false;
}

// Gives the stored form of a value, or NULL and what was wanted.
static const char *normalize(Job *job, const OptionSpec *spec, const Option *option, const char **wanted) {
    Text text = text_of(option->text);
    Arena *arena = job->arena;
    int64_t n;
    bool truth;
    Name name;
    bool list = spec->takes == TAKES_LIST || spec->takes == TAKES_SECRET;
    if (spec->takes == TAKES_ANYTHING) return option->form == OPTION_STRING ? string_text(arena, text) : option->text;
    if (spec->takes == TAKES_FORMAT)
        return option->form == OPTION_LIST ? option->text : option_naming_format(arena, option->text);
    *wanted = "a clause with no equals sign"; // its text is printed as it is, so it must have been parsed as one
    if (spec->takes == TAKES_CLAUSE) return option->form == OPTION_CLAUSE ? option->text : NULL;
    *wanted = list ? "a list in parentheses" : "one value";
    if (list != (option->form == OPTION_LIST)) return NULL;
    switch (spec->takes) {
    case TAKES_BOOLEAN:
        *wanted = "TRUE or FALSE";
        return !boolean_parse(text, &truth) ? NULL : truth ? "TRUE" : "FALSE";
    case TAKES_INTEGER:
        *wanted = arena_printf(arena, "a whole number from %" PRId64 " to %" PRId64, spec->least, spec->most);
        return text_to_int(text, &n) && n >= spec->least && n <= spec->most ? arena_printf(arena, "%" PRId64, n) : NULL;
    case TAKES_WORD:
    case TAKES_CHOICE:
        *wanted = arena_printf(arena, "one of: %s", spec->choices);
        return word_index(spec->choices, text) >= 0 ? text_upper_ascii(arena, text) : NULL;
    case TAKES_SIZE:
        *wanted = arena_printf(arena, "a size from XSMALL to %s", size_name((int)spec->most));
        n = size_index(option->text);
        return n >= 0 && n <= spec->most ? size_name((int)n) : NULL;
    case TAKES_NAME:
        *wanted = "a name";
        return parse_only_name(arena, text, &name, job->error) && name.parts.count == 1 ? name_last(name) : NULL;
    default: return option->text;
    }
}

bool option_is_credential(const char *name) {
    return word_in("PASSWORD SECRET_STRING OAUTH_REFRESH_TOKEN OAUTH_CLIENT_SECRET API_KEY", name);
}

bool option_check(Job *job, int holder, const Option *option, const char **value) {
    if (!option->name)
        return JOB_FAIL(job, option->at, "expected NAME = value but found '%s'", EXCERPT(text_of(option->text)));
    const OptionSpec *spec = option_spec_for(holder, option->name);
    const Zone *zone;
    const char *wanted = NULL;
    *value = NULL;
    if (!spec) return unknown_option(job, holder, option);
    if (!option->text ||
        (option->form == OPTION_WORD && word_in(spec->takes == TAKES_NAME ? "NULL" : "NULL DEFAULT", option->text)))
        return true;
    if (spec->takes == TAKES_ANYTHING && option_is_credential(option->name)) return true;
    if (strstr(option->name, "_OUTPUT_FORMAT") && spec->takes == TAKES_TEXT)
        TRY(moment_format_check(text_of(option->text), job->error));
    if (same(option->name, "DEFAULT_DDL_COLLATION"))
        TRY(type_set_collation(&(Type){TYPE_VARCHAR}, text_of(option->text), job->error));
    if (spec->takes == TAKES_PASSWORD)
        return !*option->text || (*value = password_hash(job->arena, option->text, job->error)) ||
               error_locate(job->error, option->at);
    *value = normalize(job, spec, option, &wanted);
    if (!*value && spec->takes == TAKES_SECRET) return JOB_FAIL(job, option->at, "%s takes %s", option->name, wanted);
    if (!*value)
        return JOB_FAIL(job, option->at, "%s takes %s, not '%s'", option->name, wanted, EXCERPT(text_of(option->text)));
    if (spec->takes == TAKES_SECRET) *value = NULL;
    return spec->takes != TAKES_ZONE || zones_find(&job->firn->zones, text_of(*value), &zone, job->error) ||
           error_locate(job->error, option->at);
}

bool options_store(Job *job, const Object *object, Options options) {
    FOR_EACH (option, options) {
        const char *value;
        TRY(option_check(job, (int)object->kind, option, &value));
        if (strncmp(option->name, "COPY ", 5) != 0) property_set(&job->catalog, object->id, option->name, value);
    }
    object_touch(&job->catalog, object->id);
    return true;
}

bool options_check(Job *job, int holder, Options options, Options *out) {
    FOR_EACH (option, options) {
        Option checked = *option;
        TRY(option_check(job, holder, option, &checked.text));
        if (checked.text) PUSH(job->arena, *out, checked);
    }
    return true;
}

Options options_of(Job *job, const Object *object) {
    Properties properties = property_list(&job->catalog, object->id);
    Options options = {0};
    FOR_EACH (property, properties) {
        Option option = {.name = property->key, .text = property->value};
        const OptionSpec *spec = option_spec_for((int)object->kind, property->key);
        if (spec && spec->takes == TAKES_LIST) parse_only_options(job->arena, option.text, &option.items, &(Error){0});
        if (spec) PUSH(job->arena, options, option);
    }
    return options;
}

const char *option_text(Options options, const char *name) {
    const Option *option = option_find(options, name);
    return option ? option->text : NULL;
}

const char *option_unquoted(const Catalog *catalog, int64_t object, const char *name) {
    const char *sql = property_get(catalog, object, name);
    if (!sql || sql[0] != '\'') return sql;
    return text_copy(catalog->arena, lexer_next(&(Lexer){catalog->arena, text_of(sql)}).text).data;
}

bool option_on(Options options, const char *name, bool fallback) {
    const char *text = option_text(options, name);
    return text ? same(text, "TRUE") : fallback;
}

const char *option_naming_format(Arena *arena, const char *name) {
    return arena_printf(arena, "(FORMAT_NAME = %s)", string_text(arena, text_of(name)));
}

// Snowflake's CREATE OR ALTER leaves tags and change tracking as they are.
void options_clear(Job *job, const Object *object) {
    properties_reset_options(&job->catalog, object->id);
}

void options_copy(Job *job, int64_t from, int64_t to) {
    properties_copy(&job->catalog, from, to, OPTIONS_ONLY);
}

const char *option_of(const Catalog *catalog, const Object *object, const char *name) {
    const char *value = property_inherited(catalog, object, name);
    return value ? value : option_default(name);
}

bool option_flag_of(const Catalog *catalog, const Object *object, const char *name) {
    return same(option_of(catalog, object, name), "TRUE");
}

int64_t option_int_of(const Catalog *catalog, const Object *object, const char *name) {
    const char *value = option_of(catalog, object, name);
    return value ? strtoll(value, NULL, 10) : 0;
}

static bool is_plain_location(const char *location) {
    for (const char *at = location + 1; *location && *at; at++)
        if (!is_letter(*at) && !is_digit(*at) && !strchr("_./=", *at)) return false;
    return location[0] == '@';
}

void options_print(const Catalog *catalog, const Object *object, const char *separator, const char *omitted,
                   Buffer *out) {
    Properties properties = property_list(catalog, object->id);
    FOR_EACH (property, properties) {
        const OptionSpec *spec = option_spec_for((int)object->kind, property->key);
        if (!spec || spec->takes == TAKES_PASSWORD || word_in(omitted, spec->name) || property->key[0] >= 'a') continue;
        if (spec->takes == TAKES_PHRASE && same(spec->name, MANAGED_ACCESS))
            buffer_printf(out, "%s%s", separator, spec->name);
        if (spec->takes == TAKES_PHRASE) continue; // DDL has the others elsewhere
        buffer_printf(out, spec->takes == TAKES_CLAUSE ? "%s%s (" : "%s%s = ", separator, property->key);
        if (spec->takes == TAKES_NAME)
            name_print(out, property->value);
        else if (spec->takes == TAKES_CLAUSE)
            buffer_printf(out, "%s)", property->value);
        else if (spec->takes == TAKES_BOOLEAN || spec->takes == TAKES_INTEGER || spec->takes == TAKES_LIST ||
                 spec->takes == TAKES_WORD || spec->takes == TAKES_FORMAT || spec->takes == TAKES_ANYTHING ||
                 (spec->takes == TAKES_LOCATION && is_plain_location(property->value)) ||
                 (same(spec->name, "TARGET_LAG") && same(property->value, "DOWNSTREAM")))
            buffer_text(out, property->value);
        else
            string_print(out, text_of(property->value));
    }
}
