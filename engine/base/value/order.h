// Sorts the rows of vectors.
#pragma once

#include "base/value/vector.h"

typedef struct {
    int place; // among the vectors
    Type type;
    bool descending, nulls_first;
} OrderKey;
typedef LIST(OrderKey) OrderKeys;

// Each is below zero if the one comes before the other.
int order_compare(const OrderKey *key, const Value *one, const Value *other);
int rows_compare(OrderKeys keys, const Vector *one, int one_row, const Vector *other, int other_row);

// The numbers of the rows, in order. Rows that tie stay as they were. The caller frees it.
int *rows_order(OrderKeys keys, const Vector *vectors, int count, int threads);
enum { ORDER_BYTES_PER_ROW = 36 }; // that it takes meanwhile
