// Column segments: a second copy of a large table's rows, by column, which scans read much faster.
//
// They are derived from the rows, and nothing is lost with them. A segment has the rows with ids in (after, last] as
// they were at one entry of the undo log, its stamp, and never changes. Writers do not know of it. A reader learns
// from the undo log which of its rows have changed since, and reads those, and the rows in no segment, from the table.
// So a segment must go before the undo entries that it depends on do, and when the table's columns change.
#pragma once

#include "base/value/vector.h"
#include "store/mark.h"
#include "store/table.h"

enum { SEGMENT_ROWS = 16384, SEGMENT_BYTES = 8 << 20 }; // the most; one row may take it past the second
enum { FEWEST_SEGMENT_ROWS = 4096 };                    // of a table, and of new rows, that are worth a segment

// This is part of the store's format, in the machine's byte order.
typedef struct {
    int64_t column;    // its id; 0 for the row id
    int64_t low, high; // of its whole numbers. All of 64 bits if that is not known, and crossed if all are NULL.
} ColumnRange;

// The rows with ids in (after, last].
typedef struct {
    int64_t after, last;
    int64_t segment; // that has them, or 0
    int64_t stamp;
    int count;
    LIST(ColumnRange) ranges;
    Text paths;     // that it has shredded (base/value/shred.h): for each, its column's id, its name and a NUL. The two
                    // parts of a column's directory have no name.
    IdList changed; // since the stamp, in order
    bool useless;   // so many have that the segment is not worth reading, and they are not all listed
} Piece;
typedef LIST(Piece) Pieces;

// A table as it now is, in order of row id.
typedef struct {
    Mark mark;
    Pieces pieces;
    int64_t covered; // about how many of its rows come from segments
} Cover;

bool segments_exist(const Catalog *catalog, int64_t table);
// Without `thorough`, it passes over the segments once it is clear that they have less than half of the rows.
Cover segments_cover(const Catalog *catalog, const Table *table, bool thorough);
bool piece_is_worn(const Cover *cover, const Piece *piece); // it would be worth a new segment
bool cover_needs_work(const Cover *cover);

// A segment keeps some bytes at each place, which counts through `ranges` and then `paths`. These give -1 for none.
int piece_place_of_column(const Piece *piece, int column);
int piece_place_of_path(Arena *arena, const Piece *piece, int column, Texts keys);
int piece_place_of_directory(Arena *arena, const Piece *piece, int column); // of its names; its spans follow

bool segment_read(Db *db, int64_t segment, int place, Buffer *out);

// For reading only parts of one place.
typedef struct {
    Db *db;
    struct sqlite3_blob *blob; // NULL after a failure
} SegmentPlace;
SegmentPlace segment_place_open(Db *db, int64_t segment, int place);
// Also false if the range is out of bounds.
bool segment_place_read(SegmentPlace *place, int64_t start, int64_t size, Arena *arena, Text *out);
void segment_place_close(SegmentPlace *place);

// A segment that is yet to be written.
typedef struct {
    Piece piece;
    Buffer bytes;
    LIST(size_t) ends; // of those at each place
} NewSegment;

// `rows` has the table's columns, and then the row id.
void segment_pack(NewSegment *segment, Arena *arena, const Table *table, Chunk rows);
// It takes the place of all that it overlaps, even if it has no rows.
void segment_write(const Catalog *catalog, int64_t table, const NewSegment *segment);
void segments_restamp(const Catalog *catalog, const Cover *cover); // those with no changes, so readers skip the log

void segments_release_undo(const Catalog *catalog, int64_t table, int64_t last_undo); // the entries up to that one
void segments_damaged(Db *db, const Table *table);                                    // records that failure

// Of every table.
bool store_has_segments(const Catalog *catalog);
void segments_delete_all(const Catalog *catalog);
