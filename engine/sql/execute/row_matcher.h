// Finds a pattern in a run of rows, as MATCH_RECOGNIZE does: by backtracking, in the order of preference.
#pragma once

#include "session/job.h"

// What a row of a match was taken as.
typedef struct {
    int symbol;
    bool excluded;
} Label;

typedef struct RowMatcher {
    Job *job;
    // Whether the row suits the symbol, where the rows from `start` to it have the labels in `labels`.
    bool (*test)(struct RowMatcher *matcher, int symbol, int row, bool *holds);
    bool forgetful; // `test` does not look at the other labels or at `start`, so a dead end stays one
    int row_count;
    Label *labels; // by row
    int start, end;

    LIST(struct Instruction) program;
    Buffer trail;
    Map dead_ends;
} RowMatcher;

bool row_matcher_compile(RowMatcher *matcher, const RowPattern *pattern);
// STEP_ROW if a match starts at that row, and then `end` is just past it. Start each run of rows at 0.
Step row_matcher_try(RowMatcher *matcher, int start);
void row_matcher_free(RowMatcher *matcher);
