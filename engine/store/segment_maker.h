// Makes segments of rows while more are still being set aside, on another core, so that little is left for the commit.
// It only ever works ahead: whatever it has not done, or has failed to do, the editor does as usual.
#pragma once

#include "store/editor.h"

typedef struct SegmentMaker SegmentMaker;

// The rows start with the table's columns. Both must outlast the maker, and the rows may only grow.
SegmentMaker *segment_maker_new(const Table *table, const Rows *rows, int segment_rows);
void segment_maker_free(SegmentMaker *maker); // NULL is allowed

void segment_maker_follow(SegmentMaker *maker); // for the thread that adds the rows, now and then. It does not wait.

// Inserts the rows that it has done, and gives where the others start among the rows' bytes.
size_t segment_maker_insert(SegmentMaker *maker, Editor *editor);
