// DML is a query that works out the changes, and then their application.
//
// The statement first locks the tables that it writes and the streams that it consumes. Its query then runs once, on a
// snapshot, and the changes wait in its transaction until that commits.
#pragma once

#include "session/execution.h"
#include "sql/bind/binder.h"

// What a row of the query holds for each action, besides a value for each of the action's columns.
enum { ACTION_SKIPPED, ACTION_TAKEN, ACTION_TAKEN_WITH_IDENTITY };

typedef struct {
    ChangeKind kind;
    Position at;
    Table *table;
    Indexes columns;
    int flag;       // where in the row its ACTION_ is
    Indexes places; // and where the values are
    int64_t count;
} Action;

typedef struct {
    Binder binder;
    Rel *rel; // its first column is the row id of the row to update or delete
    LIST(Action) actions;
    int *places;      // of a MERGE, by column. A row takes one action, so they all keep a column's value in one place.
    Indexes keys;     // the target's columns that are equated with something of the source's
    bool blind;       // it reads its target, which the role may not select from
    Relation created; // of CREATE TABLE AS and COPY INTO a stage, which have no actions
} Dml;

bool run_dml(Execution *execution);
bool run_truncate(Execution *execution);

bool dml_bind(Dml *dml, const Statement *statement);

// Binds and runs the query, and leaves the job writing.
Rows *dml_prepare(Job *job, Dml *dml, const Statement *statement);
Fields dml_count_fields(const Dml *dml, StatementKind kind); // the columns of its result
bool dml_consume_streams(Job *job, const Dml *dml);
bool dml_find_columns(Binder *b, const Table *table, const char *alias, Names names,
                      Indexes *out); // all, if none is named
Table *dml_target(Job *job, Name name, const char *privilege);
bool dml_check_null(Job *job, const Action *action, const Column *column, const Value *value);
