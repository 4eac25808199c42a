// Makes a write wait for what its commit will need, and fail if that is lacking. The commit itself comes at the close,
// whose failure a shell does not hear. The writer's thread calls.
//
// A lock is not kept until the close, which may be hours away, or may itself wait for another writer of the table. It
// is only reserved for a moment: long enough for `echo` to close the file, ahead of those who queued behind it.
#pragma once

#include "frontends/file/writer.h"

enum { NO_ROWS = -1 };

typedef struct {
    int64_t table;  // or 0
    bool changes;   // it may update or delete in that
    int64_t size;   // of the rows that it will store, or NO_ROWS
    IdList streams; // that it will consume
} Needs;

// It may give the writer a session, in which the commit must then be made.
bool writer_look_ahead(FirnWriter *writer, Needs needs);
