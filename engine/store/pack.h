// Memos that are changed many at a time. Keys that differ only in their last five bits share a memo, a pack, so a
// run of numbers or dates costs one seek. A pack's key has those bits clear. Its value is, for each key, the bits in a
// byte, a size in four, and that many bytes.
#pragma once

#include "store/memo.h"

typedef struct {
    Text key;
    void *item; // the caller's
} PackEntry;

// Appends the item's new value to `out`. An empty value, old or new, is none.
typedef bool PackChange(void *context, void *item, Text old, Buffer *out);

// Sorts the entries, whose keys must differ, and changes each until that fails.
bool packs_change(Memo *memo, PackEntry *entries, int count, PackChange *change, void *context);
