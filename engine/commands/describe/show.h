// What the catalog says about objects: SHOW, DESCRIBE, INFORMATION_SCHEMA, DDL and drawings. The job must be reading.
#pragma once

#include "session/execution.h"
#include "session/stream/stream.h"
#include "sql/plan/function.h"

bool run_show(Execution *execution);
bool run_describe(Execution *execution);

// What SHOW has in that column for the object. NULL where firnfs has nothing to say.
Value object_attribute(Job *job, const Object *object, const char *column);

// The objects of a kind beneath `scope` that the job's role may see.
Objects visible_objects(Job *job, int64_t scope, ObjectKind kind);
Objects visible_tables(Job *job, int64_t scope, bool views); // with the dynamic ones
Objects visible_tables_with_feeds(Job *job, int64_t scope);  // the scope may be a table

// A table's or view's columns, with the computed ones; for a stream, its table's.
const Table *object_columns(Job *job, const Object *object);

// The object that a function's arguments name, as in GET_DDL('TABLE', 't'). With `column`, the domain may be COLUMN.
const Object *object_in_domain(Job *job, Text domain, Text name, const char **column);
void attachments_print(Job *job, const Object *object, const char *name, Buffer *out); // as ALTER statements
const char *key_kind_name(KeyKind kind);
const char *column_identity_text(Arena *arena, const Column *column); // NULL unless it is an identity column

// Adds a row by the names of its columns, whichever of them the rows have. The others are NULL.
typedef struct {
    const char *names; // with spaces between
    Value value;
} NamedValue;
bool add_named(Job *job, Rows *rows, const NamedValue *values, int count);

// With DDL_RESUMING, sequences and identities start where they have got to.
// With DDL_REPLAYING, a view is declared with the columns that its * now stands for.
// With DDL_ALONE, no statements follow that set its policies and tags.
// With DDL_ORDINARY, an Iceberg table is declared as an ordinary one.
enum { DDL_QUALIFIED = 1, DDL_REPLACING = 2, DDL_RESUMING = 4, DDL_REPLAYING = 8, DDL_ALONE = 16, DDL_ORDINARY = 32 };
void definition_print(Job *job, const Object *object, unsigned style, Buffer *out);
void definition_print_source(Job *job, const Object *stream, Buffer *out);                    // its ON
void definition_print_stream(Job *job, const Stream *stream, const char *point, Buffer *out); // as it now stands
IdList definition_needs(Job *job, const Object *object); // the objects that its text names
Objects definition_order(Job *job, const Object *scope); // what is in it, each after what it needs
void definition_print_all(Job *job, const Object *scope, Buffer *out);

// For the descriptors of the kinds.
// What must come before an object in a script: these, and whatever its kind's function resolves by name meanwhile.
typedef struct Dependencies {
    IdList objects;
} Dependencies;
Value value_flag(bool on);
Value definition_text(Job *job, const Object *object);
void print_column(const Column *column, bool typed, Buffer *out);
// `typed` has 't' for each column that is printed with its type, and 'o' for an OUT parameter. NULL is all 't'.
void print_column_list(Job *job, const Object *object, const char *typed, Buffer *out);
void print_clause(const char *before, const char *text, const char *after, Buffer *out); // nothing if `text` is NULL

void graph_print_text(Job *job, const Object *task, Buffer *out);
void graph_print_dot(Job *job, const Object *task, Buffer *out);
void lineage_print_text(Job *job, const Object *table, Buffer *out);
void lineage_print_dot(Job *job, const Object *table, Buffer *out);

const char *drawing_branch(Arena *arena, const char *indent, bool last, Buffer *out); // gives the next indent
void drawing_node(const Object *object, const char *detail, const char *shape, Buffer *out);

extern const FunctionFamily CATALOG_FUNCTIONS, GOVERNANCE_FUNCTIONS, QUERY_HISTORY_FUNCTIONS;
