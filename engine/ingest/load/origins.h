// Which row of a stream's source each applied row came from.
//
// A stream's changes are a set, so the deletion of a key may follow the insertion of another row with that key. The
// origin, a hash of METADATA$ROW_ID, tells the two apart. A file keeps its origins in memory. A feed keeps them in the
// store, since a commit or a restart can come between any two of its lines.
#pragma once

#include "store/memo.h"

enum { NO_ORIGIN = 0, UNNAMED_ORIGIN = 1 }; // not a stream's row; one without METADATA$ROW_ID

typedef struct {
    Map pages;
    Memo *stored; // in the place of the pages, during a feed's commit
} Origins;

uint64_t origin_of(Text row_id);
uint64_t origins_get(Origins *origins, int64_t rid);
void origins_set(Origins *origins, int64_t rid, uint64_t origin);
void origins_free(Origins *origins);
