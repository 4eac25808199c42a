// A table of keys that stops growing once it is full. Rows with any other key are then dealt out to scratch files by
// their hash, and each file is a later pass. So all the rows of a key are in one pass.
// Only the operator's thread may call.
#pragma once

#include "base/value/chunk_spool.h"
#include "sql/execute/key_table.h"
#include "sql/execute/operator.h"

enum { FAN_OUT = 16 };

typedef struct {
    KeyTable table;
    bool full; // its owner sets it, and the next pass clears it
    ChunkSpool *parts[FAN_OUT];
    LIST(ChunkSpool *) waiting;
    uint64_t pass;
} SpillingKeys;

// The keys are the first vectors of `*rows`. It leaves there the rows that belong to this pass, and numbers them.
bool spilling_keys_add(SpillingKeys *keys, Operator *op, Chunk *rows, int **numbers);

// Empties the table, and gives the rows of the next pass. If there are none, it gives NULL.
ChunkSpool *spilling_keys_next_pass(SpillingKeys *keys);
void spilled_pass_end(ChunkCursor *pass); // closes a cursor on such rows, and frees them
void spilling_keys_free(SpillingKeys *keys);
