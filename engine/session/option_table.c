// The options that several kinds share, and those of sessions and statements. A kind's own are in its descriptor.
#include "session/option_table.h"

#define OF(kind) (UINT64_C(1) << KIND_##kind)
#define CONTAINERS (OF(ACCOUNT) | OF(DATABASE) | OF(SCHEMA))
#define TABLES (OF(TABLE) | OF(DYNAMIC_TABLE))
#define ROUTINES (OF(FUNCTION) | OF(PROCEDURE))
#define OBJECTS (((UINT64_C(1) << KIND_COUNT) - 1) & ~OF(ACCOUNT))
#define SESSIONS (OF(SESSION) | OF(ACCOUNT) | OF(TASK))
#define TASKS (OF(TASK) | CONTAINERS)
#define COPIES (OF(COPY) | OF(UNLOAD))
#define WEEK_SECONDS 604800

static const struct {
    uint64_t holders; // a bit for each
    OptionSpec spec;
} SHARED[] = {
    {OBJECTS, {"COMMENT", TAKES_TEXT}},
    {OBJECTS, {"TAG", TAKES_CLAUSE}},
    {TABLES | ROUTINES | OF(VIEW) | OF(STREAM), {"COPY GRANTS", TAKES_CLAUSE}},

    {CONTAINERS | TABLES, {"DATA_RETENTION_TIME_IN_DAYS", TAKES_INTEGER, "1", .most = 90}},
    {CONTAINERS | TABLES, {"MAX_DATA_EXTENSION_TIME_IN_DAYS", TAKES_INTEGER, "14", .most = 90}},
    {TABLES, {"CLUSTER BY", TAKES_CLAUSE}},
    {TABLES | OF(VIEW), {"CHANGE_TRACKING", TAKES_BOOLEAN, "FALSE"}},

    {OF(TABLE) | OF(COPY) | OF(TRANSFER), {"PATTERN", TAKES_TEXT}},
    {OF(TABLE) | OF(STAGE) | COPIES, {"FILE_FORMAT", TAKES_FORMAT}},
    {OF(TABLE) | OF(DIRECTORY), {"AUTO_REFRESH", TAKES_BOOLEAN}},
    {OF(TABLE) | OF(DIRECTORY), {"REFRESH_ON_CREATE", TAKES_BOOLEAN}},
    {OF(TABLE) | OF(PIPE) | OF(DIRECTORY), {"AWS_SNS_TOPIC", TAKES_TEXT}},
    {OF(TABLE) | OF(PIPE), {"INTEGRATION", TAKES_TEXT}},
    {OF(TABLE) | CONTAINERS, {"EXTERNAL_VOLUME", TAKES_TEXT}},
    {OF(TABLE) | CONTAINERS, {"CATALOG", TAKES_TEXT}},

    {OF(STAGE) | COPIES, {"STORAGE_INTEGRATION", TAKES_NAME}},
    {OF(STAGE) | COPIES, {"CREDENTIALS", TAKES_SECRET}},
    {OF(STAGE) | COPIES, {"ENCRYPTION", TAKES_SECRET}},
    {OF(DIRECTORY), {"ENABLE", TAKES_BOOLEAN}},
    {OF(DIRECTORY), {"NOTIFICATION_INTEGRATION", TAKES_TEXT}},

    {OF(COPY), {"FILES", TAKES_LIST}},
    {OF(COPY), {"ON_ERROR", TAKES_TEXT}},
    {OF(COPY), {"VALIDATION_MODE", TAKES_TEXT}},
    {OF(COPY), {"SIZE_LIMIT", TAKES_INTEGER, .most = INT64_MAX}},
    {OF(COPY), {"MATCH_BY_COLUMN_NAME", TAKES_WORD, NULL, "CASE_SENSITIVE CASE_INSENSITIVE NONE"}},
    {OF(COPY), {"INCLUDE_METADATA", TAKES_LIST}},
    {OF(COPY), {"PURGE", TAKES_BOOLEAN}},
    {OF(COPY), {"FORCE", TAKES_BOOLEAN}},
    {OF(COPY), {"RETURN_FAILED_ONLY", TAKES_BOOLEAN}},
    {OF(COPY), {"ENFORCE_LENGTH", TAKES_BOOLEAN}},
    {OF(COPY), {"TRUNCATECOLUMNS", TAKES_BOOLEAN}},
    {OF(COPY), {"LOAD_UNCERTAIN_FILES", TAKES_BOOLEAN}},
    {OF(UNLOAD), {"VALIDATION_MODE", TAKES_WORD, NULL, "RETURN_ROWS"}},
    {OF(UNLOAD), {"HEADER", TAKES_BOOLEAN}},
    {OF(UNLOAD), {"SINGLE", TAKES_BOOLEAN}},
    {OF(UNLOAD), {"MAX_FILE_SIZE", TAKES_INTEGER, NULL, NULL, 1, INT64_MAX}},
    {OF(UNLOAD), {"INCLUDE_QUERY_ID", TAKES_BOOLEAN}},
    {OF(UNLOAD), {"DETAILED_OUTPUT", TAKES_BOOLEAN}},
    {OF(UNLOAD) | OF(TRANSFER), {"OVERWRITE", TAKES_BOOLEAN}},
    {OF(TRANSFER), {"AUTO_COMPRESS", TAKES_BOOLEAN}},
    {OF(TRANSFER), {"PARALLEL", TAKES_INTEGER, NULL, NULL, 1, 99}},
    {OF(TRANSFER), {"SOURCE_COMPRESSION", TAKES_WORD, NULL, "AUTO_DETECT GZIP ZSTD DEFLATE NONE"}},

    {OF(TASK) | OF(DYNAMIC_TABLE), {"WAREHOUSE", TAKES_NAME}},
    {OF(TASK) | OF(PIPE), {"ERROR_INTEGRATION", TAKES_NAME}},
    {TASKS, {"USER_TASK_TIMEOUT_MS", TAKES_INTEGER, "3600000", .most = WEEK_SECONDS * INT64_C(1000)}},
    {TASKS, {"SUSPEND_TASK_AFTER_NUM_FAILURES", TAKES_INTEGER, "10", .most = INT32_MAX}},
    {TASKS, {"TASK_AUTO_RETRY_ATTEMPTS", TAKES_INTEGER, "0", .most = 30}},
    {TASKS, {"USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", TAKES_INTEGER, "0", .most = WEEK_SECONDS}},
    {TASKS, {"USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE", TAKES_SIZE, "MEDIUM", .most = SIZE_XXLARGE}},
    {TASKS, {"SERVERLESS_TASK_MIN_STATEMENT_SIZE", TAKES_SIZE, "XSMALL", .most = SIZE_XXLARGE}},
    {TASKS, {"SERVERLESS_TASK_MAX_STATEMENT_SIZE", TAKES_SIZE, "XXLARGE", .most = SIZE_XXLARGE}},

    {OF(ACCOUNT) | OF(DATABASE), {"EVENT_TABLE", TAKES_TEXT}},
    {SESSIONS | OF(DATABASE) | OF(SCHEMA) | ROUTINES, {"LOG_LEVEL", TAKES_WORD, "OFF", LOG_LEVELS}},
    {SESSIONS, {"TIMEZONE", TAKES_ZONE, "UTC"}},
    {OF(SESSION), {"AUTOCOMMIT", TAKES_BOOLEAN, "TRUE"}},
    {SESSIONS, {"LOCK_TIMEOUT", TAKES_INTEGER, "600", .most = WEEK_SECONDS}},
    {SESSIONS, {"TRANSACTION_IDLE_TIMEOUT_IN_SECONDS", TAKES_INTEGER, "300", .most = WEEK_SECONDS}},
    {SESSIONS, {"STATEMENT_TIMEOUT_IN_SECONDS", TAKES_INTEGER, "0", .most = WEEK_SECONDS}},
    {SESSIONS, {"ERROR_ON_NONDETERMINISTIC_MERGE", TAKES_BOOLEAN, "TRUE"}},
    {SESSIONS, {"ERROR_ON_NONDETERMINISTIC_UPDATE", TAKES_BOOLEAN, "FALSE"}},
    {SESSIONS, {"WEEK_START", TAKES_INTEGER, "0", .most = 7}},
    {SESSIONS, {"DATE_INPUT_FORMAT", TAKES_TEXT, "AUTO"}},
    {SESSIONS, {"TIME_INPUT_FORMAT", TAKES_TEXT, "AUTO"}},
    {SESSIONS, {"TIMESTAMP_INPUT_FORMAT", TAKES_TEXT, "AUTO"}},
    {SESSIONS, {"TIMESTAMP_TYPE_MAPPING", TAKES_CHOICE, "TIMESTAMP_NTZ", "TIMESTAMP_NTZ"}},
    {SESSIONS, {"QUERY_TAG", TAKES_TEXT, ""}},
    {SESSIONS, {"USE_CACHED_RESULT", TAKES_BOOLEAN, "TRUE"}},
    {SESSIONS, {"QUOTED_IDENTIFIERS_IGNORE_CASE", TAKES_CHOICE, "FALSE", "FALSE"}},
    {SESSIONS, {"ABORT_DETACHED_QUERY", TAKES_CHOICE, "FALSE", "FALSE"}},
    {SESSIONS, {"MULTI_STATEMENT_COUNT", TAKES_INTEGER, "1", .most = INT32_MAX}},
    {SESSIONS, {"PYTHON_CONNECTOR_QUERY_RESULT_FORMAT", TAKES_CHOICE, "ARROW", "ARROW JSON"}},
    {SESSIONS, {"JS_TREAT_INTEGER_AS_BIGINT", TAKES_BOOLEAN, "FALSE"}},
    {SESSIONS, {"CLIENT_SESSION_KEEP_ALIVE", TAKES_BOOLEAN, "FALSE"}},
    {SESSIONS, {"USE_OPTIMIZER", TAKES_BOOLEAN, "TRUE"}},
    {SESSIONS, {"OPERATOR_MEMORY_IN_KB", TAKES_INTEGER, "131072", .most = 16 << 20}},
};

