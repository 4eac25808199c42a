// The folder of a feed: making it, removing it, and its small files.
#include "base/value/json.h"
#include "frontends/file/feed.h"
#include "frontends/file/text.h"
#include "ingest/load/upstream.h"
#include "session/access.h"
#include "sql/bind/disclosure.h"

#include <inttypes.h>

#define FOLDER_LOCK_WAIT (10 * SECOND) // the kernel keeps feeds/ locked meanwhile
#define COUNT_WAIT SECOND

const Feed *feed_find(Job *job, const Object *table, const char *name) {
    TRY(may_follow_feeds(job, table) || access_require(job, table, "INSERT", NOWHERE));
    Feeds feeds = feeds_of(&job->catalog, table->id, name);
    return feeds.count ? feeds.items
                       : FAIL_NULL(job->error, ENOENT, NOWHERE, "the feed '%s' does not exist", EXCERPT(text_of(name)));
}

// An error may quote a value of the record that caused it.
const char *feed_error_shown(Job *job, const Feed *feed) {
    if (!feed->error) return NULL;
    bool readable = may_read_rejects(job, object_get(&job->catalog, feed->table));
    return readable ? feed->error : "the feed has stopped; a role that may read its table can see why";
}

int64_t feed_id_for_writing(const FirnCall *call) {
    Operation op;
    TRY(operation_begin(&op, call));
    const Feed *feed = feed_find(&op.job, op.object, call->feed);
    int64_t id = feed ? feed->id : 0;
    return operation_end(&op, feed && access_require(&op.job, op.object, "INSERT", NOWHERE)) ? id : 0;
}

bool firn_list_feeds(const FirnCall *call, FirnVisit visit, void *context) {
    Operation op;
    TRY(operation_begin(&op, call));
    Feeds feeds = may_follow_feeds(&op.job, op.object) ? feeds_of(&op.job.catalog, op.object->id, NULL) : (Feeds){0};
    FOR_EACH (feed, feeds) visit(context, feed->name);
    return operation_end(&op, true);
}

static bool make_feed(Job *job, const Object *table, const char *name) {
    SCOPED_BUFFER(shown);
    text_print_line(&shown, text_of(name));
    if (!same(buffer_string(&shown), name))
        return JOB_FAIL(job, NOWHERE, "the name of a feed must be UTF-8, with no control characters");
    TRY(table_require_writable(&job->catalog, table, false, job->error) &&
        access_require(job, table, "INSERT", NOWHERE) && job_write(job));
    if (!object_is_alive(&job->catalog, object_get(&job->catalog, table->id)))
        return FAIL(job->error, ENOENT, "the table was dropped or replaced");
    if (feeds_of(&job->catalog, table->id, name).count) return FAIL(job->error, EEXIST, "the feed exists");
    feed_create(&job->catalog, table->id, name, job->now);
    return true;
}

bool firn_make_feed(const FirnCall *call) {
    Operation op;
    TRY(operation_begin(&op, call));
    op.job.lock_wait = FOLDER_LOCK_WAIT;
    return operation_end(&op, make_feed(&op.job, op.object, call->feed));
}

static bool remove_feed(const FirnCall *call, int64_t id) {
    Operation op;
    TRY(operation_begin(&op, call));
    op.job.lock_wait = FOLDER_LOCK_WAIT;
    bool ok = job_write(&op.job);
    if (ok) feed_remove(&op.job.catalog, &(Feed){.id = id, .table = op.object->id});
    return operation_end(&op, ok);
}

bool firn_remove_feed(const FirnCall *call) {
    int64_t id = feed_id_for_writing(call);
    TRY(id && feed_claim(call, id));
    bool ok = remove_feed(call, id);
    feed_let_go(call->firn, id);
    return ok;
}

typedef bool FeedPrinter(Job *job, const Feed *feed, Buffer *out);

static bool print_feed(const FirnCall *call, FeedPrinter *print, Buffer *out) {
    Operation op;
    TRY(operation_begin(&op, call));
    const Feed *feed = feed_find(&op.job, op.object, call->feed);
    return operation_end(&op, feed && print(&op.job, feed, out));
}

