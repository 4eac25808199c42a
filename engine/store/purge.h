// The end of an object. Only the holder of the write lock may call.
#pragma once

#include "store/catalog.h"

void object_purge(const Catalog *catalog, const Object *object); // with its rows, its history and all within it
