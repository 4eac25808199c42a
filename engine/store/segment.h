// A segment has up to SEGMENT_ROWS rows, by column, and never changes. docs/format.md has its form.
//
// It does not know its table, and its row ids count from 0. So a clone can share it, a TRUNCATE can hand it to the undo
// log, and a transaction can write it before its rows have their ids. It goes when nothing refers to it any more.
// Failures stick to the connection.
#pragma once

#include "base/value/packed.h"
#include "store/table.h"

enum { SEGMENT_ROWS = 16384, SEGMENT_BYTES = 8 << 20 }; // the most; one row may take it past the second

// The bytes that a segment keeps for one purpose. The numbers are part of the store's format.
typedef enum {
    PART_VALUES, // of a column
    PART_PATH,   // the values at a common path in a column's documents (base/value/shred.h)
    PART_NAMES,  // of the other paths (base/value/path_directory.h)
    PART_SPANS,  // and where their values lie
} PartKind;

typedef struct {
    int column; // its id
    PartKind kind;
    Text path;
    size_t start, size;
    int64_t low, high; // of its whole numbers. All of 64 bits if that is not known, and crossed if all are NULL.
} SegmentPart;

// Rows with consecutive ids.
typedef struct {
    int64_t id;
    int row;
} IdRun;

typedef struct {
    Db *db; // that has its pages
    const Table *table;
    Arena *arena;
    int64_t id;
    int count;
    LIST(SegmentPart) parts;
    LIST(IdRun) runs;        // and then one that is past the end
    struct PageCache *cache; // or NULL
    bool passing;            // it is being read from end to end, as by `cat`, so its pages are not added to that
} Segment;

bool segment_open(Segment *segment, Db *db, Arena *arena, const Table *table, int64_t id);
const SegmentPart *segment_part(const Segment *segment, int column, PartKind kind); // NULL if it has none
bool segment_has_dropped_column(const Segment *segment);

int segment_row_from(const Segment *segment, int64_t id); // the first whose id is not less; `count` if there is none
int64_t segment_id_of(const Segment *segment, int row);
Vector segment_ids(const Segment *segment, Arena *arena, Selection rows, int64_t first); // counted from `first`

// These give a column, or the values at a path in it. They last as long as both arenas.
bool segment_read(Segment *segment, Arena *arena, const Column *column, Texts path, Packed *out);
bool segment_take(Segment *segment, Arena *arena, const Column *column, Texts path, Selection rows, Vector *out);

// A segment that is yet to be saved. Making one needs no connection.
typedef struct {
    Buffer directory, bytes;
} NewSegment;

// `rows` has the table's columns, and then the row ids, which ascend from `first`. Only those that are to be queried
// are worth shredding.
NewSegment segment_pack(const Table *table, Chunk rows, int64_t first, bool shredded);
int64_t segment_save(Write *write, NewSegment *segment); // frees it, and gives its id

// Notes that a reference to it has gone. It can be read until the commit, which deletes it if that was the last.
void segment_release(Write *write, int64_t id);
void segments_collect(Db *writer, IdList released);
void segments_collect_own(Db *scratch); // those that a pending transaction has made, and has since replaced

void table_damaged(Db *db, const Table *table); // records that failure, or names the table in one of that kind

// Names the table in the failure, if the rest of the scope meets a damaged page.
#define READING_TABLE(db, table) CLEANUP(table_read_end) const TableRead table_read = {db, table, db_failure_code(db)}
typedef struct {
    Db *db;
    const Table *table;
    bool had_failed;
} TableRead;
void table_read_end(const TableRead *read);
