#include "session/option.h"

#include "syntax/lexer.h"
#include "value/cast.h"

#include <inttypes.h>

#define OF(kind) (1U << KIND_##kind)
#define CONTAINERS (OF(ACCOUNT) | OF(DATABASE) | OF(SCHEMA))
#define TABLES (OF(TABLE) | OF(DYNAMIC_TABLE))
#define ROUTINES (OF(FUNCTION) | OF(PROCEDURE))
#define OBJECTS (((1U << KIND_COUNT) - 1) & ~OF(ACCOUNT))
#define SESSIONS (OF(SESSION) | OF(ACCOUNT) | OF(TASK))
#define TASKS (OF(TASK) | CONTAINERS)
#define WEEK_SECONDS 604800

static const OptionSpec OPTIONS[] = {
    {"COMMENT", OBJECTS, TAKES_TEXT},
    {"TAG", OBJECTS, TAKES_CLAUSE},
    {"COPY GRANTS", TABLES | ROUTINES | OF(VIEW) | OF(STREAM), TAKES_CLAUSE},

    {"DATA_RETENTION_TIME_IN_DAYS", CONTAINERS | TABLES, TAKES_INTEGER, "1", .most = 90},
    {"MAX_DATA_EXTENSION_TIME_IN_DAYS", CONTAINERS | TABLES, TAKES_INTEGER, "14", .most = 90},
    {"CLUSTER BY", TABLES, TAKES_CLAUSE},
    {"CHANGE_TRACKING", TABLES | OF(VIEW), TAKES_BOOLEAN, "FALSE"},
    {"STAGE_FILE_FORMAT", OF(TABLE), TAKES_LIST},

    {"TYPE", OF(FILE_FORMAT) | OF(INTEGRATION), TAKES_CHOICE, NULL, "CSV JSON EMAIL QUEUE WEBHOOK"},
    {"FIELD_DELIMITER", OF(FILE_FORMAT), TAKES_TEXT},
    {"FIELD_OPTIONALLY_ENCLOSED_BY", OF(FILE_FORMAT), TAKES_TEXT},
    {"SKIP_HEADER", OF(FILE_FORMAT), TAKES_INTEGER, "0", .most = 1000000},
    {"ENCODING", OF(FILE_FORMAT), TAKES_TEXT},
    {"DATE_FORMAT", OF(FILE_FORMAT), TAKES_TEXT},
    {"TIME_FORMAT", OF(FILE_FORMAT), TAKES_TEXT},
    {"TIMESTAMP_FORMAT", OF(FILE_FORMAT), TAKES_TEXT},
    {"DECIMAL_SEPARATOR", OF(FILE_FORMAT), TAKES_CHOICE, NULL, ". ,"},
    {"TRIM_SPACE", OF(FILE_FORMAT), TAKES_BOOLEAN, "FALSE"},
    {"NULL_IF", OF(FILE_FORMAT), TAKES_LIST},

    {"APPEND_ONLY", OF(STREAM), TAKES_BOOLEAN, "FALSE"},
    {"INSERT_ONLY", OF(STREAM), TAKES_BOOLEAN, "FALSE"},
    {"SHOW_INITIAL_ROWS", OF(STREAM), TAKES_BOOLEAN, "FALSE"},

    {"START", OF(SEQUENCE), TAKES_INTEGER, "1", NULL, -INT64_MAX, INT64_MAX},
    {"INCREMENT", OF(SEQUENCE), TAKES_INTEGER, "1", NULL, -INT32_MAX, INT32_MAX},

    {"WAREHOUSE", OF(TASK) | OF(DYNAMIC_TABLE), TAKES_NAME},
    {"INITIALIZATION_WAREHOUSE", OF(DYNAMIC_TABLE), TAKES_NAME},
    {"TARGET_LAG", OF(DYNAMIC_TABLE), TAKES_TEXT},
    {"SCHEDULER", OF(DYNAMIC_TABLE), TAKES_WORD, NULL, "ENABLE DISABLE"},
    {"REFRESH_MODE", OF(DYNAMIC_TABLE), TAKES_WORD, "AUTO", "AUTO FULL INCREMENTAL ADAPTIVE CUSTOM_INCREMENTAL"},
    {"INITIALIZE", OF(DYNAMIC_TABLE), TAKES_WORD, "ON_CREATE", "ON_CREATE ON_SCHEDULE"},
    {"SCHEDULE", OF(TASK), TAKES_TEXT},
    {"CONFIG", OF(TASK), TAKES_TEXT},
    {"FINALIZE", OF(TASK), TAKES_TEXT},
    {"OVERLAP_POLICY", OF(TASK), TAKES_CHOICE, "NO_OVERLAP", "NO_OVERLAP ALLOW_CHILD_OVERLAP ALLOW_ALL_OVERLAP"},
    {"ALLOW_OVERLAPPING_EXECUTION", OF(TASK), TAKES_BOOLEAN, "FALSE"},
    {"ERROR_INTEGRATION", OF(TASK), TAKES_NAME},
    {"SUCCESS_INTEGRATION", OF(TASK), TAKES_NAME},
    {"TARGET_COMPLETION_INTERVAL", OF(TASK), TAKES_TEXT},
    {"USER_TASK_TIMEOUT_MS", TASKS, TAKES_INTEGER, "3600000", .most = WEEK_SECONDS * INT64_C(1000)},
    {"SUSPEND_TASK_AFTER_NUM_FAILURES", TASKS, TAKES_INTEGER, "10", .most = INT32_MAX},
    {"TASK_AUTO_RETRY_ATTEMPTS", TASKS, TAKES_INTEGER, "0", .most = 30},
    {"USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", TASKS, TAKES_INTEGER, "0", .most = WEEK_SECONDS},
    {"USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE", TASKS, TAKES_SIZE, "MEDIUM", .most = SIZE_XXLARGE},
    {"SERVERLESS_TASK_MIN_STATEMENT_SIZE", TASKS, TAKES_SIZE, "XSMALL", .most = SIZE_XXLARGE},
    {"SERVERLESS_TASK_MAX_STATEMENT_SIZE", TASKS, TAKES_SIZE, "XXLARGE", .most = SIZE_XXLARGE},

    {"WAREHOUSE_SIZE", OF(WAREHOUSE), TAKES_SIZE, "XSMALL", .most = SIZE_COUNT - 1},
    {"MAX_CONCURRENCY_LEVEL", OF(WAREHOUSE), TAKES_INTEGER, NULL, NULL, 1, 1024},
    {"WAREHOUSE_TYPE", OF(WAREHOUSE), TAKES_CHOICE, "STANDARD", "STANDARD SNOWPARK-OPTIMIZED"},
    {"AUTO_SUSPEND", OF(WAREHOUSE), TAKES_INTEGER, "600", .most = INT32_MAX},
    {"AUTO_RESUME", OF(WAREHOUSE), TAKES_BOOLEAN, "TRUE"},
    {"INITIALLY_SUSPENDED", OF(WAREHOUSE), TAKES_BOOLEAN, "FALSE"},
    {"MIN_CLUSTER_COUNT", OF(WAREHOUSE), TAKES_INTEGER, "1", NULL, 1, 300},
    {"MAX_CLUSTER_COUNT", OF(WAREHOUSE), TAKES_INTEGER, "1", NULL, 1, 300},
    {"SCALING_POLICY", OF(WAREHOUSE), TAKES_CHOICE, "STANDARD", "STANDARD ECONOMY"},
    {"RESOURCE_MONITOR", OF(WAREHOUSE), TAKES_NAME},
    {"ENABLE_QUERY_ACCELERATION", OF(WAREHOUSE), TAKES_BOOLEAN, "FALSE"},

    {"ENABLED", OF(INTEGRATION), TAKES_BOOLEAN, "TRUE"},
    {"ALLOWED_RECIPIENTS", OF(INTEGRATION), TAKES_LIST},
    {"DIRECTION", OF(INTEGRATION), TAKES_CHOICE, "OUTBOUND", "OUTBOUND"},
    {"NOTIFICATION_PROVIDER", OF(INTEGRATION), TAKES_CHOICE, NULL, "AWS_SNS AZURE_EVENT_GRID GCP_PUBSUB"},
    {"AWS_SNS_TOPIC_ARN", OF(INTEGRATION), TAKES_TEXT},
    {"AWS_SNS_ROLE_ARN", OF(INTEGRATION), TAKES_TEXT},
    {"AZURE_EVENT_GRID_TOPIC_ENDPOINT", OF(INTEGRATION), TAKES_TEXT},
    {"AZURE_TENANT_ID", OF(INTEGRATION), TAKES_TEXT},
    {"GCP_PUBSUB_TOPIC_NAME", OF(INTEGRATION), TAKES_TEXT},
    {"WEBHOOK_URL", OF(INTEGRATION), TAKES_TEXT},

    {"DEFAULT_ROLE", OF(USER), TAKES_NAME},

    {"HANDLER", ROUTINES, TAKES_TEXT},
    {"RUNTIME_VERSION", ROUTINES, TAKES_TEXT},
    {"PACKAGES", ROUTINES, TAKES_LIST},

    {"TIMEZONE", SESSIONS, TAKES_ZONE, "UTC"},
    {"AUTOCOMMIT", OF(SESSION), TAKES_BOOLEAN, "TRUE"},
    {"LOCK_TIMEOUT", SESSIONS, TAKES_INTEGER, "600", .most = WEEK_SECONDS},
    {"TRANSACTION_IDLE_TIMEOUT_IN_SECONDS", SESSIONS, TAKES_INTEGER, "300", .most = WEEK_SECONDS},
    {"STATEMENT_TIMEOUT_IN_SECONDS", SESSIONS, TAKES_INTEGER, "0", .most = WEEK_SECONDS},
    {"ERROR_ON_NONDETERMINISTIC_MERGE", SESSIONS, TAKES_BOOLEAN, "TRUE"},
    {"ERROR_ON_NONDETERMINISTIC_UPDATE", SESSIONS, TAKES_BOOLEAN, "FALSE"},
    {"WEEK_START", SESSIONS, TAKES_INTEGER, "0", .most = 7},
    {"DATE_INPUT_FORMAT", SESSIONS, TAKES_TEXT, "AUTO"},
    {"TIME_INPUT_FORMAT", SESSIONS, TAKES_TEXT, "AUTO"},
    {"TIMESTAMP_INPUT_FORMAT", SESSIONS, TAKES_TEXT, "AUTO"},
    {"TIMESTAMP_TYPE_MAPPING", SESSIONS, TAKES_CHOICE, "TIMESTAMP_NTZ", "TIMESTAMP_NTZ"},
    {"QUERY_TAG", SESSIONS, TAKES_TEXT, ""},
    {"USE_CACHED_RESULT", SESSIONS, TAKES_BOOLEAN, "TRUE"},
};

