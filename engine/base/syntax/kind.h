// The kinds of named object. Each has one descriptor, in commands/kinds/, which says all that is particular to it.
// Generic code reads the descriptor. Descriptors are constant, so any thread may read them.
#pragma once

#include "base/syntax/option_spec.h"
#include "base/value/rows.h"

// A row for each kind. Its number is part of the store's format.
#define EACH_KIND(ROW)                                                                                                 \
    ROW(ACCOUNT, 0)                                                                                                    \
    ROW(DATABASE, 1)                                                                                                   \
    ROW(SCHEMA, 2)                                                                                                     \
    ROW(TABLE, 3)                                                                                                      \
    ROW(STREAM, 4)                                                                                                     \
    ROW(TASK, 5)                                                                                                       \
    ROW(VIEW, 6)                                                                                                       \
    ROW(SEQUENCE, 7)                                                                                                   \
    ROW(FUNCTION, 8)                                                                                                   \
    ROW(PROCEDURE, 9)                                                                                                  \
    ROW(WAREHOUSE, 10)                                                                                                 \
    ROW(ROLE, 11)                                                                                                      \
    ROW(INTEGRATION, 12)                                                                                               \
    ROW(USER, 13)                                                                                                      \
    ROW(DYNAMIC_TABLE, 14)                                                                                             \
    ROW(STAGE, 15)                                                                                                     \
    ROW(FILE_FORMAT, 16)                                                                                               \
    ROW(PIPE, 17)                                                                                                      \
    ROW(VOLUME, 18)                                                                                                    \
    ROW(DATABASE_ROLE, 19)                                                                                             \
    ROW(MASKING_POLICY, 20)                                                                                            \
    ROW(ROW_ACCESS_POLICY, 21)                                                                                         \
    ROW(TAG, 22)                                                                                                       \
    ROW(RESOURCE_MONITOR, 23)                                                                                          \
    ROW(NETWORK_POLICY, 24)                                                                                            \
    ROW(NETWORK_RULE, 25)                                                                                              \
    ROW(SHARE, 26)                                                                                                     \
    ROW(SECRET, 27)                                                                                                    \
    ROW(COMPUTE_POOL, 28)                                                                                              \
    ROW(STREAMLIT, 29)                                                                                                 \
    ROW(ALERT, 30)

#define KIND_NUMBER(name, number) KIND_##name = (number),
typedef enum { EACH_KIND(KIND_NUMBER) KIND_COUNT } ObjectKind;

enum {
    IS_CONTAINER = 1 << 0, // other objects are made in it
    HAS_ROWS = 1 << 1,     // it has storage and history
    HAS_COLUMNS = 1 << 2,  // DESCRIBE lists them
    IS_RETAINED = 1 << 3,  // a dropped one is kept for UNDROP
    MAY_BE_TEMPORARY = 1 << 4,
    MAY_BE_CLONED = 1 << 5,     // by CREATE … CLONE
    IS_OVERLOADED = 1 << 6,     // its name includes the types of its parameters
    RUNS_AS_OWNER = 1 << 7,     // so its ownership cannot be given to just any role
    IS_IMPLICIT = 1 << 8,       // one that was never created may still be used and granted
    NAMED_IN_QUERIES = 1 << 9,  // so its DDL comes before that of an object whose text has its name
    PASSES_FOR_TABLE = 1 << 10, // ALTER TABLE, DROP TABLE and GRANT take it too
    IS_INERT = 1 << 11,         // it means something only in a cloud, so it takes any option and has no effect
    IS_ATTACHED = 1 << 12,      // it is set on other objects: store/attachment.h
};

// The order of the kinds in a script of DDL, where no dependency says otherwise.
typedef enum {
    DDL_NONE,
    DDL_CLOUD,
    DDL_ROLES,
    DDL_WAREHOUSES,
    DDL_INTEGRATIONS,
    DDL_VOLUMES,
    DDL_DATABASES,
    DDL_DATABASE_ROLES,
    DDL_SCHEMAS,
    DDL_CLOUD_IN_SCHEMAS,
    DDL_TAGS,
    DDL_FORMATS,
    DDL_STAGES,
    DDL_SEQUENCES,
    DDL_TABLES,
    DDL_STREAMS,
    DDL_VIEWS,
    DDL_FUNCTIONS,
    DDL_POLICIES,
    DDL_DYNAMIC_TABLES,
    DDL_PROCEDURES,
    DDL_PIPES,
    DDL_TASKS,
    DDL_RANK_COUNT
} DdlRank;

