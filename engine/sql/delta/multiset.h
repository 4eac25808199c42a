// The values that an aggregate has seen in each group, in order, with how often. From these, MIN, MAX and DISTINCT
// can follow deletions.
#pragma once

#include "sql/plan/plan.h"
#include "store/memo.h"

// A memo's key is the group's identity and the values (base/value/key.h). Its value is a row: the count, and the first
// value.
typedef struct {
    Exprs args;
    Field fields[2];
    Memo memo;
    Buffer key, bytes;
} Multiset;

Multiset multiset_open(Db *db, int64_t owner, int part, Exprs args);
void multiset_close(Multiset *set);
Text multiset_key(Multiset *set, Text group, const Value *values); // until the next call
void multiset_put(Multiset *set, Text key, Value first, int64_t count);
int64_t multiset_change(Multiset *set, Text key, Value first, int64_t by);     // gives the count before
Value multiset_extreme(Multiset *set, Text group, bool largest, Arena *arena); // NULL if it has none