// A producer may be killed, and its successor may ask where to start, before the last records have been committed.
// So the counts wait a moment for what has been accepted.
static bool read_place(const FirnCall *call, FeedPlace *out) {
    for (int64_t until = time_steady() + (call->measuring ? 0 : COUNT_WAIT), wanted = -1;;) {
        Operation op;
        TRY(operation_begin(&op, call));
        const Feed *feed = feed_find(&op.job, op.object, call->feed);
        int64_t serial = op.job.state.serial;
        *out = feed ? (FeedPlace){.lines = feed->place.lines, .bytes = feed->place.bytes} : (FeedPlace){0};
        if (feed && wanted < 0) wanted = feed_progress(call->firn, feed->id).accepted;
        TRY(operation_end(&op, feed));
        if (out->bytes >= wanted || time_steady() >= until) return true;
        TRY(store_await(call->firn->store, serial, call->waiter, until, call->error));
    }
}

bool firn_feed_lines(const FirnCall *call, Buffer *out) {
    FeedPlace place;
    TRY(read_place(call, &place));
    buffer_printf(out, "%" PRId64 "\n", place.lines);
    return true;
}

bool firn_feed_bytes(const FirnCall *call, Buffer *out) {
    FeedPlace place;
    TRY(read_place(call, &place));
    buffer_printf(out, "%" PRId64 "\n", place.bytes);
    return true;
}

static void print_reject(void *out, int64_t line, Text text, Text error) {
    buffer_printf(out, "{\"line\":%" PRId64 ",\"text\":", line);
    json_print_string(out, text);
    buffer_text(out, ",\"error\":");
    json_print_string(out, error);
    buffer_text(out, "}\n");
}

static bool print_rejects(Job *job, const Feed *feed, Buffer *out) {
    TRY(require_rejects_readable(job, object_get(&job->catalog, feed->table)));
    feed_each_reject(&job->catalog, feed->id, print_reject, out);
    return true;
}

bool firn_feed_rejected(const FirnCall *call, Buffer *out) {
    return print_feed(call, print_rejects, out);
}

static void print_field(Buffer *out, const char *name, Text text) {
    buffer_printf(out, "%s:%s", name, text.size ? " " : "");
    text_print_line(out, text);
    buffer_char(out, '\n');
}

static bool print_status(Job *job, const Feed *feed, Buffer *out) {
    FeedProgress progress = feed_progress(job->firn, feed->id);
    print_field(out, "name", text_of(feed->name));
    print_field(out, "state", text_of(progress.open ? "open" : "closed"));
    print_field(out, "created_on", text_of(time_text(job->arena, feed->created)));
    print_field(out, "last_commit", text_of(feed->committed ? time_text(job->arena, feed->committed) : ""));
    buffer_printf(out,
                  "lines: %" PRId64 "\nbytes: %" PRId64 "\nrows: %" PRId64 "\nrejected: %" PRId64
                  "\nuncommitted_bytes: %" PRId64 "\n",
                  feed->place.lines, feed->place.bytes, feed->rows, feed->rejected,
                  MAX(progress.accepted - feed->place.bytes, 0) + progress.unfinished);
    print_field(out, "header", text_trim(feed->place.header));
    print_field(out, "source", text_of(feed->place.source ? feed->place.source : ""));
    print_field(out, "position", text_of(feed->place.position ? position_text(job->arena, feed->place.position) : ""));
    print_field(out, "error", text_of(feed->error ? feed_error_shown(job, feed) : ""));
    return true;
}

bool firn_feed_status(const FirnCall *call, Buffer *out) {
    return print_feed(call, print_status, out);
}

static bool print_error(Job *job, const Feed *feed, Buffer *out) {
    if (feed->error) buffer_printf(out, "%s\n", feed_error_shown(job, feed));
    return true;
}

bool firn_feed_error(const FirnCall *call, Buffer *out) {
    return firn_error(call, out) && (out->size || print_feed(call, print_error, out));
}
