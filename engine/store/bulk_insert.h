// Inserts a large load's rows on another core while more are still being read.
//
// It has the write lock only for as long as nobody else wants it and rows keep coming. Otherwise it rolls back, and the
// load is applied in the ordinary way, from rows that were set aside in any case. One thread calls.
#pragma once

#include "base/value/rows.h"
#include "store/table.h"

typedef struct BulkInsert BulkInsert;

// The rows start with the table's columns. Both must outlive it.
BulkInsert *bulk_insert_new(Store *store, const Table *table, const Rows *rows);
void bulk_insert_free(BulkInsert *bulk); // rolls back; NULL is allowed

void bulk_insert_feed(BulkInsert *bulk);    // after rows were added; NULL is allowed
void bulk_insert_give_up(BulkInsert *bulk); // before any are taken away; likewise

// Inserts the rest, and gives the caller the open transaction. NULL if there is none, or if a commit came between
// `serial` and its start; -1 allows any. Either way it does no more.
Write *bulk_insert_finish(BulkInsert *bulk, int64_t serial, Waiter *waiter);
