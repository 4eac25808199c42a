// Divides a scan's condition between the store and the executor.
#pragma once

#include "sql/plan/function.h"
#include "store/table_scan.h"

int stored_column(const Rel *scan, const Expr *expr); // its place in the table, or -1 if it is anything else

// Gives the conjuncts that compare stored columns with constants, and adds the others to `rest`.
RowTest row_test_of(Arena *arena, const Rel *scan, Expr *condition, Exprs *rest);
