// Feeds: files that commit their records as they come. Any thread may call.
//
// The request that brings bytes parses them into a batch. A thread of the open feed's own takes the batch and commits
// it, while the next one fills.
#pragma once

#include "frontends/file/session_dir.h"
#include "store/feed.h"

typedef struct OpenFeeds OpenFeeds;

OpenFeeds *open_feeds_new(void);
void open_feeds_free(OpenFeeds *feeds);

typedef struct {
    bool open;
    int64_t accepted;   // what `bytes` will be once the whole records and transactions so far are committed
    int64_t unfinished; // bytes after those
} FeedProgress;

FeedProgress feed_progress(Firn *firn, int64_t feed);

// A feed has one user at a time: its writer, or rmdir.
bool feed_claim(const FirnCall *call, int64_t feed);
void feed_note_progress(Firn *firn, int64_t feed, FeedProgress progress);
void feed_let_go(Firn *firn, int64_t feed);

const Feed *feed_find(Job *job, const Object *table, const char *name);
const char *feed_error_shown(Job *job, const Feed *feed); // to the job's role; NULL if there is none
int64_t feed_id_for_writing(const FirnCall *call);        // or 0
