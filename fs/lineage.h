// The ancestors of the processes that use the mount. Any thread may call.
//
// Every redirection asks, and /proc takes a read for each generation. So the answers are remembered, and a shell costs
// one read, and its child two.
#pragma once

#include "engine/engine.h"

enum { LINEAGES_KEPT = 256 };

typedef struct {
    Mutex mutex;                     // guards what follows
    FirnLineage kept[LINEAGES_KEPT]; // by the remainder of the process's id
} Lineages;

// Gives the lineage of a thread's process, and whether that has forked and not yet started a program.
void lineage_find(Lineages *lineages, int thread, FirnLineage *out, bool *forked);
int lineage_index(const FirnLineage *lineage, int pid); // or -1
