// When what was written takes effect: at fsync(), and at the last close unless a writer was killed.
//
// Every close of a copy of the descriptor sends a FLUSH, and only RELEASE is surely the last; but nobody hears its
// answer. So a FLUSH counts as the last close if neither the closing process nor the opener still has the file. Where
// /proc does not say, RELEASE decides.
#include "handle.h"
#include "process.h"

static unsigned known_authors(const Handle *handle) {
    return MIN(handle->author_count, WRITERS_KNOWN);
}

void handle_note_author(Handle *handle, int thread, uint64_t descriptors) {
    for (unsigned i = 0; i < known_authors(handle); i++)
        if (handle->authors[i].thread == thread && (!descriptors || handle->authors[i].descriptors == descriptors))
            return;
    handle->authors[handle->author_count++ % WRITERS_KNOWN] = (Author){thread, process_of_thread(thread), descriptors};
}

static bool is_author(const Handle *handle, int thread, uint64_t descriptors) {
    int pid = process_of_thread(thread);
    for (const Author *author = handle->authors; author < handle->authors + known_authors(handle); author++)
        if (author->pid ? author->pid == pid : author->thread == thread || author->descriptors == descriptors)
            return true;
    return false;
}

// A staged file must not count too soon, as when a parent closes what it has opened for a child to write.
static bool may_grow(const Handle *handle, const char *name) {
    for (unsigned i = 0; i < known_authors(handle); i++)
        if (process_holds(handle->authors[i].pid, name, handle->node->shown) == HOLDS) return true;
    return !handle->author_count;
}

static bool resolve_doubt(Serving *serving, Handle *handle) {
    if (!handle->doubtful) return true;
    handle->doubtful = false;
    Fate fate = process_await_fate(handle->watch);
    return fate == FATE_EXITED || handle_end(serving, handle, fate == FATE_KILLED ? FIRN_DISCARD : FIRN_UNSURE);
}

// The closing process is ending, and not by itself as far as is known.
static bool note_death(Serving *serving, Handle *handle, Fate fate, uint64_t descriptors) {
    bool wrote = is_author(handle, serving->pid, descriptors);
    if (!wrote && handle->opener != serving->pid) return true;
    // An opener that leaves the writing to its children may have had more to start, but an append is whole without
    // them.
    if (!wrote && !handle->file && !handle->replacing && (handle->node->entry->flags & FORMATS) &&
        handle->rule == OFFSET_IGNORED)
        return true;
    if (fate == FATE_KILLED) return handle_end(serving, handle, FIRN_DISCARD);
    TRY(resolve_doubt(serving, handle));
    handle->doubtful = true;
    handle->watch = process_watch(serving->pid);
    return true;
}

static Holding opener_holds(const Handle *handle, const char *name) {
    Holding holding = process_holds(handle->opener, name, handle->node->shown);
    return holding == HOLDS_UNKNOWN && process_fate(handle->opener) != FATE_RUNNING ? HOLDS_NOT : holding;
}

static bool flush_locked(Serving *serving, Handle *handle, uint64_t descriptors) {
    LOCKED(&handle->mutex);
    const Node *node = handle->node;
    if (handle->file ? !firn_file_pending(handle->file) : !handle->writer || !firn_writer_pending(handle->writer))
        return true;
    // An ordinary file may have been renamed since it was opened.
    const char *name = !handle->file ? strrchr(node->path, '/') : node->kind == FIRN_TABLE ? "/tables/" : "/stages/";
    Holding holding = process_holds(serving->pid, name, node->shown);
    if (holding == HOLDS) return true;
    Fate fate = process_fate(serving->pid);
    if (fate == FATE_KILLED || fate == FATE_UNKNOWN) TRY(note_death(serving, handle, fate, descriptors));
    if (fate != FATE_RUNNING) holding = HOLDS_NOT;
    if (holding == HOLDS_NOT && handle->opener != serving->pid) holding = opener_holds(handle, name);
    if (holding != HOLDS_NOT || handle->doubtful || (handle->file && may_grow(handle, name))) return true;
    return handle_end(serving, handle, FIRN_FINISH);
}

void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    reply_status(&serving, flush_locked(&serving, handle_of(info), info->lock_owner));
}

static bool end_locked(Serving *serving, Handle *handle, FirnEnding ending) {
    LOCKED(&handle->mutex);
    return resolve_doubt(serving, handle) && handle_end(serving, handle, ending);
}

void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *info) {
    (void)id, (void)data_only;
    SERVING(request);
    reply_status(&serving, handle_of(info)->channel || end_locked(&serving, handle_of(info), FIRN_SYNC));
}

void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    end_locked(&serving, handle_of(info), FIRN_FINISH);
    handle_release(serving.server, handle_of(info));
    reply_status(&serving, true);
}
