// A materialized view keeps its rows in a dynamic table that is its child in the catalog, and has no name in SQL.
#pragma once

#include "sql/bind/binder.h"

#define MATERIALIZATION "MATERIALIZATION" // the child's name

const Object *materialization_of(const Catalog *catalog, const Object *view);    // NULL for a plain view
const Object *materialized_view_of(const Catalog *catalog, const Object *table); // NULL for a user's dynamic table

// All that a plan's result depends on, other than its tables' rows and the clock.
const char *plan_signature(const Plan *plan, IdList sources);
