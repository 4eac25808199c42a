// Reads the rows, undo logs and indexes of formats 1 to 6, for store/conversion.c.
#pragma once

#include "store/store.h"

// Of every table in the new database, whose catalog is already there. Failures stick to either connection.
void old_rows_convert(Db *old, Write *write);
