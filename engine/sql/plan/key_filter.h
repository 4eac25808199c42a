// A Bloom filter of a join's keys, by which a scan leaves out rows that can have no partner.
// Only the job's thread may call.
#pragma once

#include "sql/plan/function.h"

enum { MOST_FILTERED_KEYS = 4 };

typedef struct {
    Type types[MOST_FILTERED_KEYS];
    int count;
    uint64_t *words, mask;
    int64_t asked, admitted;
    bool given_up; // it admitted so many that it is not worth asking
} KeyFilter;

bool key_filter_takes(Type type); // equal values of the type have equal bits
KeyFilter *key_filter_new(Arena *arena, Exprs columns, int64_t key_count);
void key_filter_add(KeyFilter *filter, const Value *keys);
bool key_filter_admits(KeyFilter *filter, const Value *keys);
Expr *key_filter_test(Arena *arena, KeyFilter *filter, Exprs columns); // the same, as a condition
