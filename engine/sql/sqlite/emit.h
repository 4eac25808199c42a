// Plans to SQLite's SQL. Relation N becomes the common table expression rN and column N is cN, so the text is flat
// however deep the plan, and SQLite merges the steps again. Values are bound, never written.
// Only the job's thread may call.
#pragma once

#include "sql/sqlite/bridge.h"

typedef struct {
    const Plan *plan;
    Db *db;
    SqlText sql;
    Site *sites;
    Rel **rels;                  // by number: the plan's, but for those that were run beforehand and are now rows
    bool *needed, *materialized; // by relation
    bool *used;                  // by column

    const char **names; // by column, where it is not cN
} Emitter;

// After split_plan(). `outer` are columns from outside the query, which take the given values.
void emit_query(Emitter *e, const Rel *rel, Exprs outer, const Value *values);

void emit_expr(Emitter *e, Expr *expr);
void emit_column(Emitter *e, int column);
void emit_sort_key(Emitter *e, Expr *key, Direction direction, bool alone);
void emit_source_call(Emitter *e, RowSource *source);
