// Has SQLite run a relation of a plan, on its job's connection. Errors go to the job.
// Only the job's thread may call.
#pragma once

#include "sql/plan/plan.h"

typedef struct SqlQuery SqlQuery;

SqlQuery *sql_query_open(const Plan *plan, const Rel *rel) __attribute__((returns_nonnull));
Step sql_query_next(SqlQuery *query, Value *row); // text lasts until the next step
void sql_query_close(SqlQuery *query);            // NULL is allowed
static inline void sql_query_close_at(SqlQuery **query) {
    sql_query_close(*query);
}

// Adds all the rows to `out`. `outer` are columns from outside the relation, which take the given values.
bool sql_query_run_with(const Plan *plan, const Rel *rel, Exprs outer, const Value *values, Rows *out);