// What an export does with an object.
typedef struct {
    bool before_rows; // its DDL comes before the tables are filled
    bool has_rows, has_files;
} ExportPlan;

struct AlterStatement;
struct CreateStatement;
struct Creation;
struct Dependencies;
struct Execution;
struct Export;
struct Job;
struct Map;
struct Object;
struct Options;
struct Parser;

// Any function may be NULL, which gives the behaviour that its comment ends with, or else none.
typedef struct {
    // Its words in SQL.
    const char *keyword, *plural; // as in CREATE and in SHOW
    const char *noun;             // as in messages
    const char *subtypes;         // the words that may come before the keyword, as in EXTERNAL TABLE
    const char *default_subtype;
    ObjectKind parent;
    ObjectKind names; // the kind with which it shares its names: a view cannot be named like a table
    unsigned traits;
    const OptionSpec *options; // besides the shared ones of session/option_table.c
    int option_count;
    const char *privileges; // with commas between; a container also has CREATE for each kind in it

    // Parses what follows the name. By default CREATE takes options, and ALTER what all kinds take.
    void (*parse_create)(struct Parser *parser, struct CreateStatement *statement);
    bool (*parse_alter)(struct Parser *parser, struct AlterStatement *statement); // false if it is none of its actions

    // The statements, which are called with the job writing. See commands/statement/ddl.h for the defaults.
    bool (*create)(struct Execution *execution);                              // create_common()
    bool (*define)(struct Execution *execution, const struct Creation *made); // from that, once the options are stored
    bool (*alter)(struct Execution *execution, struct Object *object);        // alter_common(), which also renames
    bool (*options_changed)(struct Job *job, const struct Object *object, const struct Options *given);
    bool (*before_drop)(struct Job *job, const struct Object *object, Position at);
    void (*owner_changed)(struct Job *job, const struct Object *object);
    bool (*before_bequest)(struct Job *job, const struct Object *object); // its owner is being dropped
    void (*undropped)(struct Job *job, const struct Object *object);      // with the schema or database that it is in

    bool (*use)(struct Job *job, const struct Object *object, Position at); // an implicit one has only its name
    // When the schema or database that it is in is cloned. `copies` gives each original's copy, by id.
    bool (*stays_behind)(struct Job *job, const struct Object *object);
    bool (*cloned)(struct Job *job, const struct Object *original, const struct Object *copy, const struct Map *copies);

    // SHOW and DESCRIBE. Columns are written as fields_parse() reads them. The job is reading.
    const char *show_columns, *terse_columns;
    const char *description; // the columns of DESCRIBE, if they are not those of SHOW
    // Its rows: one with the object's attributes, one for each property, or one for each thing in it.
    enum { BY_ATTRIBUTES, BY_PROPERTIES, BY_CONTENTS } described_by;
    Value (*attribute)(struct Job *job, const struct Object *object, const char *column); // NULL tries its options

    // DDL and export.
    DdlRank ddl_rank;
    void (*print)(struct Job *job, const struct Object *object, unsigned style,
                  Buffer *out); // after the name; its options
    void (*dependencies)(struct Job *job, const struct Object *object, struct Dependencies *out);
    ExportPlan (*export)(struct Export *export, const struct Object *object); // also notes what is lost; its DDL alone

    // The mount.
    const char *folder;
    const char *files;          // of each object's folder, from those that fs/tree.c offers
    const char *status_columns; // that `status` has after SHOW's
    Rows *(*history)(struct Job *job, const struct Object *object);
    void (*draw_text)(struct Job *job, const struct Object *object, Buffer *out);
    void (*draw_dot)(struct Job *job, const struct Object *object, Buffer *out);
} Kind;

#define KIND_OPTIONS(rows) .options = (rows), .option_count = COUNT_OF(rows)

#define KIND_DECLARATION(name, number) extern const Kind name##_KIND;
EACH_KIND(KIND_DECLARATION)
extern const Kind *const KINDS[KIND_COUNT];

static inline bool kind_has(ObjectKind kind, unsigned trait) {
    return kind < KIND_COUNT && (KINDS[kind]->traits & trait);
}

static inline bool kind_has_rows(ObjectKind kind) {
    return kind_has(kind, HAS_ROWS);
}
