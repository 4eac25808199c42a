// An index's entries, in order, in blocks of a few hundred. Each block is one of its table's memos, so many entries are
// written for the price of one record. Failures stick to the connection.
#pragma once

#include "store/memo.h"

enum { LONGEST_ENTRY = 255 };

typedef struct {
    Memo memo;
    const char *name; // that the keys of its memos start with

    Buffer key, block; // the one at hand, if `key` is not empty
    Text rest;         // of that
    char entry[LONGEST_ENTRY];
    size_t entry_size;
    bool at_entry;
} IndexBlocks;

IndexBlocks index_blocks_open(Db *db, int64_t table, const char *name);
void index_blocks_close(IndexBlocks *blocks);

// The last row id that the index covers.
int64_t index_blocks_covered(IndexBlocks *blocks);
void index_blocks_cover(IndexBlocks *blocks, int64_t last_row);

// Both give the entry that they have come to, which lasts until the next step, and is empty at the end. A seek goes to
// the first entry that is not less, and only ever forward.
Text index_blocks_seek(IndexBlocks *blocks, Text from);
Text index_blocks_next(IndexBlocks *blocks);

typedef struct {
    Text entry;
    bool removed;
} EntryChange;
void index_blocks_change(IndexBlocks *blocks, const EntryChange *changes, int count); // in order
