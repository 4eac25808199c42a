// A feed that is open for writing, and the thread that commits for it.
#include "frontends/file/feed.h"
#include "frontends/file/look_ahead.h"
#include "ingest/load/feed_reader.h"

#include <inttypes.h>

#define PACE (10 * MILLISECOND) // the least time from one commit's start to the next, so that a trickle shares syncs
#define PAUSE                                                                                                          \
    (250 * MILLISECOND)         // without input, after which an implied transaction has ended (ingest/load/upstream.h)
enum { BATCH_BYTES = 1 << 20 }; // a batch of this much input is committed at once, and the writer waits for that

struct FeedWriter {
    FirnCall call; // the committer's
    Waiter waiter;
    Error error;
    pthread_t committer;

    Mutex mutex; // guards what follows
    FeedReader reader;
    int64_t defined;    // Firn.defined when the batch was opened
    int64_t last_input; // by the steady clock
    int64_t committed;  // of the input's bytes
    int waiting;        // requests that wait for the committer
    WaitQueue progress;
    Error failure; // of a commit, after which there is no other
};

static bool is_full(const FeedWriter *feed) {
    return feed->reader.batch && feed->reader.place.bytes - feed->reader.batch->from >= BATCH_BYTES;
}

// The reason outlasts the mount, so that `firnfs status` tells of it.
static void keep_failure(FirnCall call, int64_t feed, const Error *failure) {
    SCOPED_BUFFER(text);
    Operation op;
    call.object = NULL;
    call.error = &(Error){0};
    call.lock_wait = SECOND;
    if (failure->code == ECANCELED || !operation_begin(&op, &call)) return;
    error_print(failure, &text);
    bool ok = job_write(&op.job);
    if (ok) feed_set_error(&op.job.catalog, feed, buffer_string(&text));
    operation_end(&op, ok);
}

static void log_about(const FirnCall *call, const char *what) {
    SCOPED_ARENA(arena);
    journal_add(&call->firn->journal, clock_now(&call->firn->clock), "%s: %s", error_directory(&arena, call), what);
}

static bool open_batch(FeedWriter *feed, FirnCall call) {
    Operation op;
    feed->defined = call.firn->defined;
    call.object = NULL; // the feed stays with its table, whatever that is called by now
    TRY(operation_begin(&op, &call));
    const Object *table = object_get(&op.job.catalog, feed->reader.table);
    return operation_end(&op, object_is_alive(&op.job.catalog, table)
                                  ? feed_reader_open_batch(&feed->reader, &op.job, table)
                                  : FAIL(call.error, ESTALE, "the table was dropped or replaced"));
}

// The mutex must be held.
static bool add_to_batch(FeedWriter *feed, const FirnCall *call, Text bytes) {
    FeedReader *reader = &feed->reader;
    bool ok = (reader->batch || open_batch(feed, *call)) && feed_reader_add(reader, bytes, call->error);
    if (reader->batch && reader->batch->from == reader->place.bytes) feed_batch_free(feed_reader_take_batch(reader));
    int64_t accepted = feed_reader_accepted(reader);
    feed_note_progress(call->firn, reader->feed,
                       (FeedProgress){true, accepted, feed_reader_received(reader) - accepted});
    return ok;
}

// Gives the next batch the start of the transaction that the last one was cut before. The mutex must be held.
static bool catch_up(FeedWriter *feed, const FirnCall *call) {
    return !feed->reader.rewound || add_to_batch(feed, call, text_of(""));
}

static bool try_commit(FeedWriter *feed, FeedBatch *batch, Error *error) {
    Operation op;
    FirnCall call = feed->call;
    call.object = NULL; // the batch knows its table
    call.error = error;
    return operation_begin(&op, &call) && operation_end(&op, feed_batch_commit(batch, &op.job));
}

// If a change cannot be applied, the transactions before it still commit.
static bool commit_batch(FeedWriter *feed, FeedBatch *batch) {
    bool ok = try_commit(feed, batch, &feed->error);
    bool committed = ok || (feed_batch_cut_before(batch, &feed->error) && try_commit(feed, batch, &(Error){0}));
    LOCKED(&feed->mutex);
    if (committed) feed->committed = batch->place.bytes;
    return ok && catch_up(feed, &feed->call);
}