const OptionSpec *option_spec_at(int index) {
    return index < COUNT_OF(OPTIONS) ? &OPTIONS[index] : NULL;
}

const OptionSpec *option_spec(const char *name) {
    for (int i = COUNT_OF(OPTIONS); i--;)
        if (same(OPTIONS[i].name, name)) return &OPTIONS[i];
    return NULL;
}

const char *option_default(const char *name) {
    const OptionSpec *spec = option_spec(name);
    return spec ? spec->fallback : NULL;
}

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
    for (int i = 0; i < COUNT_OF(OPTIONS); i++)
        if (option_is_for(&OPTIONS[i], holder)) suggestion_offer(&suggestion, OPTIONS[i].name);
    const char *noun = holder == KIND_SESSION       ? "session"
                       : holder == KIND_FILE_FORMAT ? "file format"
                                                    : KINDS[holder].noun;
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
    *wanted = spec->takes == TAKES_LIST ? "a list in parentheses" : "one value";
    if ((spec->takes == TAKES_LIST) != (option->form == OPTION_LIST)) return NULL;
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

bool option_check(Job *job, int holder, const Option *option, const char **value) {
    if (!option->name)
        return JOB_FAIL(job, option->at, "expected NAME = value but found '%s'", EXCERPT(text_of(option->text)));
    const OptionSpec *spec = option_spec(option->name);
    const Zone *zone;
    const char *wanted;
    *value = NULL;
    if (!spec || !option_is_for(spec, holder)) return unknown_option(job, holder, option);
    if (!option->text || (option->form == OPTION_WORD && same(option->text, "NULL"))) return true;
    if (!(*value = normalize(job, spec, option, &wanted)))
        return JOB_FAIL(job, option->at, "%s takes %s, not '%s'", option->name, wanted, EXCERPT(text_of(option->text)));
    return spec->takes != TAKES_ZONE || zones_find(&job->firn->zones, text_of(*value), &zone, job->error) ||
           error_locate(job->error, option->at);
}

