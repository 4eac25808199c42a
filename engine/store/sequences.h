// The values of sequences and identity columns. None is given twice, whatever is rolled back and however firnfs stops.
//
// Values are handed out from memory, so that a query needs no write lock, and each commit records how far they have
// come. That is too late for a value that a user sees before any commit. So such values are first reserved, a block at
// a time, in a file of the store's folder. Closing the store records the exact positions and deletes the file. After a
// crash, each counter goes on from the end of its last block.
//
// Any thread may call.
#pragma once

#include "store/connection.h"

typedef struct Sequences Sequences;

typedef struct {
    int64_t object;
    int64_t column; // the id of an identity column, or 0 for a sequence
} CounterKey;

Sequences *sequences_new(void); // that keeps nothing, for a trial run
Sequences *sequences_open(const char *directory, bool read_only, bool relaxed_sync, Error *error);
void sequences_free(Sequences *sequences); // NULL is allowed

// Takes `*next`, or the first value after it that nobody has had, and moves `*next` on. `shown` says that a user may
// see the value before it is committed.
bool sequences_take(Sequences *sequences, CounterKey key, int64_t step, bool shown, int64_t *next, int64_t *out,
                    Error *error);
bool sequences_peek(Sequences *sequences, CounterKey key, int64_t *next); // false if only the catalog knows
int64_t sequences_last_object(Sequences *sequences);                      // the highest id that has a counter

// For the holder of the write lock: adds the positions that have moved to its transaction; and notes that it committed.
void sequences_record(Sequences *sequences, Db *db);
void sequences_committed(Sequences *sequences);
void sequences_record_again(Sequences *sequences); // the next transaction records them all

// Records all positions durably, and gives up the reserved values. Nobody else may be using the store.
void sequences_close(Sequences *sequences, Db *writer, const char *log_path);
bool sequences_back_up(Sequences *sequences, const char *directory, Error *error); // into a copy of the store

static inline int64_t sequence_later(int64_t a, int64_t b, int64_t step) {
    return step > 0 ? MAX(a, b) : MIN(a, b);
}
