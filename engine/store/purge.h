// The end of an object. Only a transaction that is writing may call.
#pragma once

#include "store/catalog.h"

void object_purge(const Catalog *catalog, const Object *object); // with its rows, its history and all within it
// Deletes the rows and histories of the objects that have been purged. It needs the write lock, and each commit calls
// it.
void purges_finish(Write *write);
