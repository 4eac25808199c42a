// Keeps what SQLite is given within its limits, and small enough to prepare in linear time.
//
// SQLite copies a common table expression for each reader, and merges a subquery by copying its expressions to each
// use. Both can double a query at every level, and nothing can interrupt them. So a relation that would grow too much
// is materialized, which keeps SQLite from merging it; or it is cut off, run by itself, and read as rows.
// Only the job's thread may call.
#pragma once

#include "sql/sqlite/emit.h"

// Fills the emitter's `materialized`, and gives the relations to run first, in order. The emitter has found its uses.
bool split_plan(Emitter *e, const Rel *root, Rels *cuts);
