// Computed columns. They have no storage, so a Table does not list them, and nothing that writes rows meets them.
#pragma once

#include "store/table.h"

// The table's columns as a query sees them. In a computed one, `computed` is set and `id` is 0.
Columns table_shown_columns(const Catalog *catalog, const Table *table);
void table_save_computed(const Catalog *catalog, int64_t table, Columns shown); // those among them, in their places
int columns_find(Columns columns, const char *name);                            // its place, or -1
