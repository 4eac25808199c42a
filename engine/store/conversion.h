// Makes a store of an earlier format into one of this format.
//
// The old database is only read, and a new one is written. So a crash or a full disk at any point leaves the store as
// it was, and a store that is only to be read can be converted somewhere else.
#pragma once

#include "store/store.h"

// Puts the new database in the place of the old, and closes that.
bool conversion_replace(Db *old, const StoreOptions *options, Error *error);

// The next call, in any process, deletes a copy whose own process has died.
bool conversion_copy(Db *old, const StoreOptions *options, Arena *arena, ConvertedCopy *copy, Error *error);
void conversion_discard(ConvertedCopy *copy); // there may be none
