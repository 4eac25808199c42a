// A filter of a join's keys, by which a scan leaves out rows that can have no partner. It may admit others too.
// The job's thread makes it. Any thread may call key_filter_select().
#pragma once

#include "base/value/vector.h"
#include "sql/plan/function.h"

enum { MOST_FILTERED_KEYS = 4 };

typedef struct {
    Exprs columns;
    uint64_t *words, mask;
    bool ranged, exact; // the first column lies from `low` to `high`; `words` has a bit for each of those numbers
    int64_t low, high;
} KeyFilter;

bool key_filter_takes(Type type);                                   // equal values of the type have equal bits
KeyFilter *key_filter_new(Arena *arena, Exprs columns, Chunk keys); // of the first few columns
Selection key_filter_select(const KeyFilter *filter, Arena *arena, Chunk keys, Selection of); // a row of keys for each
