// When what was written takes effect: at fsync(), and at the last close unless a writer was killed, or failed
// halfway through a replacement.
//
// Every close of a copy of the descriptor sends a FLUSH, and only RELEASE is surely the last; but nobody hears its
// answer. So a FLUSH counts as the last close if neither the closing process nor the opener still has the file. Where
// /proc does not say, RELEASE decides.
#include "handle.h"

static unsigned known_authors(const Handle *handle) {
    return MIN(handle->author_count, WRITERS_KNOWN);
}

// What is written takes the place of something, or makes a table, so a part of it would pass for the whole.
static bool must_be_whole(const Handle *handle) {
    if (handle->file) return firn_file_must_be_whole(handle->file);
    return handle->replacing || handle->node->entry->write == firn_write_table;
}

// In `cat query.sql > sql`, the write is the shell's own as much as cat's. dash opens the file itself, and bash does so
// in the child, before that starts the program.
static void trace_writer(Serving *serving, Handle *handle) {
    if (serving->pid == handle->traced && !handle->forked) return;
    FirnLineage *lineage = &handle->lineage;
    bool forked;
    lineage_find(&serving->server->lineages, serving->pid, lineage, &forked);
    int opener = lineage_index(lineage, handle->opener_pid);
    if (opener == 0 && handle->forked && !forked) opener++;
    lineage->own = MIN(MAX(opener, 0) + 1, lineage->count);
    handle->traced = serving->pid;
    handle->forked = false;
}

static void add_author(Handle *handle, Author author) {
    for (const Author *known = handle->authors; known < handle->authors + known_authors(handle); known++)
        if (known->thread == author.thread && (!author.descriptors || known->descriptors == author.descriptors)) return;
    handle->authors[handle->author_count++ % WRITERS_KNOWN] = author;
}

void handle_note_author(Serving *serving, Handle *handle, uint64_t descriptors) {
    trace_writer(serving, handle);
    handle->last_command_failed = false;
    const FirnProcess *processes = handle->lineage.processes;
    add_author(handle, (Author){serving->pid, processes[0].pid, descriptors});
    if (!must_be_whole(handle)) return;
    // A script answers for what its commands write, though it neither opened the file nor wrote to it.
    for (int i = lineage_index(&handle->lineage, handle->opener_pid) - 1; i > 0; i--)
        add_author(handle, (Author){processes[i].pid, processes[i].pid, 0});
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

static bool meet_fate(Serving *serving, Handle *handle, Fate fate) {
    switch (fate) {
    case FATE_KILLED: return handle_end(serving, handle, FIRN_DISCARD);
    case FATE_UNKNOWN: return handle_end(serving, handle, FIRN_UNSURE);
    case FATE_FAILED: return !must_be_whole(handle) || handle_end(serving, handle, FIRN_ABANDON);
    default: return true;
    }
}

static bool resolve_doubt(Serving *serving, Handle *handle) {
    Fate suspected = handle->doubt;
    if (suspected == FATE_RUNNING) return true;
    handle->doubt = FATE_RUNNING;
    Fate fate = process_await_fate(handle->watch);
    return meet_fate(serving, handle, fate == FATE_UNKNOWN ? suspected : fate);
}

static bool may_spoil(const Handle *handle, Fate fate) {
    return ONE_OF(fate, FATE_KILLED, FATE_UNKNOWN) || (ONE_OF(fate, FATE_FAILED, FATE_EXITED) && must_be_whole(handle));
}

// The closing process is ending, and not well as far as is known. One that has only inherited the file has no say here.
static bool note_death(Serving *serving, Handle *handle, Fate fate, uint64_t descriptors) {
    bool wrote = is_author(handle, serving->pid, descriptors);
    if (!wrote && handle->opener != serving->pid) return true;
    // An opener that leaves the writing to its children may have had more to start, but an append is whole without
    // them.
    if (!wrote && !handle->file && !handle->replacing && (handle->node->entry->flags & FORMATS) &&
        handle->rule == OFFSET_IGNORED)
        return true;
    if (ONE_OF(fate, FATE_KILLED, FATE_FAILED)) return meet_fate(serving, handle, fate);
    TRY(resolve_doubt(serving, handle));
    handle->doubt = fate;
    handle->watch = process_watch(serving->pid);
    return true;
}

// In `{ echo id,v; export; } > rows.csv`, export may fail before it has written anything. So may the condition of an
// `if`, which does no harm. So such a failure counts only if no write and no command's success comes after it.
static void note_command(Handle *handle, Fate fate, const char *name) {
    if (fate == FATE_SUCCEEDED) handle->last_command_failed = false;
    if (ONE_OF(fate, FATE_FAILED, FATE_KILLED) && must_be_whole(handle))
        handle->last_command_failed = process_prints_to(handle->opener, name, handle->node->shown);
}

static FirnEnding last_ending(const Handle *handle) {
    return handle->last_command_failed ? FIRN_ABANDON : FIRN_FINISH;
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
    note_command(handle, fate, name);
    if (may_spoil(handle, fate)) TRY(note_death(serving, handle, fate, descriptors));
    if (fate != FATE_RUNNING) holding = HOLDS_NOT;
    if (holding == HOLDS_NOT && handle->opener != serving->pid) holding = opener_holds(handle, name);
    if (holding != HOLDS_NOT || handle->doubt != FATE_RUNNING) return true;
    if (handle->file && may_grow(handle, name)) return true;
    return handle_end(serving, handle, last_ending(handle));
}

void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    reply_status(&serving, flush_locked(&serving, handle_of(info), info->lock_owner));
}

static bool end_locked(Serving *serving, Handle *handle, FirnEnding ending) {
    LOCKED(&handle->mutex);
    TRY(resolve_doubt(serving, handle));
    return handle_end(serving, handle, ending == FIRN_FINISH ? last_ending(handle) : ending);
}

void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *info) {
    (void)id;
    (void)data_only;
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
