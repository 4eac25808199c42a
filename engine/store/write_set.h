// What a transaction has done on an overlay, set aside so that it can be done again on a later state of the store: on
// a newer overlay, or for good under the write lock.
//
// Rows that it inserted get the next free ids. Rows that it updated or deleted keep theirs, which is right as long as
// nobody else has updated or deleted in that table. Table locks see to that, and applying checks it.
#pragma once

#include "store/store.h"

typedef struct WriteSet WriteSet;

WriteSet *write_set_capture(Write *overlay, Waiter *waiter, Error *error);
// What it had done by a savepoint. All that is left to do with the overlay is to go back further, or roll it back.
WriteSet *write_set_capture_before(Write *overlay, Savepoint savepoint, Waiter *waiter, Error *error);
// Fails with ESTALE if a table has changed in a way that the rows do not fit.
bool write_set_apply(const WriteSet *set, Write *write, Waiter *waiter, Error *error);
int64_t write_set_nonce(const WriteSet *set);
void write_set_free(WriteSet *set); // NULL is allowed
