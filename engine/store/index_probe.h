// Finds a table's rows by the values of some columns, with the help of an index if there is one: see store/index.h.
#pragma once

#include "base/bits.h"
#include "store/piece.h"

typedef struct {
    const Lookup *lookup;
    Chunk keys;
    int64_t last_row; // that may be given
    Bits changed;     // if it has any bytes: the rows that a ranked lookup must not count
} IndexProbe;

// The ids of the rows that may have one of the keys, ascending. It needs no index at all.
IdList index_probe(const Catalog *catalog, const TableStore *store, const IndexProbe *probe);
