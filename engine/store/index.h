// Keeps a table's indexes. They are the engine's own affair, and never unique.
//
// An index has entries for the rows up to an id, and covers those. A probe scans the key columns of the rest, and asks
// for the index to be extended, in the background, if they were many. So to declare an index, to append to its table
// and to clone it all cost nothing, and one that is never used is never built. Failures stick to the connection.
#pragma once

#include "store/piece.h"

// Keeps a table's indexes in step with the rows that an editor changes.
typedef struct IndexWriter IndexWriter;
IndexWriter *index_writer_new(const Catalog *catalog, const TableStore *store); // NULL if none covers any row
void index_writer_change(IndexWriter *writer, int64_t rid, const Value *old, const Value *new); // `new` may be NULL
void index_writer_close(IndexWriter *writer);

// Covers some more rows with the index at that place among the table's. True if there may be more still.
bool index_extend(const Catalog *catalog, const Table *table, int place);
bool index_agrees(const Catalog *catalog, const Table *table, Indexes columns); // with the rows that it covers
void indexes_clear(const Catalog *catalog, int64_t table);                      // they then cover no rows
