// A map from many keys to small values, kept in memos. Keys that differ only in their last five bits share one memo, a
// bucket, and the last one used is held in memory. So a run of numbers or dates, taken in order, costs one seek.
//
// A bucket's key has those bits clear. Its value has, for each key: the bits in a byte, a size in two, and the value.
#pragma once

#include "store/memo.h"

typedef struct {
    Memo memo;
    Buffer key, members; // of the bucket that is held
    bool held, changed;
} BucketMap;

BucketMap bucket_map_open(Db *db, int64_t object, int part);
void bucket_map_close(BucketMap *map); // and writes what it holds

// A value is under 64 KB, and an empty one is none. One that is got lasts until the next call.
Text bucket_map_get(BucketMap *map, Text key);
void bucket_map_put(BucketMap *map, Text key, Text value);

// The same for numbers, of which 0 is none.
int64_t bucket_map_get_int(BucketMap *map, Text key);
void bucket_map_put_int(BucketMap *map, Text key, int64_t value);
void bucket_map_prune(BucketMap *map, bool (*is_unwanted)(int64_t value, void *context), void *context);

// Moves in the numbers that another part has as plain memos.
void bucket_map_adopt(BucketMap *map, int part);
