// A set of byte strings that keeps to the query's budget.
#pragma once

#include "sql/execute/operator.h"
#include "store/scratch_set.h"

typedef struct {
    Operator account; // for its part of the budget
    Map kept;
    Arena arena;
    ScratchSet overflow; // the keys that came after the memory was used up
} KeySet;

void key_set_init(KeySet *set, Executor *x);
bool key_set_add(KeySet *set, Text key);
bool key_set_find(KeySet *set, Text key, bool *found);
void key_set_free(KeySet *set);
