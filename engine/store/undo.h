// A table's past.
//
// Each version that changes a table leaves a mark with the table's highest row id and its last undo entry. The
// table at a mark is the rows up to that id, each as its first undo entry after the mark has it, or as it is now if
// it has none. Streams, time travel and CHANGES are all read from this, at a cost that follows the number of changes.
#pragma once

#include "base/value/rows.h"
#include "store/mark.h"
#include "store/table.h"

// Appends a SELECT of rid and the columns cN for the rows that have changed since a mark, as they were then.
void history_add_undone(SqlText *sql, const Table *table, Mark at);

// Each appends a SELECT of rid and the table's columns cN, in order of rid.
void history_add_rows(SqlText *sql, const Table *table, Mark at, Mark latest);

// These add the columns `inserted` and `updated`, both 0 or 1.
typedef struct {
    Mark from, to, latest;
    bool append_only;
} ChangeRange;

void history_add_changes(SqlText *sql, const Table *table, const ChangeRange *range, bool ordered);
bool history_has_changes(const Catalog *catalog, const Table *table, const ChangeRange *range);

// The same changes in no order, as rows that went and rows that came, of some columns and then rid. A row that changed
// only in other columns may be left out.
bool history_differ(const Catalog *catalog, const Table *table, const ChangeRange *range, Indexes columns,
                    Rows *sides[2], Error *error);

// Whether history_forget() would find anything.
bool history_reaches_before(const Catalog *catalog, int64_t table, int64_t version);
// Deletes what only versions before `version` need, until the database has `enough` free pages. True if that was all.
bool history_forget(const Catalog *catalog, int64_t table, int64_t version, int64_t enough);
