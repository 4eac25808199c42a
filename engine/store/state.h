// What each kind of object keeps besides its entry in the catalog, and its offset (store/offset.h).
//
// Each struct declares the names and types of one kind's state, and the macros read and write one member of it, so the
// compiler checks both. A member is stored as a property under its own name, which makes the names part of the store's
// format. Those in upper case are the options that SQL sets. One that is not set reads as NULL or 0.
// A flag is stored as TRUE or FALSE, and an enum as the name of its value.
#pragma once

#include "store/catalog.h"

// Why a task, an alert or a dynamic table was last suspended.
typedef enum {
    NOT_SUSPENDED,
    SUSPENDED_BY_USER,
    SUSPENDED_BY_ERRORS,
    SUSPENDED_AS_CLONE,
    SUSPENDED_BY_NEW_OWNER,
    SUSPENDED_BY_DROPPED_OWNER,
    SUSPENDED_BY_DROPPED_SCHEMA,
    SUSPENDED_AS_FORMER_CHILD,
    SUSPENDED_AS_FORMER_FINALIZER,
} Suspension;
typedef enum { MODE_NONE, MODE_AUTO, MODE_FULL, MODE_INCREMENTAL, MODE_ADAPTIVE, MODE_CUSTOM } RefreshMode;
typedef enum { OVERLAP_NOT_SET, NO_OVERLAP, CHILD_OVERLAP, ALL_OVERLAP } Overlap;
typedef enum {
    LANGUAGE_UNKNOWN,
    LANGUAGE_SQL,
    LANGUAGE_JAVASCRIPT,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVA,
    LANGUAGE_SCALA,
    LANGUAGE_SHELL,
} Language;

// The names of each enum's values, for name_number().
extern const char *const SUSPENSIONS[], *const REFRESH_MODES[], *const OVERLAPS[], *const LANGUAGES[];

#define STATE_MEMBER(Type, member) (((Type *)NULL)->member)
// clang-format off
#define STATE_NAMES(Type, member) _Generic(STATE_MEMBER(Type, member), \
    Suspension: SUSPENSIONS, RefreshMode: REFRESH_MODES, Overlap: OVERLAPS, Language: LANGUAGES)

