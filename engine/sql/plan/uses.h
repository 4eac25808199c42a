// What a relation's result is made of. The job's thread calls.
#pragma once

#include "sql/plan/plan.h"

typedef struct {
    bool *needed; // by relation
    bool *used;   // by column
} Uses;

// `rels` are the plan's, or stand in for them. With `laterals`, it looks into the queries of lateral sources too.
Uses uses_find(Arena *arena, const Plan *plan, Rel *const *rels, const Rel *root, bool laterals);
