// Statements as they were written.
#pragma once

#include "syntax/kind.h"
#include "syntax/tree.h"

// NAME = value. Clauses such as CLUSTER BY and TAG become options too, with their text as the value.
typedef struct Option Option;
typedef LIST(Option) Options;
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
} ColumnSpec;
typedef LIST(ColumnSpec) ColumnSpecs;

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
    bool returns_table, not_null, as_caller, strict;
    ColumnSpecs result_columns;
    const char *language;
} Routine;

typedef struct {
    TextList privileges; // "ROLE" for GRANT ROLE
    bool all, future;    // ON ALL or FUTURE objects of the kind, in `scope`
    ObjectKind grantee_kind;
    Name grantee;
    Names roles;
    bool grantable;
} Grant;

typedef enum {
    STATEMENT_NONE, // only white space and comments
    STATEMENT_QUERY,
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
    STATEMENT_SHOW,
    STATEMENT_DESCRIBE,
    STATEMENT_ALTER_SESSION,
    STATEMENT_SET,
    STATEMENT_UNSET,
    STATEMENT_EXECUTE_TASK,
    STATEMENT_EXECUTE_IMMEDIATE,
    STATEMENT_CALL,
    STATEMENT_BLOCK,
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
} AlterKind;

// One change of ALTER TABLE … ALTER COLUMN.
typedef struct {
    enum { EDIT_TYPE, EDIT_NULLABLE, EDIT_DEFAULT, EDIT_COMMENT } kind;
    ColumnSpec column;
} ColumnEdit;

typedef struct Block Block;

typedef struct {
    StatementKind kind;
    Position at;
    Text source;

    // The object that the statement is about.
    ObjectKind object;
    Name name;
    const char *alias;
    const char *subtype;                  // the word before TABLE or INTEGRATION, as in EXTERNAL TABLE
    Location location, local;             // a stage; the user's files
    bool or_replace, or_alter, if_exists; // if_exists is also IF NOT EXISTS
    bool temporary, transient, restrict_;
    bool has_signature; // DROP PROCEDURE p(INT): the types are in `columns`
    Options options;

    Query *query;
    From *from;  // USING, or the FROM of UPDATE
    Node *where; // also the ON of MERGE, and the PARTITION BY of COPY
    Changes changes;
    bool overwrite, first_only;

    ColumnSpecs columns;
    KeySpecs keys;
    Name other;            // LIKE, CLONE, ON TABLE, RENAME TO, SWAP WITH; the IN of SHOW and GRANT
    ObjectKind other_kind; // KIND_COUNT if `other` was not given one
    bool like, clone;
    Point *point;
    Names names;           // AFTER; columns to drop or rename; variables
    const char *body;      // of a task, view or routine
    const char *condition; // WHEN
    Routine routine;
    Grant grant;
    Nodes values; // SET, CALL, EXECUTE IMMEDIATE
    Block *block;

    AlterKind alter;
    LIST(ColumnEdit) edits;
    bool column_guard; // ADD COLUMN IF NOT EXISTS, DROP COLUMN IF EXISTS
    bool retry;        // EXECUTE TASK … RETRY LAST

    const char
        *subject; // SHOW: a plural that is no kind of object, such as COLUMNS; CREATE STREAM: its table's subtype
    const char *pattern, *prefix, *after;
    bool terse, history, root_only;
    int64_t limit;
} Statement;