#define STATE_GET(Type, catalog, id, member) _Generic(STATE_MEMBER(Type, member), \
    int64_t: state_int, bool: state_flag, const char *: property_get)(catalog, id, #member)
#define STATE_SET(Type, catalog, id, member, value) _Generic(STATE_MEMBER(Type, member), \
    int64_t: property_set_int, bool: state_set_flag, const char *: property_set)(catalog, id, #member, value)
// An option's value for an object: its own, else that of what contains it, else the default. Needs session/option.h.
#define STATE_OPTION(Type, catalog, object, member) _Generic(STATE_MEMBER(Type, member), \
    int64_t: option_int_of, bool: option_flag_of, const char *: option_of)(catalog, object, #member)
// clang-format on

#define STATE_GET_ENUM(Type, catalog, id, member)                                                                      \
    ((__typeof__(STATE_MEMBER(Type, member)))name_number(STATE_NAMES(Type, member), property_get(catalog, id, #member)))
#define STATE_GET_NAME(Type, catalog, id, member) ((void)STATE_NAMES(Type, member), property_get(catalog, id, #member))
#define STATE_SET_ENUM(Type, catalog, id, member, value)                                                               \
    property_set(catalog, id, #member, STATE_NAMES(Type, member)[value])
#define STATE_GET_OR(Type, catalog, id, member, fallback)                                                              \
    _Generic(STATE_MEMBER(Type, member), int64_t : property_int)(catalog, id, #member, fallback)
#define STATE_HAS(Type, catalog, id, member)                                                                           \
    ((void)sizeof STATE_MEMBER(Type, member), property_get(catalog, id, #member) != NULL)
#define STATE_CLEAR(Type, catalog, id, member)                                                                         \
    ((void)sizeof STATE_MEMBER(Type, member), property_set(catalog, id, #member, NULL))

#define STATE_COPY(Type, catalog, from, to, member)                                                                    \
    ((void)sizeof STATE_MEMBER(Type, member), property_set(catalog, to, #member, property_get(catalog, from, #member)))

int64_t state_int(const Catalog *catalog, int64_t id, const char *key);
bool state_flag(const Catalog *catalog, int64_t id, const char *key);
void state_set_flag(const Catalog *catalog, int64_t id, const char *key, bool value);

// Of any kind.
typedef struct {
    const char *COMMENT;
    const char *flavor;    // its subtype: the word before TABLE or INTEGRATION
    const char *transient; // set if it is
    const char *body;      // its SQL, if it has any
    const char *EVENT_TABLE, *WAREHOUSE;
    int64_t DATA_RETENTION_TIME_IN_DAYS, MAX_DATA_EXTENSION_TIME_IN_DAYS;
} ObjectState;

// Of what is in a cloned schema or database that has code which its cloner does not own: session/transplant.h.
typedef struct {
    int64_t origin;                     // the container in which its original has the name that it has
    int64_t home_schema, home_database; // of the original of such code, or of a schema
} CloneState;

typedef struct {
    const char *STAGE_FILE_FORMAT, *STAGE_COPY_OPTIONS;
    bool ENABLE_SCHEMA_EVOLUTION;
    const char *evolved;      // the ids of the columns that loads have added, with spaces between
    int64_t born;             // the version that made it
    int64_t altered;          // the serial of the last commit that changed its columns
    int64_t lineage;          // the table that it is a clone of, whose row ids it keeps
    const char *foreign_rows; // set in a clone of another role's table, whose policies hold against its owner too
    int64_t last_dropped_column;
    const char *forgetting; // set while a sweep of its history is unfinished
    int64_t compacted;      // the serial of the last commit that changed its pieces or indexes, and not its rows
    int64_t scrubbed;       // store/compaction.h
    const char *mirror;     // set if its rows follow files
    const char *computed;   // store/computed.h: a JSON array with a place and a definition for each
} TableState;

typedef struct {
    const char *LOCATION, *PATTERN, *FILE_FORMAT, *AUTO_REFRESH, *REFRESH_ON_CREATE;
} ExternalState;

typedef struct {
    const char *EXTERNAL_VOLUME, *CATALOG, *BASE_LOCATION, *METADATA_FILE_PATH;
    const char *metadata; // the path of the current metadata file

    // Of one that firnfs publishes.
    const char *base;            // its folder in the volume
    int64_t number;              // of the current metadata file
    int64_t published_row;       // the last row id that it has
    const char *published_shape; // what must be the same for a snapshot to only add rows

    // Of another catalog's.
    const char *fields; // the field id of each column
    int64_t generation; // changes when every file must be read again
} IcebergState;

typedef struct {
    const char *definitions;   // a hash of the views and functions beneath a stream on a view
    const char *reads, *names; // what the view's names stood for; see sql/delta/view_meaning.c
} StreamState;

typedef struct {
    const char *TARGET_LAG, *WAREHOUSE, *SCHEDULER, *INITIALIZE;
    RefreshMode REFRESH_MODE;
    const char *body, *dml; // its query, or its REFRESH USING
    const char *declared;   // with a column list: 't' for each column with a type, and 'n' for each without
    RefreshMode mode;       // what REFRESH_MODE came to
    const char *mode_reason;
    const char *cloned;   // set if it is a clone
    const char *frozen;   // FROZEN WHERE
    const char *backfill; // the name in the BACKFILL FROM that it was made with, or empty

    const char *signature; // what the query was made of when the table was last rebuilt
    int64_t moment;        // and the time that it read then

    int64_t data_time; // of the last refresh that succeeded; not set until it is initialized
    int64_t rebuild_cost,
        rebuild_rows;           // what the last rebuild cost (sql/delta/delta.h), and how many rows its sources had
    int64_t attempted, elapsed; // of the last refresh
    const char *last_error;
    int64_t failures; // in a row

    int64_t suspended; // set while it is
    Suspension reason;
    int64_t last_suspended, resumed_on;
} DynamicState;

// Of a task or an alert.
typedef struct {
    int64_t resumed;   // when; set while it is started
    int64_t suspended; // when it last was
    Suspension reason; // for that; an alert's is cleared when it is resumed
    int64_t failures;  // in a row, of an alert or a root task
} StartState;

bool object_is_started(const Catalog *catalog, int64_t id);
void object_suspend(const Catalog *catalog, int64_t id, int64_t now, Suspension reason); // if it is started
// Counts a failed run, and suspends the object once there are `limit` in a row, unless that is 0. Tells whether it did.
bool object_count_failure(const Catalog *catalog, int64_t id, int64_t now, int64_t limit);
void object_clear_start(const Catalog *catalog, int64_t id); // as if it had never been started

typedef struct {
    const char *SCHEDULE, *CONFIG, *WAREHOUSE, *FINALIZE, *TARGET_COMPLETION_INTERVAL;
    Overlap OVERLAP_POLICY;
    bool ALLOW_OVERLAPPING_EXECUTION;
    const char *USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE, *SERVERLESS_TASK_MIN_STATEMENT_SIZE,
        *SERVERLESS_TASK_MAX_STATEMENT_SIZE;
    int64_t USER_TASK_TIMEOUT_MS, USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS, SUSPEND_TASK_AFTER_NUM_FAILURES,
        TASK_AUTO_RETRY_ATTEMPTS;
    const char *SUCCESS_INTEGRATION, *ERROR_INTEGRATION;
    const char *body, *condition;
    int64_t committed;     // when it was last resumed
    int64_t jumped;        // the time to which the clock was last set while it was started
    int64_t graph_version; // of a root
} TaskState;

typedef struct {
    const char *HANDLER;
    const char *body;
    Language language;
    const char *table;      // the columns of RETURNS TABLE
    const char *returns;    // otherwise its type, as type_to_stored() gives it
    const char *directions; // see parameter_directions()
    int64_t strict, as_caller, immutable;
    int64_t confined; // never cleared
} RoutineState;

typedef struct {
    const char *SCHEDULE, *WAREHOUSE, *CONFIG;
    int64_t SUSPEND_ALERT_AFTER_NUM_FAILURES;
    const char *condition, *body;
    int64_t scheduled; // the time of its last run
    int64_t succeeded; // and of the last that did not fail
} AlertState;

typedef struct {
    int64_t START, INCREMENT;
    int64_t next; // the first value that no commit has used
} SequenceState;

typedef struct {
    const char *WAREHOUSE_SIZE, *WAREHOUSE_TYPE;
    bool INITIALLY_SUSPENDED;
    int64_t MAX_CONCURRENCY_LEVEL;
    const char *state; // once it has been suspended or resumed
} WarehouseState;

typedef struct {
    const char *URL, *FILE_FORMAT, *COPY_OPTIONS;
} StageState;

typedef struct {
    const char *TYPE;
} FileFormatState;

typedef struct {
    bool AUTO_INGEST, PIPE_EXECUTION_PAUSED;
    const char *body;
    const char *trims_prefix;  // set unless it was made before format 7, when a PATTERN was for the whole path
    const char *stopped_clone; // set on a clone with AUTO_INGEST until it is first resumed
} PipeState;

typedef struct {
    const char *STORAGE_LOCATIONS;
    bool ALLOW_WRITES;
} VolumeState;

typedef struct {
    bool ENABLED;
    const char *ALLOWED_RECIPIENTS;
} IntegrationState;

typedef struct {
    const char *DEFAULT_ROLE, *DEFAULT_WAREHOUSE, *DEFAULT_NAMESPACE, *DEFAULT_SECONDARY_ROLES;
    bool DISABLED;
    const char *stage_name; // of one that an earlier format made: the name by which its stage is known
    const char *PASSWORD;   // its hash
} UserState;
