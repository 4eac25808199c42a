// Brings the write-ahead log to the disk, for many commits at once. Any thread may call.
#pragma once

#include "base/waiter.h"

typedef struct {
    const char *path;
    int watermark; // store/watermark.h
    Mutex mutex;   // guards what follows
    pthread_cond_t changed;
    // Serials: the last commit that is owed a sync, the last known to be in the log, and the last that has had one.
    int64_t promised, written, settled;
    bool syncing;
    atomic_bool doubtful; // a sync has failed, so no later one proves anything until the log has been emptied
    Error failure;
} GroupCommit;

void group_commit_init(GroupCommit *group, const char *path);

// Before a commit that will not sync by itself is made.
void group_commit_promise(GroupCommit *group, int64_t serial);

// Returns once every promised commit up to `serial`, which has been made, is on the disk. One caller syncs for all who
// wait.
bool group_commit_await(GroupCommit *group, int64_t serial, Error *error);
bool group_commit_is_behind(GroupCommit *group);
void group_commit_doubt(GroupCommit *group, const Error *failure); // a sync that SQLite made has failed

bool sync_path(const char *path, Error *error); // a file or folder that need not exist
