// What a relation's result is made of. The job's thread calls.
#pragma once

#include "sql/plan/plan.h"

typedef struct {
    bool *needed; // by relation
    bool *used;   // by column
} Uses;

// With `laterals`, it looks into the queries of lateral sources too.
Uses uses_find(Arena *arena, const Plan *plan, const Rel *root, bool laterals);
