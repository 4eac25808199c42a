// Rewrites pieces, so that a table stays a short list of full segments with few recent rows. No row changes by it.
//
// Whoever does it must keep others from updating or deleting in the table until it commits. They may append.
// Failures stick to the connection.
#pragma once

#include "store/piece_reader.h"

enum { RECENT_ROW_COST = 64 }; // a recent row costs a reader about as much as that many in a segment

// Of the rows that have been appended a few at a time: how many are worth merging.
static inline int many_recent_rows(const TableStore *store) {
    return 4 * fewest_segment_rows(store);
}

typedef enum {
    FOR_SPEED,  // pieces with many recent rows, and runs of small ones
    FOR_EXPIRY, // all that may hide a value that has been changed, deleted or dropped
} CompactionGoal;

// The next run of pieces, from the id `from` on, that is worth rewriting as one. It has no ids if there is none.
Piece compaction_plan(const Catalog *catalog, const Table *table, int64_t from, CompactionGoal goal);
void compact(const Catalog *catalog, const Table *table, int64_t first, int64_t last); // of whole pieces

// A changed row's old values stay in its segment, so that must be rewritten when they expire from the undo log. Once
// for each retention time is enough: `scrubbed` is the undo entry as of which it was last done.
bool table_needs_scrubbing(const Catalog *catalog, const Object *table);
enum { NEVER_SCRUBBED = -1 }; // it may hide values for which it has no undo entry

// Before a change to a table's pieces or indexes that is not a change of its rows.
void layout_change(const Catalog *catalog, int64_t table);

// Asks for upkeep if the reader has met many recent rows. Its connection may have gone.
void compaction_note_reading(Store *store, const PieceReader *reader);
void compaction_note_commit(const Write *write); // likewise, for the tables that it has changed much
