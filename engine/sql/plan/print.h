// A plan as text, for EXPLAIN and for tests. The job's thread calls.
//
// Each relation is a line, with its inputs and subqueries indented beneath it. A stored column is TABLE.COLUMN, and a
// computed one is #1, #2 and so on. A relation with several readers is printed for the first of them, and a
// projection that only picks columns is left out unless it is the first line.
#pragma once

#include "sql/plan/plan.h"

typedef struct {
    const char *text;
    double estimate; // of its rows, or 0
} PlanLine;
typedef LIST(PlanLine) PlanLines;

void plan_print(const Plan *plan, const Rel *root, int depth, PlanLines *lines); // in the job's arena
const char *rel_name(const Rel *rel);
