// Statements as they were written.
#pragma once

#include "base/syntax/kind.h"
#include "base/syntax/tree.h"

typedef struct {
    Text text;
    Position at; // of its first byte
    bool open;   // more text may follow
    int binds;   // how many ? came before it
} Source;

// NAME = value. Clauses such as CLUSTER BY and TAG become options too, with their text as the value.
typedef struct Option Option;
typedef struct Options {
    Option *items;
    int count, capacity;
} Options;
typedef enum { OPTION_WORD, OPTION_STRING, OPTION_NUMBER, OPTION_LIST, OPTION_CLAUSE } OptionForm;

struct Option {
    const char *name; // NULL in a list of bare values
    Position at;
    OptionForm form;
    const char *text; // NULL after UNSET. A name is given as SQL, a list as it was written.
    Options items;
};

typedef struct {
    const char *name;
    Position at;
    Type type; // TYPE_NULL if none was given
    bool not_null, identity;
    int64_t start, step;
    const char *fallback; // the text of DEFAULT
    const char *computed; // the text of AS
    const char *comment;
    bool collated; // it has COLLATE, even an empty one
    bool output;   // a procedure's OUT parameter
} ColumnSpec;
typedef LIST(ColumnSpec) ColumnSpecs;

// A policy or a tag that a statement sets on its object, or takes off.
typedef struct {
    ObjectKind kind;
    Name name;          // empty to take off any of the kind
    const char *column; // NULL for the object itself
    TextList arguments; // the columns of USING or ON
    const char *value;  // of a tag
    bool removes, forces;
} AttachmentSpec;
typedef LIST(AttachmentSpec) AttachmentSpecs;

typedef enum { KEY_PRIMARY, KEY_UNIQUE, KEY_FOREIGN } KeyKind; // the numbers are part of the store's format

typedef struct {
    KeyKind kind;
    Position at;
    const char *name;
    TextList columns;
    Name references;
    TextList referenced;
} KeySpec;
typedef LIST(KeySpec) KeySpecs;

typedef enum { CHANGE_INSERT, CHANGE_UPDATE, CHANGE_DELETE } ChangeKind;

// A WHEN of MERGE, an INTO of INSERT ALL, or the one thing that UPDATE or DELETE does.
typedef struct {
    ChangeKind kind;
    Position at;
    Node *condition;
    Name table;
    Names columns;
    Nodes values; // one for each column
    bool by_name;
    int branch; // INSERT ALL and FIRST: which WHEN it belongs to; -1 for ELSE
} Change;
typedef LIST(Change) Changes;

// The parts of CREATE FUNCTION and CREATE PROCEDURE. Parameters are in the statement's columns.
typedef struct {
    Type returns;
    bool returns_table, not_null, as_caller, strict, immutable;
    bool confined; // its body had the line that says so
    ColumnSpecs result_columns;
    const char *language;
} Routine;

typedef struct {
    TextList privileges;
    const char *foreign; // the words for a kind of object that firnfs lacks, if it is on one
    bool all, future;    // ON ALL or FUTURE objects of the kind, in a database or schema
    ObjectKind grantee_kind;
    Name grantee;
    Names roles;
    ObjectKind role_kind;
    bool grantable; // WITH GRANT OPTION, or REVOKE GRANT OPTION FOR
} Grant;

typedef enum {
    STATEMENT_NONE, // only white space and comments
    STATEMENT_QUERY,
    STATEMENT_EXPLAIN,
    STATEMENT_INSERT,
    STATEMENT_MULTI_INSERT,
    STATEMENT_UPDATE,
    STATEMENT_DELETE,
    STATEMENT_MERGE,
    STATEMENT_COPY,
    STATEMENT_UNLOAD,
    STATEMENT_TRUNCATE,
    STATEMENT_LIST,
    STATEMENT_REMOVE,
    STATEMENT_PUT,
    STATEMENT_GET,
    STATEMENT_BEGIN,
    STATEMENT_COMMIT,
    STATEMENT_ROLLBACK,
    STATEMENT_CREATE,
    STATEMENT_ALTER,
    STATEMENT_DROP,
    STATEMENT_UNDROP,
    STATEMENT_USE,
    STATEMENT_USE_SECONDARY,
    STATEMENT_SHOW,
    STATEMENT_DESCRIBE,
    STATEMENT_ALTER_SESSION,
    STATEMENT_SET,
    STATEMENT_UNSET,
    STATEMENT_EXECUTE_TASK,
    STATEMENT_EXECUTE_ALERT,
    STATEMENT_EXECUTE_FILE,
    STATEMENT_EXECUTE_IMMEDIATE,
    STATEMENT_CALL,
    STATEMENT_BLOCK,
    STATEMENT_CHAIN,
    STATEMENT_GRANT,
    STATEMENT_REVOKE,
    STATEMENT_KIND_COUNT,
} StatementKind;