bool options_store(Job *job, const Object *object, Options options) {
    FOR_EACH (option, options) {
        const char *value;
        TRY(option_check(job, (int)object->kind, option, &value));
        if (!same(option->name, "COPY GRANTS")) property_set(&job->catalog, object->id, option->name, value);
    }
    object_touch(&job->catalog, object->id);
    return true;
}

void options_clear(Job *job, const Object *object) {
    DB_RUN(job->catalog.db, "DELETE FROM properties WHERE object = ? AND key < 'a'", INT(object->id));
}

void options_copy(Job *job, int64_t from, int64_t to) {
    DB_RUN(job->catalog.db,
           "INSERT OR IGNORE INTO properties SELECT ?, key, value FROM properties WHERE object = ? AND key < 'a'",
           INT(to), INT(from));
}

const char *option_of(const Catalog *catalog, const Object *object, const char *name) {
    const char *value = property_inherited(catalog, object, name);
    return value ? value : option_default(name);
}

int64_t option_int_of(const Catalog *catalog, const Object *object, const char *name) {
    const char *value = option_of(catalog, object, name);
    return value ? strtoll(value, NULL, 10) : 0;
}

void options_print(const Catalog *catalog, const Object *object, const char *separator, Buffer *out) {
    Properties properties = property_list(catalog, object->id);
    FOR_EACH (property, properties) {
        const OptionSpec *spec = option_spec(property->key);
        if (!spec) continue;
        buffer_printf(out, spec->takes == TAKES_CLAUSE ? "%s%s (" : "%s%s = ", separator, spec->name);
        if (spec->takes == TAKES_NAME)
            name_print(out, property->value);
        else if (spec->takes == TAKES_CLAUSE)
            buffer_printf(out, "%s)", property->value);
        else if (spec->takes == TAKES_BOOLEAN || spec->takes == TAKES_INTEGER || spec->takes == TAKES_LIST || spec->takes == TAKES_WORD || (same(spec->name, "TARGET_LAG") && same(property->value, "DOWNSTREAM")))
            buffer_text(out, property->value);
        else
            string_print(out, text_of(property->value));
    }
}
