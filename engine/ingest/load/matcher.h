// Pairs a file's rows with a table's, by key or by whole row. Each side's 128-bit hashes are sorted, and the two are
// merged, so memory does not grow with either.
#pragma once

#include "base/sorter.h"
#include "base/value/rows.h"
#include "base/waiter.h"
#include "store/table.h"

typedef struct {
    Indexes columns;
    Fields fields;
} Hashed;

// The file's rows or the table's. Each may have a thread of its own.
typedef struct {
    Sorter sorter;
    Value *values;
    Buffer bytes;
    char apart[64]; // so that the two share no cache line
} MatchSide;

typedef struct {
    Arena arena;
    Hashed key, row;
    bool keyed, resumed;
    Map first_lines; // of the first keys, so that a small file's repeat is refused as it is written
    MatchSide given, stored;

    // What matcher_merge() finds.
    Sorter wanted; // two words: the place of a file's row that the table lacks, and the row id it replaces or 0
    Sorter gone;   // row ids
} Matcher;

// A file shows a date, a time or a binary value within a VARIANT as a string. Given that string back, it has not
// changed.
Value value_as_in_file(Arena *arena, Type type, Value value);

// Columns that the file leaves out and that are `computed` are not compared.
void matcher_start(Matcher *matcher, const Table *table, Indexes key, const char *omitted, const bool *computed,
                   const char *scratch_directory);
void matcher_free(Matcher *matcher);
// After a merge: forgets the table's rows and all but the first `count` of the file's, so that more can be added.
bool matcher_resume(Matcher *matcher, int64_t count, Error *error);

// The file's rows, each at its place in `rows`. One of the two refuses a repeated key.
bool matcher_add(Matcher *matcher, const Value *row, int64_t place, int64_t line, Error *error);
bool matcher_check(Matcher *matcher, const Rows *rows, Waiter *waiter, Error *error);

// The table's.
bool matcher_offer(Matcher *matcher, const Value *row, int64_t rid, Error *error);
bool matcher_merge(Matcher *matcher, Waiter *waiter, Error *error);
// In place of a merge: `wanted` gets every row of the table whose key the file has, with the place of that key.
bool matcher_join(Matcher *matcher, Waiter *waiter, Error *error);
