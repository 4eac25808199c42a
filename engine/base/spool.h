// Bytes that are written once and read back: in memory while few, then in an unnamed file.
// One thread appends; once it has stopped, any number may read.
#pragma once

#include "base/error.h"

typedef struct {
    const char *directory; // where the file goes; borrowed
    int descriptor;        // -1 until there is a file
    size_t in_file;
    Buffer tail; // what follows the file. Callers append here, then call spool_settle().
} Spool;

void spool_init(Spool *spool, const char *directory);
void spool_free(Spool *spool);
bool spool_settle(Spool *spool, Error *error);
bool spool_shrink(Spool *spool, Error *error); // once it is complete: keeps no more than a few kilobytes in memory

static inline size_t spool_size(const Spool *spool) {
    return spool->in_file + spool->tail.size;
}

// Appends up to `size` bytes from `offset` to `out`.
bool spool_read(const Spool *spool, size_t offset, size_t size, Buffer *out, Error *error);

bool spool_truncate(Spool *spool, size_t size, Error *error);

int scratch_open(const char *directory, Error *error); // an unnamed file, or -1
int64_t disk_room(const char *directory);              // the bytes that can still be written there
bool write_all(int descriptor, const void *data, size_t size);

void close_at(const int *descriptor);
#define SCOPED_FILE(name, ...) CLEANUP(close_at) int name = (__VA_ARGS__)
