// Tables that gain columns from what is loaded into them: ENABLE_SCHEMA_EVOLUTION.
#pragma once

#include "session/job.h"
#include "store/table.h"

bool table_may_evolve(Job *job, const Object *table); // and the job's role may make it
bool column_is_evolved(const Catalog *catalog, int64_t table, const Column *column);

bool evolution_check_name(Text name, int columns_before, Error *error);

// Takes the locks for changing the table's columns, and leaves the job writing.
bool evolution_begin(Job *job, int64_t table);
// `held` holds the values seen so far. With `more_to_come`, a number with decimals gets room for any others.
Type evolution_type(Job *job, const Table *table, Type held, bool more_to_come);
void evolution_add_column(Job *job, Table *table, const char *name, Type type);
void evolution_allow_null(Job *job, Table *table, int index);
