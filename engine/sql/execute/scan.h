// Scans that read a table's pieces. Only the job's thread may call, but for a helper's own copy.
#pragma once

#include "sql/execute/operator.h"
#include "store/piece.h"

typedef struct {
    Mark mark; // the table's last
    Pieces pieces;
} Cover;

// A scan that has started reads its pieces in turn, unless it is given them one by one.
const Cover *scan_cover(const Operator *scan); // with only the pieces that it has to read; NULL if it is no such scan
void scan_only(Operator *scan, int piece);
