// Whether a scan goes through a table's pieces, or has the store find its rows.
#pragma once

#include "sql/execute/executor.h"

// A row that is found through an index costs about as much as this many that are scanned.
enum { SEGMENT_ROWS_PER_LOOKUP = 200, STORED_ROWS_PER_LOOKUP = 8 };

// What a condition demands of a column's whole numbers.
typedef struct {
    int column;
    int64_t low, high;
} Bound;
typedef LIST(Bound) Bounds;

void bounds_add(Arena *arena, Bounds *bounds, int column, Int128 low, Int128 high);
// False if the test is not a comparison of a column of whole numbers with a constant.
bool bounds_note(Arena *arena, const Rel *scan, const Expr *test, Bounds *bounds);

// The column by whose index the store can find the few rows that are wanted, or -1. The row id follows the table's own.
int scan_sought_column(Executor *x, const Rel *rel);
bool scan_reads_pieces(Executor *x, const Rel *rel); // it goes through the whole of a large table, as that now is

bool sort_is_needless(Executor *x, const Rel *sort); // it is by row id, and its scan gives the rows in that order
bool sort_uses_index(Executor *x, const Rel *sort); // the store can read its scan in order, by id or for a few by a key