_Static_assert(KIND_DIRECTORY < 64, "each holder has a bit");

static int own_count(int holder) {
    return holder < KIND_COUNT ? KINDS[holder]->option_count : 0;
}

const OptionSpec *option_spec_next(int holder, int *place) {
    if (*place < own_count(holder)) return &KINDS[holder]->options[(*place)++];
    for (int shared; (shared = (*place)++ - own_count(holder)) < COUNT_OF(SHARED);)
        if (SHARED[shared].holders >> holder & 1) return &SHARED[shared].spec;
    return NULL;
}

const OptionSpec *option_spec_for(int holder, const char *name) {
    const OptionSpec *spec;
    for (int place = 0; (spec = option_spec_next(holder, &place)) && !same(spec->name, name);) continue;
    return spec;
}

// The parameters of sessions are asked for most, and come last in the table.
const OptionSpec *option_spec(const char *name) {
    for (int i = COUNT_OF(SHARED); i--;)
        if (same(SHARED[i].spec.name, name)) return &SHARED[i].spec;
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (int i = 0; i < own_count(kind); i++)
            if (same(KINDS[kind]->options[i].name, name)) return &KINDS[kind]->options[i];
    return NULL;
}

const char *option_default(const char *name) {
    const OptionSpec *spec = option_spec(name);
    return spec ? spec->fallback : NULL;
}
