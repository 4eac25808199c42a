// Makes and alters a table, with its columns, keys and indexes. None of this reads or rewrites its rows.
#pragma once

#include "store/table.h"

Table *table_create(const Catalog *catalog, const Object *object, Columns columns); // declares them too
// Likewise, but under the ids that the columns have in `source`, so that it can share that table's segments.
Table *table_create_like(const Catalog *catalog, const Object *object, const Table *source);
void table_add_column(const Catalog *catalog, Table *table, Column column, const Value *fill);
void table_drop_column(const Catalog *catalog, Table *table, int index);
void table_set_columns(const Catalog *catalog, Table *table, Columns wanted); // keeps those at the front that still fit
void table_add_key(const Catalog *catalog, const Table *table, Key key);
void table_drop_key(const Catalog *catalog, const Table *table, const Key *key);

void table_add_index(const Catalog *catalog, const Table *table, Indexes columns);
