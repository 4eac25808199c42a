// A private copy of the database that costs nothing to make, on which a transaction can write without the write lock.
//
// It is a connection whose file is virtual. A page that it has not changed is read from the real database as it was
// at one moment, and the others are in its cache or in a scratch file. It never commits: store/write_set.h carries
// what it has done over to the real database.
#pragma once

#include "store/db.h"

typedef struct Overlay Overlay;

Overlay *overlay_new(const char *scratch_directory, Error *error);
void overlay_free(Overlay *overlay);
// Begins a write transaction on the last commit. `guard` must stay in its read transaction until overlay_end().
Db *overlay_begin(Overlay *overlay, Db *guard);
bool overlay_end(Overlay *overlay); // whether it can begin again
