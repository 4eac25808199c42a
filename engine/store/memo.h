// What the engine remembers for an object besides its rows: values under keys, in numbered parts. Memos have no
// history, and go when their object does. Failures stick to the connection.
#pragma once

#include "store/connection.h"

// Parts below one have one meaning each, and stores hold their numbers. The others are numbered by their users.
enum {
    MEMO_PLAIN_IDS = 0, // a dynamic table's row ids under DELTA_REVISION 1, which had no buckets
    MEMO_BUCKETED_IDS = -1,
    MEMO_GRAPH = -2,
    MEMO_STATISTICS = -3,
    MEMO_ORIGINS = -4,
    MEMO_INDEXES = -6,
};

typedef struct {
    Db *db;
    int64_t object;
    int part;
} Memo;

Memo memo_open(Db *db, int64_t object, int part);

bool memo_get(const Memo *memo, Text key, Arena *arena, Text *value);
bool memo_read(const Memo *memo, Text key, Buffer *out); // appends
void memo_put(const Memo *memo, Text key, Text value);
bool memo_remove(const Memo *memo, Text key); // false if there was none

// The values whose keys are from `from` and less than `before`, in order. The bounds must last as long as the cursor.
typedef struct {
    RecordCursor records;
    Text key; // of the last value
} MemoCursor;
MemoCursor memo_range(const Memo *memo, Text from, Text before, bool descending);
MemoCursor memo_scan(const Memo *memo);                 // all of them
bool memo_cursor_next(MemoCursor *cursor, Text *value); // it and its key last until the next step
void memo_cursor_close(MemoCursor *cursor);

TextList memo_keys(const Memo *memo, Arena *arena);

void memo_copy(Db *db, int64_t from, int64_t to, int part); // to an object that has none in that part
void memo_clear(const Memo *memo);
void memos_clear(Db *db, int64_t object, int first_part);
