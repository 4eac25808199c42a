// An ordered map from many keys to values, kept in few memos. Each memo is a bucket: a run of neighbouring members that
// fits on a page. The bucket that was last used is held in memory, so keys that are taken in order cost one read and
// one write for each bucket.
//
// A bucket's key is the bytes 0xff and 0, and then its last member's key, so the first memo at or after a key is the
// one that has it. Its value is the members in order: the size of the key and of the value, in LEB128, and then those
// two. A change to this form needs a new DELTA_REVISION.
#pragma once

#include "store/memo.h"

typedef struct {
    Text key, value;
} Member;

// Only one may be open on a part.
typedef struct {
    Memo memo;
    Buffer members;   // of the bucket that is held
    Buffer name;      // its memo's key; empty if it is new
    Buffer low;       // no other bucket has a key from here to `name`
    Buffer scratch;   // for the keys of memos
    size_t at, prior; // the map's place among the members, and the start of the one before that
    bool held, changed;
    bool open_ended; // no bucket follows it
} BucketMap;

BucketMap bucket_map_open(Db *db, int64_t object, int part);
void bucket_map_close(BucketMap *map); // and writes what it holds

// An empty value is none. What is got lasts until the next call, and is not to be passed to that.
Text bucket_map_get(BucketMap *map, Text key);
bool bucket_map_put(BucketMap *map, Text key, Text value); // gives whether the key had one before

// The same for numbers, of which 0 is none.
int64_t bucket_map_get_int(BucketMap *map, Text key);
void bucket_map_put_int(BucketMap *map, Text key, int64_t value);
void bucket_map_prune(BucketMap *map, bool (*is_unwanted)(int64_t value, void *context), void *context);

// A seek puts the map's place just before a key. A step passes over one member, and gives false if there is none.
void bucket_map_seek(BucketMap *map, Text key);
bool bucket_map_step(BucketMap *map, Member *member);
bool bucket_map_step_back(BucketMap *map, Member *member);

// Takes over the numbers that earlier revisions kept: in the map's own part, or as plain memos in another.
void bucket_map_adopt(BucketMap *map, int part);
