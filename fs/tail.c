// The file as it was when it was opened, and then what it has gained.
#include "tail.h"
#include "process.h"
#include "tree.h"

#include <inttypes.h>

struct Tail {
    const Node *node;
    FirnGrowth *grow;
    FirnPlace place;
    FirnReader *start; // NULL for the log
    int64_t start_size;
    Buffer gained;
    size_t dropped; // from the front of that, once it has been read
    Error failure;
};

void tail_close(Tail *tail) {
    if (!tail) return;
    if (tail->start) firn_reader_close(tail->start);
    buffer_free(&tail->gained);
    free(tail);
}

static bool start(Tail *tail, FirnCall call) {
    SCOPED_ARENA(arena);
    TRY(tail->grow(&call, &tail->place, &tail->gained));
    if (tail->grow == firn_more_log) return true;
    call.argument = arena_printf(&arena, "%" PRId64, tail->place.version);
    return (tail->start = firn_read_rows(&call)) &&
           firn_reader_size(tail->start, &tail->start_size, call.waiter, call.error);
}

bool tail_open(const Node *node, FirnCall call, Tail **out) {
    const Entry *entry = node->entry;
    bool from_start, is_log = entry->text == firn_log;
    if ((!is_log && !entry->read) || !process_is_following(call.pid, &from_start)) return true;
    if (entry->read == firn_read_follow)
        return from_start ||
               FAIL(call.error, EINVAL, "the file has no end for tail to start at; use cat on %s", node->path + 1);
    if (node->kind == FIRN_STREAM)
        return FAIL(call.error, EINVAL, "tail -f cannot follow this file; use cat on streams/%s/follow.csv",
                    node->object);
    if (!is_log && (entry->read != firn_read_rows || !ONE_OF(node->kind, FIRN_TABLE, FIRN_DYNAMIC_TABLE) ||
                    node->argument || node->session))
        return FAIL(call.error, EINVAL,
                    "tail -f cannot follow this file; it follows log and a table's rows.*, and cat follows a stream's "
                    "follow.*");
    *out = memory_alloc(sizeof **out);
    **out = (Tail){node, is_log ? firn_more_log : firn_more_rows};
    return start(*out, call);
}

// After a failure the file seems a byte longer, so that tail reads, and is told.
int64_t tail_size(Tail *tail, FirnCall call) {
    size_t before = tail->gained.size;
    if (!tail->failure.code && !tail->grow(&call, &tail->place, &tail->gained)) {
        tail->gained.size = before;
        if (call.error->code != ECANCELED) {
            tail->failure = *call.error;
            firn_report_refusal(&call, tail->node->path + 1);
        }
    }
    return tail->start_size + (int64_t)(tail->dropped + tail->gained.size) + (tail->failure.code != 0);
}

bool tail_read(Tail *tail, size_t offset, size_t size, Buffer *out, FirnCall call) {
    enum { LOOK_BACK = 8 << 20 }; // more than the whole log, which tail reads from its end
    if (offset < (size_t)tail->start_size) {
        TRY(firn_read(tail->start, offset, size, out, call.waiter, call.error));
        size -= out->size;
        offset += out->size;
        if (!size) return true;
    }
    if (offset < (size_t)tail->start_size + tail->dropped)
        return FAIL(call.error, ESPIPE, "tail cannot seek back that far");
    size_t at = MIN(offset - (size_t)tail->start_size - tail->dropped, tail->gained.size);
    buffer_add(out, text_in(&tail->gained).data + at, MIN(size, tail->gained.size - at));
    if (at > (size_t)2 * LOOK_BACK) {
        buffer_drop(&tail->gained, at - LOOK_BACK);
        tail->dropped += at - LOOK_BACK;
    }
    if (out->size || !tail->failure.code) return true;
    *call.error = tail->failure;
    return false;
}
