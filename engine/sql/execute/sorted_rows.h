// Rows that are added in any order, and then read in the order of some keys. Those that tie stay as they came.
#pragma once

#include "base/value/chunk_spool.h"
#include "base/value/order.h"
#include "sql/execute/operator.h"

// A sorted stretch of the rows, in the scratch file.
typedef struct {
    ChunkCursor cursor;
    size_t end; // of its bytes
    Chunk chunk;
    int row;
} SortedRun;

typedef struct {
    Operator *op; // whose memory it is
    OrderKeys keys;
    int64_t wanted; // only so many of the first rows will be read
    ChunkBuffer rows;
    ChunkBuffer spare;
    bool pruned; // the row `wanted` - 1 is the last that can be among them
    int *order, given;
    ChunkSpool spool;
    LIST(SortedRun) runs;
    LIST(SortedRun *) open; // the runs that have rows left, in order
    bool reading;
    Arena scratch;
} SortedRows;

// Adds a key that is one of `columns`. A constant orders nothing, and is left out.
void order_keys_add(Arena *arena, OrderKeys *keys, const Expr *key, Direction direction, Outputs columns);

SortedRows sorted_rows_new(Operator *op, Fields fields, OrderKeys keys, int64_t wanted);
bool sorted_rows_add(SortedRows *sorted, Chunk chunk);
Step sorted_rows_next(SortedRows *sorted, Chunk *out); // it lasts until the next step
void sorted_rows_free(SortedRows *sorted);
