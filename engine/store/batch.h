// Rows in memory for one statement to go through, which costs far less than a statement for each.
//
// The statement reads them `FROM batch(?1)`, whose columns are b0, b1, … and whose rowid counts from 0; or one at a
// time as `batch_value(?1, row, column)`.
#pragma once

#include "store/connection.h"

typedef struct {
    Fields fields; // at most one more than a table may have
    int count;
    Buffer values;
    Arena arena;
    size_t text;
} Batch;

void batch_register(Db *db);

bool batch_add(Batch *batch, const Value *row); // copies it, and tells whether the batch is now full
const Value *batch_row(const Batch *batch, int index);

// The batch must not change until the statement has run.
void batch_bind(const Batch *batch, struct sqlite3_stmt *statement);
void batch_clear(Batch *batch);
void batch_free(Batch *batch);
