// Runs statements. The caller holds the session.
#pragma once

#include "client/client.h"
#include "session/execution.h"
#include "session/object.h"
#include "sql/plan/function.h"

bool statement_execute(Request *request, Job *job, const Statement *statement); // Firn.execute
bool statement_describe(Job *job, const Statement *statement, Fields *out);     // Firn.describe

// One for each kind of statement. Those for DDL are called with the job writing.
bool run_query(Execution *execution);
bool run_explain(Execution *execution);
bool run_create(Execution *execution);
bool run_alter(Execution *execution);
bool run_drop(Execution *execution);
bool run_undrop(Execution *execution);
bool run_use(Execution *execution);
bool run_set(Execution *execution);
bool run_unset(Execution *execution);
bool run_alter_session(Execution *execution);
bool run_grant(Execution *execution);

bool create_table(Execution *execution);
bool create_stream(Execution *execution);
bool give_created(Execution *execution, const Creation *made);
bool reshape_table(Job *job, const CreateStatement *statement, const Object *table); // CREATE OR ALTER
bool check_new_column(Job *job, const Table *table, int index, Position at);
bool alter_table(Execution *execution, const Object *object);
// With a version the rows are copied, and keep their ids; with 0 it is LIKE.
void clone_table(Job *job, const Object *source, const Object *copy, int64_t version);
bool clone_container(Execution *execution, const Object *source, const Object *copy);

bool object_check_options(Job *job, const Object *object, Options given); // once they are stored
bool check_file_format(Job *job, const Object *table);
Column column_from_spec(const ColumnSpec *spec);
bool add_keys(Job *job, Table *table, KeySpecs keys);
