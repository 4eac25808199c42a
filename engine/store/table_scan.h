// The one way to read a table: its rows at a mark, those with certain ids or keys, or its changes between two marks.
// They come in chunks, in order of row id. The caller does not learn whether a row is in a segment, among the recent
// rows, in the undo log, or one of its own transaction's changes.
//
// Only a query that shares a large table out among threads goes beneath this, to store/piece_reader.h.
// Failures stick to the connection.
#pragma once

#include "base/value/vector.h"
#include "store/mark.h"
#include "store/table.h"

// A column is known by its place among the table's. These come after them, and only changes have the last two.
enum { SCAN_ROW_ID, SCAN_INSERTED, SCAN_UPDATED };

typedef struct {
    Mark from, to, latest;
    bool append_only;
} ChangeRange;

typedef struct {
    const Table *table;
    Indexes columns;   // to read
    ChangeRange range; // it reads at `to`; without a `latest`, as the table now is
    int64_t wanted;    // about how many rows will be read, if few

    // Of these, one at most.
    int64_t after;        // only the ids above this
    const IdList *ids;    // a fetch; they ascend, and some may have no row
    const Lookup *lookup; // a probe for `keys`. It may give other rows too.
    bool changes;         // an update is a row that went and then one that came

    Chunk keys;
    bool ignores_unread; // a change that is only in other columns may be left out
} ScanRequest;

// For all of the table's columns, and then the row id.
ScanRequest scan_of(Arena *arena, const Table *table);

typedef struct TableScan TableScan;
TableScan *table_scan_open(const Catalog *catalog, ScanRequest request); // what the request points to must outlast it
// Both are false at the end, and after a failure. What they give lasts until the next step. Use only one of them.
bool table_scan_next(TableScan *scan, Chunk *out);
bool table_scan_next_row(TableScan *scan, Value *row);
void table_scan_close(TableScan **scan); // it may point to NULL

#define SCOPED_SCAN(name, catalog, ...)                                                                                \
    CLEANUP(table_scan_close) TableScan *name = table_scan_open(catalog, __VA_ARGS__)

bool table_has_changes(const Catalog *catalog, const Table *table, const ChangeRange *range);
// The changes of some columns, and then the row id, as the rows that went and those that came.
bool history_differ(const Catalog *catalog, const Table *table, const ChangeRange *range, Indexes columns,
                    Rows *sides[2], Error *error);
