// What `result.*` or one `error` has for each process. The caller guards the list.
//
// A reader gets the outcome of its own process's last write. If it has made none, it gets the latest among the
// descendants of itself, or else of its nearest ancestor that has any, that ancestor's own included. So in
//
//     echo 'SELECT 1;' > sql; cat result.csv
//
// cat finds what its shell wrote, whatever other scripts have written since. One that is related to no writer gets the
// latest of all. An outcome lasts for as long as a living process could get it, within the limits in outcome.c.
#pragma once

#include "base/value/rows.h"
#include "engine.h"

typedef struct Outcome {
    FirnLineage writer;
    Rows *rows;   // of a result; NULL if the statement failed
    bool evicted; // its rows were given up to save memory
    char *error;  // NULL after a success
    struct Outcome *older;
} Outcome;

typedef struct {
    Outcome *latest;
} Outcomes;

// A lineage may be NULL. The rows are held, and the text is copied.
void outcomes_add(Outcomes *outcomes, const FirnLineage *writer, Rows *rows, const char *error);
const Outcome *outcomes_find(const Outcomes *outcomes, const FirnLineage *reader); // NULL if there are none
void outcomes_clear(Outcomes *outcomes);
