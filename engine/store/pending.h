// A transaction that does not have the write lock. Its changes wait in a scratch database until it commits.
//
// It holds no snapshot of its own. Each statement brings a new one, and reads the changes on top of that
// (store/records.h), so nothing is ever done twice.
//
// Three kinds of number are not known until the commit, since others may commit first: the transaction's versions, its
// serial, and the ids of its new rows. Until then they count from PROVISIONAL, which is above all real ones.
#pragma once

#include "store/store.h"

Write *pending_begin(Store *store, Db *snapshot, Error *error); // it is not attached yet
void pending_attach(Write *pending, Db *snapshot);              // until the snapshot is given back
int64_t pending_size(const Write *pending);                     // about how much its commit will write

// Does its changes again under the write lock. Locks have kept others from changing the same things; if one that takes
// none has, this fails with ESTALE. Either way the pending transaction is over.
bool pending_apply(Write *pending, Write *locked, Waiter *waiter, Error *error);
void pending_end(Write *pending);

// What a table's pending changes rely on. Each of these allows less to happen to the table before the commit.
typedef enum {
    SAME_COLUMNS,  // to append
    SAME_ROWS,     // to change rows or pieces: others may only append
    SAME_LAST_ROW, // to keep the ids of new rows anywhere: nobody may even do that
} Premise;
void write_rely_on(Write *write, int64_t table, Premise premise); // does nothing under the write lock
