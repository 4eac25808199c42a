// Reads a table's rows one by one, at any mark. It is the way to a small table, to the few rows that an index finds,
// and to the past; store/piece_reader.h reads the whole of a large table a column at a time.
//
// A column is known by its place among the table's. After those come the ones below.
// A failure sticks to the connection.
#pragma once

#include "store/undo.h"

enum { SCAN_ROW_ID, SCAN_INSERTED, SCAN_UPDATED }; // only changes have the last two

// A condition that the store can test on a row as it lies, and so through an index.
typedef struct RowTest {
    enum {
        TEST_ALL, // of `parts`; true if there are none
        TEST_ANY,
        TEST_NULL, // the rest are of `column`
        TEST_NOT_NULL,
        TEST_IN, // and from here on they compare it with `values`
        TEST_UNEQUAL,
        TEST_LESS,
        TEST_AT_MOST,
        TEST_GREATER,
        TEST_AT_LEAST,
    } kind;
    int column;
    LIST(Value) values;
    LIST(struct RowTest) parts;
} RowTest;

bool row_test_takes(Type column, Type type, const Value *value); // the column can be compared with that

typedef struct {
    int column;
    bool descending;
    bool nulls_first;
    bool narrow; // all its values are known to fit in 64 bits
} ScanOrder;

// Rows are wanted whose `columns` are not distinct from one of some keys.
typedef struct {
    Indexes columns;
    bool ranked; // of each key, only the rows that can come first by the column `best`
    bool descending;
    int best;
} Lookup;

typedef struct {
    const Table *table;
    Indexes columns; // to read
    ChangeRange range;
    bool changes; // those in `range`, rather than the rows at `range.to`

    RowTest test;
    int sought;            // the first column of the index that `test` is expected to use, or -1
    LIST(ScanOrder) order; // without any, rows come by id or in the order of that index
    int64_t limit;         // with an order: how many will be read at most, or 0

    // A probe takes no test and no order. Besides the rows of its keys, it gives all that changed after `range.to`.
    const Lookup *lookup;
    const Rows *keys; // each once
} ScanRequest;

typedef struct TableScan TableScan;

// The request must last as long as the scan, which is made in the catalog's arena.
TableScan *table_scan_open(const Catalog *catalog, const ScanRequest *request, Waiter *waiter);
Step table_scan_next(TableScan *scan, Value *row, Error *error); // text lasts until the next step
void table_scan_close(TableScan *scan);                          // NULL is allowed