// Sleeps until there is a batch to commit. NULL once the writer is closed.
static FeedBatch *await_batch(FeedWriter *feed, int64_t not_before) {
    FeedReader *reader = &feed->reader;
    for (;;) {
        mutex_lock(&feed->mutex);
        int64_t now = time_steady();
        int64_t pause = feed->waiting ? now + PAUSE : feed->last_input + PAUSE; // a writer that is held up is not idle
        if (now >= pause) feed_reader_pause(reader);
        bool ready = feed_reader_can_commit(reader);
        bool due = ready && (feed->waiting || is_full(feed) || now >= not_before);
        int64_t until = ready ? not_before : reader->batch && now < pause ? pause : NEVER;
        FeedBatch *batch = due ? feed_reader_take_batch(reader) : NULL;
        if (due) wait_queue_wake(&feed->progress);
        mutex_unlock(&feed->mutex);
        if (batch || !waiter_sleep(&feed->waiter, until, &feed->error)) return batch;
    }
}

static void *commit_batches(void *context) {
    FeedWriter *feed = context;
    bool ok = true;
    FeedBatch *batch;
    for (int64_t started = 0; ok && (batch = await_batch(feed, started + PACE)); feed_batch_free(batch)) {
        started = time_steady();
        ok = commit_batch(feed, batch);
        if (!ok && !feed->waiter.cancelled) {
            keep_failure(feed->call, batch->feed, &feed->error);
            log_about(&feed->call, feed->error.message);
        }
        LOCKED(&feed->mutex);
        if (!ok) feed->failure = feed->error;
        wait_queue_wake(&feed->progress);
    }
    return NULL;
}

// Waits for the committer's next step. The mutex must be held.
static bool await_committer(FeedWriter *feed, const FirnCall *call) {
    feed->waiting++;
    waiter_wake(&feed->waiter);
    bool ok = feed->failure.code || wait_queue_sleep(&feed->progress, &feed->mutex, call->waiter, NEVER, call->error);
    feed->waiting--;
    if (ok && feed->failure.code) *call->error = feed->failure;
    return ok && !feed->failure.code;
}

// A transaction that the source has marked, and that has not ended, stays as it is.
static bool sync_feed(FirnWriter *writer) {
    FeedWriter *feed = writer->feed;
    LOCKED(&feed->mutex);
    TRY(catch_up(feed, &writer->call));
    feed_reader_pause(&feed->reader);
    while (feed->failure.code || feed->committed < feed_reader_accepted(&feed->reader))
        TRY(await_committer(feed, &writer->call));
    return catch_up(feed, &writer->call);
}

// Records are checked against the table as it was when their batch was opened, so none joins one from before DDL,
// unless the two are of one transaction.
static bool read_input(FirnWriter *writer, Text bytes) {
    FeedWriter *feed = writer->feed;
    const FirnCall *call = &writer->call;
    LOCKED(&feed->mutex);
    while (feed->failure.code ||
           (feed_reader_can_commit(&feed->reader) && (is_full(feed) || feed->defined != call->firn->defined)))
        TRY(await_committer(feed, call));
    bool ok = add_to_batch(feed, call, bytes);
    feed->last_input = time_steady();
    waiter_wake(&feed->waiter);
    return ok;
}

// The committer has a session of its own, so no lock may stay reserved for the writer's.
static bool look_ahead(FirnWriter *writer, Text bytes) {
    const FeedReader *reader = &writer->feed->reader; // whose table and mode never change
    Needs needs = {.table = reader->table, .changes = reader->mode != LOAD_APPEND, .size = (int64_t)bytes.size};
    bool ok = writer_look_ahead(writer, needs);
    writer_drop_session(writer);
    return ok;
}

static bool add_to_feed(FirnWriter *writer, Text bytes, bool last) {
    if (last) return sync_feed(writer);
    if (look_ahead(writer, bytes) && read_input(writer, bytes)) return true;
    Error failure = *writer->call.error;
    if (sync_feed(writer)) keep_failure(writer->call, writer->feed->reader.feed, &failure); // after the good records
    *writer->call.error = failure;
    return false;
}

