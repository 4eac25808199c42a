// One window function, for each of the sorted rows in turn.
//
// All that it needs of other rows is at places that only move forward, such as its frame's two ends. So each has a
// cursor of its own, and a partition need not fit in memory.
#pragma once

#include "base/value/chunk_spool.h"
#include "sql/execute/operator.h"
#include "sql/plan/aggregator.h"

// Reads spooled rows by their numbers, which must not go down.
typedef struct {
    ChunkCursor cursor;
    Chunk chunk;
    int64_t first; // the number of its first row
} ForwardCursor;
bool forward_cursor_advance(ForwardCursor *cursor, int64_t row, Error *error);

// The value lasts until the cursor moves on.
static inline bool forward_cursor_get(ForwardCursor *cursor, int64_t row, int place, Value *out, Error *error) {
    TRY(row < cursor->first + cursor->chunk.count || forward_cursor_advance(cursor, row, error));
    *out = vector_get(&cursor->chunk.vectors[place], (int)(row - cursor->first));
    return true;
}

// Where a row is. Each range is of rows' numbers, and excludes its end.
typedef struct {
    int64_t row;
    int64_t partition, partition_end;
    int64_t peers, peers_end; // the rows that tie with it
    int64_t peer_groups;      // of the partition, so far
} WindowPlace;

typedef struct {
    ForwardCursor rows;
    int64_t at;
} FrameEdge;

typedef struct {
    Operator *op;
    Expr *call;
    ChunkSpool arguments; // its own, those of WITHIN GROUP, and the key that a RANGE measures
    ForwardCursor current;
    FrameEdge start, end;  // of a RANGE with a distance
    FrameEdge first, last; // of the rows that the aggregator has; `first` also reads the row that a function picks
    Aggregator aggregator;
    Value *row, nothing;
} WindowCall;

Exprs window_call_arguments(Arena *arena, const Expr *call);
void window_call_open(WindowCall *call, Operator *op, Expr *expr); // its `arguments` are then to be filled
bool window_call_compute(WindowCall *call, const WindowPlace *place, Value *out); // it lasts until the next
void window_call_close(WindowCall *call);
