// What is known of the values in a table's columns, for the optimiser: their range, how many are NULL, and how many
// are distinct.
//
// Each column has a sketch, kept as a memo. It is only a guide: it goes on counting deleted values, and two
// transactions that append at once may overwrite each other's.
// Updates reach the memos at once. Inserts do about every thousandth row, so a small append writes nothing more, and a
// reader adds the rows that are missing.
#pragma once

#include "base/value/vector.h"
#include "store/mark.h"
#include "store/table.h"

typedef struct {
    double distinct;
    double nulls; // as a share of the rows
    bool ranged;  // of exact numbers, dates and times
    Int128 low, high;
} ColumnStatistics;

const ColumnStatistics *statistics_read(const Catalog *catalog, const Table *table, Arena *arena); // by column

// The values that one editor has written.
typedef struct Sketch Sketch;
Sketch *sketches_new(Arena *arena, const Table *table);
void sketches_add(Sketch *sketches, int column, Type type, const Value *value);
void sketches_add_rows(Sketch *sketches, const Table *table, Chunk rows);
void sketches_merge(Sketch *sketches, const Sketch *others, const Table *table);
// The editor has inserted the rows with ids in (first_row, last_row].
void statistics_save(const Catalog *catalog, const Table *table, const Sketch *sketches, int64_t first_row,
                     int64_t last_row, bool updated);
// Narrows each range to the values that the segments and recent rows still hold, and forgets dropped columns.
void statistics_scrub(const Catalog *catalog, const Table *table);
void statistics_copy(const Catalog *catalog, const Table *source, const Table *clone);
void statistics_clear(const Catalog *catalog, const Table *table, int64_t last_row); // it has been emptied
