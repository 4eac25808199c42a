// Whether a scan goes through a table's pieces, or has the store find its rows.
#pragma once

#include "sql/execute/executor.h"
#include "store/piece.h"

enum {
    ROWS_PER_LOOKUP = 200
}; // a row that is found through an index costs about as much as that many that are scanned

void bounds_add(Arena *arena, ColumnBounds *bounds, int column, Int128 low, Int128 high);
// Does nothing unless the test is a comparison of a column of whole numbers with a constant.
void bounds_note(Arena *arena, const Rel *scan, const Expr *test, ColumnBounds *bounds);

// The keys that the scan's condition spells out, by = and IN. It has no columns if there are none.
Narrowing constant_keys(Executor *x, const Rel *scan);

bool scan_reads_pieces(const Executor *x, const Rel *rel); // it is of a table as that now is, and not of certain keys
bool sort_is_needless(const Executor *x, const Rel *sort); // it is by row id, and its scan gives the rows in that order
