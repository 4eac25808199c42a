// Makes and alters a table's storage, with its columns, keys and indexes.
// Only the holder of the write lock may call.
#pragma once

#include "store/table.h"

Table *table_create(const Catalog *catalog, const Object *object, Columns columns); // declares them too
void table_make_storage(const Catalog *catalog, const Table *table);                // empty, with its indexes
void table_drop_storage(const Catalog *catalog, int64_t table);
void table_add_column(const Catalog *catalog, Table *table, Column column, const Value *fill);
void table_drop_column(const Catalog *catalog, Table *table, int index);
void table_reshape(const Catalog *catalog, Table *table, Columns wanted); // keeps those at the front that still fit
void table_add_key(const Catalog *catalog, const Table *table, Key key);
void table_drop_key(const Catalog *catalog, const Table *table, const Key *key);

// Indexes are the engine's own affair, and never unique.
void table_add_index(const Catalog *catalog, const Table *table, Indexes columns);