// If others share the dead process's descriptor, what they write next would be joined to its half of a line.
static bool survive_writer(FirnWriter *writer) {
    TRY(sync_feed(writer));
    LOCKED(&writer->feed->mutex);
    return !writer->feed->reader.unfinished.size ||
           FAIL(writer->call.error, ECANCELED,
                "the writing process ended in the middle of a line; open the feed again, and go on from its `bytes`");
}

static void free_feed(FeedWriter *feed) {
    feed_reader_free(&feed->reader);
    waiter_destroy(&feed->waiter);
    mutex_destroy(&feed->mutex);
    free(feed);
}

static void close_feed(FirnWriter *writer) {
    FeedWriter *feed = writer->feed;
    if (!feed) return;
    waiter_cancel(&feed->waiter, "the feed was closed");
    pthread_join(feed->committer, NULL);
    int64_t accepted = feed_reader_accepted(&feed->reader);
    int64_t left = feed_reader_received(&feed->reader) - accepted;
    const char *lack =
        accepted < feed->reader.place.bytes ? "the end of their transaction" : "a newline or a closing quote";
    if (left && !writer->failure.code)
        log_about(&writer->call, arena_printf(&writer->arena,
                                              "the last %" PRId64 " byte(s) were not committed or counted, since they "
                                              "lack %s",
                                              left, lack));
    feed_let_go(writer->call.firn, feed->reader.feed);
    free_feed(feed);
}

// The feed has been claimed, so its place cannot move.
static bool start_feed(FirnWriter *writer, int64_t id, LoadMode mode) {
    const FirnCall *call = &writer->call;
    Operation op;
    TRY(operation_begin(&op, call));
    const Feed *stored = feed_find(&op.job, op.object, call->feed);
    if (!stored || stored->id != id) return operation_end(&op, FAIL(call->error, ENOENT, "the feed was removed"));
    FeedWriter *feed = memory_alloc(sizeof *feed);
    *feed = (FeedWriter){.call = *call, .committed = stored->place.bytes};
    feed->call.waiter = &feed->waiter;
    feed->call.error = &feed->error;
    waiter_init(&feed->waiter);
    mutex_init(&feed->mutex, LOCK_FEED);
    feed_reader_start(&feed->reader, stored, mode, call->format);
    // An empty batch checks the privileges and the key, so that it is open() that fails.
    bool ok = operation_end(&op, feed_reader_open_batch(&feed->reader, &op.job, op.object));
    if (ok) feed_batch_free(feed_reader_take_batch(&feed->reader));
    ok = ok &&
         (thread_start(&feed->committer, commit_batches, feed) || FAIL(call->error, EAGAIN, "cannot start a thread"));
    if (!ok) {
        free_feed(feed);
        return false;
    }
    feed_note_progress(call->firn, id, (FeedProgress){true, feed->reader.place.bytes, 0});
    writer->feed = feed;
    return true;
}

static FirnWriter *open_feed(const FirnCall *call, LoadMode mode) {
    static const WriterKind rows = {"rows", add_to_feed, sync_feed, .survive = survive_writer, .close = close_feed},
                            apply = {"apply", add_to_feed, sync_feed, .survive = survive_writer, .close = close_feed};
    int64_t id = feed_id_for_writing(call);
    TRY(id && feed_claim(call, id));
    FirnWriter *writer = writer_new(call, mode == LOAD_APPLY ? &apply : &rows);
    if (writer) writer->call.reads_unsynced = true;
    if (writer && start_feed(writer, id, mode)) return writer;
    if (writer) firn_writer_close(writer);
    feed_let_go(call->firn, id);
    return NULL;
}

FirnWriter *firn_write_feed_rows(const FirnCall *call) {
    return open_feed(call, LOAD_APPEND);
}

FirnWriter *firn_write_feed_changes(const FirnCall *call) {
    return open_feed(call, LOAD_APPLY);
}