typedef enum {
    ALTER_SET, // and UNSET
    ALTER_RENAME,
    ALTER_SWAP,
    ALTER_RESUME,
    ALTER_SUSPEND,
    ALTER_REFRESH,
    ALTER_ADD_AFTER,
    ALTER_REMOVE_AFTER,
    ALTER_BODY,
    ALTER_CONDITION,
    ALTER_ADD_COLUMNS,
    ALTER_DROP_COLUMNS,
    ALTER_RENAME_COLUMN,
    ALTER_COLUMNS,
    ALTER_ADD_KEY,
    ALTER_DROP_KEY,
    ALTER_RENAME_KEY,
    ALTER_ATTACH,
} AlterKind;

// One change of ALTER TABLE … ALTER COLUMN.
typedef struct {
    enum { EDIT_TYPE, EDIT_NULLABLE, EDIT_DEFAULT, EDIT_COMMENT } kind;
    ColumnSpec column;
} ColumnEdit;

typedef struct Block Block;
typedef union Statement Statement;

// An object that exists, as a statement names it.
typedef struct {
    ObjectKind kind;
    const char *subtype; // the word before TABLE or INTEGRATION, as in EXTERNAL TABLE
    Name name;
    bool if_exists;
    bool any_relation;  // GRANT did not say which kind: it is a table, a view or a stream
    bool has_signature; // DROP PROCEDURE p(INT)
    ColumnSpecs signature;
} ObjectName;

// Every statement starts with these. `kind` says which member of a Statement it is.
#define STATEMENT_HEAD                                                                                                 \
    StatementKind kind;                                                                                                \
    Position at;                                                                                                       \
    Text source

typedef struct {
    STATEMENT_HEAD;
    Query *query;
} SelectStatement;

// INSERT, UPDATE, DELETE and MERGE.
typedef struct {
    STATEMENT_HEAD;
    Name name;
    const char *alias;
    Query *query;
    From *from;  // USING, or the FROM of UPDATE
    Node *where; // also the ON of MERGE
    Changes changes;
    bool overwrite, first_only;
} DmlStatement;

// COPY INTO a table.
typedef struct {
    STATEMENT_HEAD;
    Name name;
    Names names; // of columns
    Location location;
    Query *query;
    Options options;
} CopyStatement;

// COPY INTO a stage.
typedef struct {
    STATEMENT_HEAD;
    Location location;
    Query *query;
    Node *partition;
    Options options;
} UnloadStatement;

// LIST, REMOVE, PUT and GET.
typedef struct {
    STATEMENT_HEAD;
    Location location, local; // a stage; the user's files
    Options options;
} FilesStatement;

typedef struct CreateStatement {
    STATEMENT_HEAD;
    ObjectKind object;
    const char *subtype;
    Name name;
    bool or_replace, or_alter, if_not_exists, temporary, transient, secure, recursive;
    Options options;
    AttachmentSpecs attachments;

    ColumnSpecs columns; // or a routine's parameters
    KeySpecs keys;
    Query *query;
    const char *body;      // of a task, view, pipe or routine
    const char *condition; // WHEN, or REFRESH USING
    const char *frozen;    // FROZEN WHERE
    Point *backfill_point;
    Names names; // AFTER
    Routine routine;

    bool like, clone;
    bool template; // the query gives the columns, and not the rows
    Name other;    // LIKE, CLONE, BACKFILL FROM, or what a stream is ON
    ObjectKind other_kind;
    const char *other_subtype;
    Point *point;
} CreateStatement;

