// The parts of CREATE, ALTER and CLONE that the kinds of object share. The job must be writing.
#pragma once

#include "session/execution.h"
#include "session/object.h"
#include "store/table.h"

// Makes the entry in the catalog, stores the options, and calls the kind's `define`.
bool create_common(Execution *execution);
// CREATE OR ALTER of an object that exists applies each difference, or refuses it by name. This does so for what every
// kind has: its subtype, TRANSIENT and its options.
bool redefine_common(Job *job, const CreateStatement *statement, const Object *object);
bool refuse_difference(Job *job, const CreateStatement *statement, const char *what);
// What an UNDROP would restore. The job may be reading.
Object *undrop_target(Job *job, const ObjectStatement *statement);

// SET, UNSET, RENAME TO and SWAP WITH, for the object's owner. Any other action is refused.
bool alter_common(Execution *execution, Object *object);
bool alter_options(Job *job, const AlterStatement *statement, const Object *object); // checks no privilege

bool attach_all(Job *job, const Object *object, AttachmentSpecs specs);

bool create_table(Execution *execution);
bool create_stream(Execution *execution);
bool give_created(Execution *execution, const Creation *made); // also sets the statement's policies and tags
bool alter_table_to_match(Job *job, const CreateStatement *statement, const Object *table); // CREATE OR ALTER
bool check_new_column(Job *job, const Table *table, int index, Position at);
bool alter_table(Execution *execution, const Object *object);
// With a version the rows are copied, and keep their ids; with 0 it is LIKE.
void clone_table(Job *job, const Object *source, const Object *copy, int64_t version);
// Sees to it that owning the clone of a table does not lift its policies, or else refuses.
bool clone_keep_guards(Job *job, const Object *source, const Object *copy, Position at);
bool clone_container(Execution *execution, const Creation *creation);

bool columns_of_template(Job *job, const Rows *rows, Position at, Columns *columns);
bool check_file_format(Job *job, const Object *table);
Column column_from_spec(const ColumnSpec *spec);
void fit_column_to_table(Job *job, const Object *table, const ColumnSpec *spec, Column *column);
bool add_keys(Job *job, Table *table, KeySpecs keys);
