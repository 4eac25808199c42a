// Memos of small values under many keys. Keys that differ only in their last five bits share a memo, a pack, and the
// pack last used is held in memory. So a run of numbers or dates, taken in order, costs one seek.
//
// A pack's key has those bits clear. Its value has, for each key: the bits in a byte, a size in two, and the value.
#pragma once

#include "store/memo.h"

typedef struct {
    Memo memo;
    Buffer key, members; // of the pack that is held
    bool held, changed;
} Packs;

Packs packs_open(Db *db, int64_t object, int part);
void packs_close(Packs *packs); // and writes what it holds

// A value is under 64 KB, and an empty one is none. One that is got lasts until the next call.
Text packs_get(Packs *packs, Text key);
void packs_put(Packs *packs, Text key, Text value);

// The same for numbers, of which 0 is none.
int64_t packs_get_int(Packs *packs, Text key);
void packs_put_int(Packs *packs, Text key, int64_t value);
void packs_prune(Packs *packs, bool (*is_unwanted)(int64_t value, void *context), void *context);

// Moves in the numbers that another part has as plain memos.
void packs_adopt(Packs *packs, int part);
