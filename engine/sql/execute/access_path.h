// Whether a scan reads a table's segments, or leaves its rows and indexes to SQLite. Only the job's thread may call.
#pragma once

#include "sql/execute/operator.h"

// A row that is found through an index costs about as much as this many in a segment.
enum { SEGMENT_ROWS_PER_LOOKUP = 200 };

// What a condition demands of a column's whole numbers.
typedef struct {
    int column;
    int64_t low, high;
} Bound;
typedef LIST(Bound) Bounds;

void bounds_add(Arena *arena, Bounds *bounds, int column, Int128 low, Int128 high);
// False if the test is not a comparison of a column of whole numbers with a constant.
bool bounds_note(Arena *arena, const Rel *scan, const Expr *test, Bounds *bounds);

// A scan is about to read a table's rows. If segments would serve it, this asks for them. So a table that is only ever
// looked up gets none.
void scan_note_rows(Executor *x, const Rel *rel);
