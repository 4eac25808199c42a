// Makes a store of an earlier format into one of this format.
//
// The old database is only read, and a new one is written. So a crash or a full disk at any point leaves the store as
// it was, and a store that is only to be read can be converted somewhere else.
#pragma once

#include "store/store.h"

// Puts the new database in the place of the old, and closes that.
bool conversion_replace(Db *old, const StoreOptions *options, Error *error);

// Gives a private scratch folder that has the new database, or NULL.
const char *conversion_copy(Db *old, const StoreOptions *options, Arena *arena, Error *error);
void conversion_discard(const char *directory);
