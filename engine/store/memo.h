// What the engine remembers for an object besides its rows: values under keys, in numbered parts. Memos have no
// history, and go when their object does. Failures stick to the connection.
#pragma once

#include "store/batch.h"

typedef struct {
    Db *db;
    int64_t object;
    int part;
    DbQuery get, put, remove;
} Memo;

Memo memo_open(Db *db, int64_t object, int part);
void memo_close(Memo *memo);

bool memo_get(Memo *memo, Text key, Arena *arena, Text *value);
void memo_put(Memo *memo, Text key, Text value);
void memo_remove(Memo *memo, Text key);
int64_t memo_get_int(Memo *memo, Text key); // 0 if there is none
void memo_put_int(Memo *memo, Text key, int64_t value);

// Many at once; in order of key they go fastest. A batch has keys, or with two columns keys and values.
Batch memo_batch(int columns);
const Text *memo_get_all(const Memo *memo, const Batch *keys, Arena *arena); // empty for a key that has no value
const int64_t *memo_get_ints(const Memo *memo, const Batch *keys, Arena *arena);
void memo_put_all(const Memo *memo, Batch *entries); // and clears them

TextList memo_keys(const Memo *memo, Arena *arena);

// Removes the entries whose number `is_unwanted`.
void memo_prune(Memo *memo, bool (*is_unwanted)(int64_t value, void *context), void *context);
void memos_clear(Db *db, int64_t object, int first_part);
