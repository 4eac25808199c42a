// Brings the write-ahead log to the disk, for many commits at once. Any thread may call.
#pragma once

#include "base/waiter.h"

typedef struct {
    const char *path;
    pthread_mutex_t mutex; // guards what follows
    pthread_cond_t changed;
    // Serials: the last commit that is owed a sync, the last known to be in the log, and the last that has had one.
    int64_t promised, written, settled;
    bool syncing;
    atomic_bool doubtful; // a sync has failed, so no later one proves anything until the log has been emptied
    Error failure;
} Log;

void log_init(Log *log, const char *path);

// Before a commit that will not sync by itself is made.
void log_promise(Log *log, int64_t serial);

// Returns once every promised commit up to `serial`, which has been made, is on the disk. One caller syncs for all who
// wait.
bool log_await(Log *log, int64_t serial, Error *error);
bool log_is_behind(Log *log);
void log_doubt(Log *log, const Error *failure); // a sync that SQLite made has failed

bool sync_path(const char *path, Error *error); // a file or folder that need not exist
