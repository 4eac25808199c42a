// A set of byte strings that is too large for memory. It is a B-tree in a temporary file, apart from the store.
#pragma once

#include "store/connection.h"

typedef struct {
    Db *db; // NULL until it is opened
} ScratchSet;

bool scratch_set_open(ScratchSet *set, Error *error);
bool scratch_set_add(ScratchSet *set, Text key, Error *error);
bool scratch_set_find(ScratchSet *set, Text key, bool *found, Error *error);
void scratch_set_close(ScratchSet *set); // which need not be open