// ALTER and COMMENT.
typedef struct AlterStatement {
    STATEMENT_HEAD;
    ObjectName target;
    AlterKind alter;
    Options options;
    AttachmentSpecs attachments;
    Name other;       // RENAME TO, SWAP WITH
    const char *path; // of REFRESH
    Names names;      // AFTER; columns to drop or rename
    const char *body, *condition;
    ColumnSpecs columns;
    KeySpecs keys;
    LIST(ColumnEdit) edits;
    bool column_guard; // ADD COLUMN IF NOT EXISTS, DROP COLUMN IF EXISTS
} AlterStatement;

// DROP, UNDROP, DESCRIBE, TRUNCATE and USE.
typedef struct {
    STATEMENT_HEAD;
    ObjectName target;
} ObjectStatement;

typedef struct {
    STATEMENT_HEAD;
    ObjectKind object;
    const char *subtype;
    const char *subject; // a plural that is no kind of object, such as COLUMNS
    bool terse, history, root_only;
    const char *preposition; // IN, FOR, ON, TO or OF
    ObjectKind other_kind;   // KIND_COUNT if what follows that was not given one
    Name other;
    const char *pattern, *prefix, *after;
    int64_t limit;
} ShowStatement;

// GRANT and REVOKE.
typedef struct {
    STATEMENT_HEAD;
    Grant grant;
    ObjectName target;     // with ALL or FUTURE, only its kind
    ObjectKind other_kind; // and the database or schema that they are in
    Name other;
    enum { GRANTS_UNSAID, GRANTS_COPIED, GRANTS_REVOKED } current_grants; // of GRANT OWNERSHIP
    bool cascade;
} GrantStatement;

// SET, UNSET and ALTER SESSION.
typedef struct {
    STATEMENT_HEAD;
    Names names;
    Nodes values;
    Options options;
} SetStatement;

typedef struct {
    STATEMENT_HEAD;
    Name name;
    bool retry;
    const char *config;
} ExecuteTaskStatement;

// EXECUTE IMMEDIATE FROM.
typedef struct {
    STATEMENT_HEAD;
    Location location;
    TextList names; // of USING, as they were written
    Nodes values;
    bool dry_run;
} ExecuteFileStatement;

// CALL has one value, the call. EXECUTE IMMEDIATE has its text, and then the values of USING.
typedef struct {
    STATEMENT_HEAD;
    Nodes values;
    const char *into;
    const CreateStatement *anonymous; // WITH … AS PROCEDURE
} CallStatement;

// Statements with ->> between them. Each is parsed again when its turn comes.
typedef struct {
    STATEMENT_HEAD;
    LIST(Source) links;
} ChainStatement;

typedef struct {
    STATEMENT_HEAD;
    Block *block;
} BlockStatement;

typedef struct {
    STATEMENT_HEAD;
    const Statement *explained;
} ExplainStatement;

union Statement {
    struct {
        STATEMENT_HEAD;
    };
    SelectStatement select;
    DmlStatement dml;
    CopyStatement copy;
    UnloadStatement unload;
    FilesStatement files;
    CreateStatement create;
    AlterStatement alter;
    ObjectStatement object;
    ShowStatement show;
    GrantStatement grant;
    SetStatement set;
    ExecuteTaskStatement execute_task;
    ExecuteFileStatement execute_file;
    CallStatement call;
    BlockStatement block;
    ChainStatement chain;
    ExplainStatement explain;
};

// INSERT, UPDATE, DELETE or MERGE.
static inline bool statement_is_dml(const Statement *s) {
    return s->kind == STATEMENT_INSERT || s->kind == STATEMENT_MULTI_INSERT || s->kind == STATEMENT_UPDATE ||
           s->kind == STATEMENT_DELETE || s->kind == STATEMENT_MERGE;
}

// DML, COPY or TRUNCATE.
static inline bool statement_changes_rows(const Statement *s) {
    return statement_is_dml(s) || s->kind == STATEMENT_COPY || s->kind == STATEMENT_UNLOAD ||
           s->kind == STATEMENT_TRUNCATE;
}

static inline bool statement_creates_table(const Statement *s) {
    return s->kind == STATEMENT_CREATE && s->create.object == KIND_TABLE;
}
