// A dropped table is kept for UNDROP, but SQLite's work for each CREATE TABLE, and each connection's after it, grows
// with the number of its tables. So a small one is parked: its storage is dropped, and its cells wait in one memo.
#pragma once

#include "store/catalog.h"

// Parks what the transaction dropped. It is left to the end, since a statement may read the table that it replaces.
void park_dropped(Write *write);
void unpark(const Catalog *catalog, const Object *object); // a table, or the tables in a schema or database
