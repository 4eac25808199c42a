// Scans that read a table's column segments. Only the job's thread may call, but for a helper's own copy.
#pragma once

#include "sql/execute/operator.h"
#include "store/segment.h"

bool scan_uses_segments(Executor *x, const Rel *rel);
// A scan is about to read a table's rows. If segments would serve it, this asks for them. So a table that is only ever
// looked up gets none.
void scan_note_rows(Executor *x, const Rel *rel);

// A scan that has started reads its pieces in turn, unless it is given them one by one.
const Cover *scan_cover(const Operator *scan); // with only the pieces that it has to read; NULL if it is no such scan
void scan_only(Operator *scan, int piece);
