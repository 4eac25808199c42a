// The rows that a clone shares with its source, copied on write.
//
// A clone has the rows of its own tN, and those of its source's with ids up to `last` that are not in `unshared`.
// Before either table updates or deletes such a row, it is copied to the clone's tN and listed there. So a row with an
// undo entry is never shared, and the clone's past is read as any table's is. A source shares nobody's rows itself: a
// clone of a clone has the same source as that.
#pragma once

#include "store/mark.h"
#include "store/table.h"

// Gives an empty table the rows that another had at a mark, under the same ids. Few rows are simply copied.
void share_begin(const Catalog *catalog, Table *clone, const Table *source, Mark at);

// Each copies the rows that are still shared.
void share_end(const Catalog *catalog, const Table *clone);
void shares_end(const Catalog *catalog, int64_t table);     // as a clone, and as a source
void shares_release(const Catalog *catalog, int64_t table); // whose storage is about to go
bool shares_hold(const Catalog *catalog, int64_t object);   // rows of it, or of a table in it

// Whether the source can find its rows by these columns of the clone.
bool share_has_index(const Catalog *catalog, const Table *clone, Indexes columns);

// Copies rows for one editor, before it changes them.
typedef struct {
    const Table *clone;
    DbQuery list, copy;
    int64_t copied;
} Unsharing;

typedef struct {
    bool started;
    LIST(Unsharing) clones;
} Unsharer;

void unshare_row(Unsharer *unsharer, const Catalog *catalog, int64_t table, int64_t rid);
void unsharer_close(Unsharer *unsharer, const Catalog *catalog);
