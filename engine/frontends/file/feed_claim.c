// Which feeds are in use, and how far their writers have come.
#include "frontends/file/feed.h"

// The kernel tells of the last close only after close() has returned, so a writer that has gone may seem to be there.
#define RELEASE_WAIT (250 * MILLISECOND)

struct OpenFeeds {
    Mutex mutex;  // guards what follows
    Map progress; // by feed
    WaitQueue changed;
};

OpenFeeds *open_feeds_new(void) {
    OpenFeeds *feeds = memory_alloc(sizeof *feeds);
    mutex_init(&feeds->mutex, LOCK_OPEN_FEEDS);
    return feeds;
}

void open_feeds_free(OpenFeeds *feeds) {
    assert(!feeds->progress.count);
    map_free(&feeds->progress);
    free(feeds);
}

FeedProgress feed_progress(Firn *firn, int64_t feed) {
    LOCKED(&firn->feeds->mutex);
    const FeedProgress *progress = map_get(&firn->feeds->progress, KEY_OF(feed));
    return progress ? *progress : (FeedProgress){0};
}

// The newcomer has read `bytes` already. If the other writer adds more, that is out of date, and it must not go on.
bool feed_claim(const FirnCall *call, int64_t feed) {
    OpenFeeds *feeds = call->firn->feeds;
    LOCKED(&feeds->mutex);
    const FeedProgress *other = map_get(&feeds->progress, KEY_OF(feed));
    int64_t until = time_steady() + RELEASE_WAIT, accepted = other ? other->accepted : 0;
    for (; other; other = map_get(&feeds->progress, KEY_OF(feed))) {
        if (other->accepted != accepted || time_steady() >= until)
            return FAIL(call->error, EBUSY, "the feed is open for writing, and has one writer at a time");
        TRY(wait_queue_sleep(&feeds->changed, &feeds->mutex, call->waiter, until, call->error));
    }
    FeedProgress *own = *map_slot(&feeds->progress, KEY_OF(feed)) = memory_alloc(sizeof *own);
    own->open = true;
    return true;
}

void feed_note_progress(Firn *firn, int64_t feed, FeedProgress progress) {
    LOCKED(&firn->feeds->mutex);
    *(FeedProgress *)map_get(&firn->feeds->progress, KEY_OF(feed)) = progress;
    wait_queue_wake(&firn->feeds->changed);
}

void feed_let_go(Firn *firn, int64_t feed) {
    LOCKED(&firn->feeds->mutex);
    free(map_remove(&firn->feeds->progress, KEY_OF(feed)));
    wait_queue_wake(&firn->feeds->changed);
}
