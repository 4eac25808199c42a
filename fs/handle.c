// Opening, reading and freeing files and directories.
#include "handle.h"
#include "channel.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { OPEN_LIMIT = 10000 };

static Handle *handle_new(Serving *serving, Node *node, struct fuse_file_info *info) {
    Server *server = serving->server;
    LOCKED(&server->mutex);
    if (server->open_files == OPEN_LIMIT) return FAIL_NULL(&serving->error, ENFILE, NOWHERE, "too many open files");
    Handle *handle = memory_alloc(sizeof *handle);
    *handle = (Handle){.node = node,
                       .opener = serving->pid,
                       .size = -1,
                       .holders = 1,
                       .next = server->handles,
                       .link = &server->handles};
    mutex_init(&handle->mutex, LOCK_HANDLE);
    if (handle->next) handle->next->link = &handle->next;
    server->handles = handle;
    server->open_files++;
    info->fh = (uintptr_t)handle;
    return handle;
}

static void handle_free(Handle *handle) {
    if (handle->reader) firn_reader_close(handle->reader);
    if (handle->writer) firn_writer_close(handle->writer);
    if (handle->file) firn_file_close(handle->file);
    tail_close(handle->tail);
    buffer_free(&handle->listing);
    free(handle);
}

static bool let_go(Server *server, Handle *handle) {
    LOCKED(&server->mutex);
    if (--handle->holders) return false;
    if ((*handle->link = handle->next)) handle->next->link = handle->link;
    if (handle->node->opened == handle) handle->node->opened = NULL;
    server->open_files--;
    return true;
}

void handle_release(Server *server, Handle *handle) {
    if (let_go(server, handle)) handle_free(handle);
}

// The kernel does not say which open file an fstat() is about. But each open has a node of its own.
static Handle *hold_opened(Server *server, const Node *node, const struct fuse_file_info *info) {
    LOCKED(&server->mutex);
    Handle *handle = info && !node->entry->directory ? handle_of(info) : node->opened;
    if (handle) handle->holders++;
    return handle;
}

bool handle_size(Serving *serving, Handle *handle, int64_t *size) {
    if ((*size = handle->size) >= 0) return true;
    TRY(handle->reader ? firn_reader_size(handle->reader, size, &serving->waiter, &serving->error)
                       : node_size(handle->node, serving->call, size));
    handle->size = *size;
    return true;
}

static bool stat_opened(Serving *serving, Handle *handle, struct stat *status) {
    if (handle->file) {
        LOCKED(&handle->mutex);
        bool ok =
            fstat(firn_file_descriptor(handle->file), status) == 0 || FAIL_ERRNO(&serving->error, "stat the file");
        node_dress(handle->node, serving->call.uid, status);
        return ok;
    }
    if (handle->tail) {
        LOCKED(&handle->mutex);
        serving_identify(serving);
        status->st_size = tail_size(handle->tail, node_request(handle->node, serving->call));
        return true;
    }
    // What is only written, from a place that is settled, needs no look at the table.
    OffsetRule rule = handle->rule;
    int64_t size = 0;
    TRY((rule == OFFSET_IN_ORDER || (rule == OFFSET_IGNORED && !handle->reader)) ||
        handle_size(serving, handle, &size));
    status->st_size = MAX(size, rule == OFFSET_IGNORED && handle->reader ? 0 : handle->position);
    return true;
}

bool stat_size(Serving *serving, const Node *node, const struct fuse_file_info *info, struct stat *status) {
    Handle *handle = hold_opened(serving->server, node, info);
    if (!handle && (node->entry->flags & PERSONAL)) serving_identify(serving);
    bool ok = handle ? stat_opened(serving, handle, status)
                     : node_is_ordinary(node) || node_size(node, serving->call, &status->st_size);
    if (handle) handle_release(serving->server, handle);
    // tar and rsync do not open what is empty. A file that cannot be read must make them try, and so learn why.
    if (!ok) status->st_size = 1;
    status->st_blocks = (status->st_size + 511) / 512;
    return ok || !serving->waiter.cancelled;
}

bool handle_is_finished(uint64_t number) {
    Handle *handle = handle_of(&(struct fuse_file_info){.fh = number});
    if (!mutex_try(&handle->mutex)) return false;
    bool finished = handle->file
                        ? !firn_file_pending(handle->file)
                        : !handle->reader && !handle->tail && !handle->channel && !firn_writer_pending(handle->writer);
    mutex_unlock(&handle->mutex);
    return finished;
}

void handles_close_all(Server *server) {
    while (server->handles) handle_release(server, server->handles);
}

static bool open_ends(Serving *serving, const Node *node, int flags, Handle *handle) {
    const Entry *entry = node->entry;
    FirnCall call = node_request(node, serving->call);
    SCOPED_BUFFER(text);
    if (node_is_ordinary(node)) return (handle->file = firn_open_staged(&call, flags)) != NULL;
    if ((handle->channel = entry->flags & CHANNEL)) return (handle->writer = firn_write_client(&call)) != NULL;
    if ((flags & O_ACCMODE) != O_RDONLY) {
        if (!entry->write) return FAIL(call.error, EPERM, "the file cannot be written");
        handle->replacing = entry->replace && (flags & O_TRUNC) && !(flags & O_APPEND);
        handle->rule = !(entry->flags & FORMATS) || (flags & O_APPEND) ? OFFSET_IGNORED
                       : flags & O_TRUNC                               ? OFFSET_IN_ORDER
                                                                       : OFFSET_UNDECIDED;
        TRY(handle->writer = (handle->replacing ? entry->replace : entry->write)(&call));
    }
    if ((flags & O_ACCMODE) == O_WRONLY) return true;
    if (!handle->writer && !tail_open(node, call, &handle->tail)) {
        handle->refused = true;
        return false;
    }
    if (handle->tail) return true;
    return (handle->reader = entry->read                     ? entry->read(&call)
                             : node_text(node, &call, &text) ? firn_reader_of(&text)
                                                             : NULL) != NULL;
}

static void note_writer(Server *server, Node *node, Handle *handle) {
    LOCKED(&server->mutex);
    for (const Handle *other = server->handles; other && !node->rival; other = other->next)
        node->rival = other->writes_to == node->number;
    handle->writes_to = node->number;
}

// What is written is reported to the lineage in the handle, which each write brings up to date.
static void identify_opener(Serving *serving, Handle *handle) {
    lineage_find(&serving->server->lineages, serving->pid, &handle->lineage, &handle->forked);
    handle->traced = serving->pid;
    handle->opener_pid = handle->lineage.processes[0].pid;
    serving->call.lineage = &handle->lineage;
}

static bool open_file(Serving *serving, Node *node, struct fuse_file_info *info) {
    Handle *handle = handle_new(serving, node, info);
    bool writing = (info->flags & O_ACCMODE) != O_RDONLY;
    if (handle && writing) note_writer(serving->server, node, handle);
    if (handle && (writing || (info->flags & O_CREAT) || (node->entry->flags & PERSONAL)))
        identify_opener(serving, handle);
    // Only what goes through the page cache can be mapped. Each open has a node, and so a cache, of its own.
    info->direct_io = !node_is_ordinary(node) || (info->flags & O_ACCMODE) == O_WRONLY || (info->flags & O_APPEND);
    info->noflush = !writing && !(info->flags & O_CREAT);
    if (handle && open_ends(serving, node, info->flags, handle)) {
        handle->synchronous = info->flags & O_DSYNC;
        LOCKED(&serving->server->mutex);
        node->opened = handle;
        return true;
    }
    bool refused = writing || (handle && handle->refused);
    if (handle) handle_release(serving->server, handle);
    serving->call.lineage = NULL; // it went with the handle
    if (refused) return refuse(serving, node, NULL);
    FirnCall call = node_request(node, serving->call);
    firn_log_failure(&call, node->path + 1);
    return false;
}

void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    if (!open_file(&serving, node_of(request, id), info))
        reply_status(&serving, false);
    else if (fuse_reply_open(serving_end(&serving), info) != 0)
        handle_release(serving.server, handle_of(info));
}

void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *info) {
    (void)mode;
    SERVING(request);
    struct fuse_entry_param entry;
    const Node *folder = node_of(request, parent);
    bool ok = (tree_may_create(folder, name, info->flags & O_APPEND, &serving.error) &&
               look_up(&serving, parent, name, true, &entry)) ||
              refuse(&serving, folder, name);
    if (ok && !(ok = open_file(&serving, node_of(request, entry.ino), info)))
        tree_forget(&serving.server->tree, node_of(request, entry.ino), 1);
    if (!ok)
        reply_status(&serving, false);
    else if (fuse_reply_create(serving_end(&serving), &entry, info) != 0)
        handle_release(serving.server, handle_of(info));
}

static bool read_staged(FirnFile *file, off_t offset, size_t size, Buffer *out, Error *error) {
    ssize_t got = pread(firn_file_descriptor(file), buffer_reserve(out, size), size, offset);
    out->size = (size_t)MAX(got, 0);
    return got >= 0 || FAIL_ERRNO(error, "read the file");
}

void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info) {
    SERVING(request);
    SCOPED_BUFFER(bytes);
    Handle *handle = handle_of(info);
    LOCKED(&handle->mutex);
    if (handle->file      ? read_staged(handle->file, offset, size, &bytes, &serving.error)
        : handle->tail    ? tail_read(handle->tail, (size_t)offset, size, &bytes, serving.call)
        : handle->channel ? firn_client_receive(handle->writer, size, &bytes, &serving.error)
                          : firn_read(handle->reader, (size_t)offset, size, &bytes, &serving.waiter, &serving.error)) {
        fuse_reply_buf(serving_end(&serving), bytes.data, bytes.size);
        if (handle->reader) firn_read_ahead(handle->reader, (size_t)offset + size, size);
        return;
    }
    if (serving.interrupted)
        serving.error.code = EINTR;
    else if (!handle->tail)
        firn_log_failure(&serving.call, node_of(request, id)->path + 1);
    reply_status(&serving, false);
}

void on_ioctl(fuse_req_t request, fuse_ino_t id, unsigned command, void *argument, struct fuse_file_info *info,
              unsigned flags, const void *in, size_t in_size, size_t out_size) {
    (void)id;
    (void)argument;
    (void)out_size;
    Handle *handle = handle_of(info);
    ChannelMessage message;
    if (command == CHANNEL_PROGRESS && !(flags & FUSE_IOCTL_DIR) && handle->channel) {
        fuse_reply_ioctl(request, 0, &(int64_t){firn_client_progress(handle->writer)}, sizeof(int64_t));
        return;
    }
    if (command != CHANNEL_SEND || (flags & FUSE_IOCTL_DIR) || !handle->channel || in_size != sizeof message) {
        fuse_reply_err(request, ENOTTY);
        return;
    }
    SERVING(request);
    LOCKED(&handle->mutex);
    memcpy(&message, in, sizeof message);
    channel_run(handle->writer, &message, &serving.waiter, &serving.error);
    fuse_reply_ioctl(serving_end(&serving), 0, &message, sizeof message);
}

typedef struct {
    fuse_req_t request;
    Buffer *listing;
} Lister;

static void add_entry(void *context, const char *name, bool directory, uint64_t number) {
    Lister *lister = context;
    size_t size = fuse_add_direntry(lister->request, NULL, 0, name, NULL, 0);
    struct stat status = {.st_ino = number, .st_mode = directory ? S_IFDIR : S_IFREG};
    fuse_add_direntry(lister->request, buffer_reserve(lister->listing, size), size, name, &status,
                      (off_t)(lister->listing->size + size));
    lister->listing->size += size;
}

static bool list(Serving *serving, Handle *handle) {
    handle->listing.size = 0;
    return tree_list(handle->node, serving->call, add_entry, &(Lister){serving->request, &handle->listing});
}

void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    Handle *handle = handle_new(&serving, node_of(request, id), info);
    bool ok = handle && list(&serving, handle);
    if (!ok) reply_status(&serving, false);
    if (handle && (!ok || fuse_reply_open(serving_end(&serving), info) != 0)) handle_release(serving.server, handle);
}

void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    Handle *handle = handle_of(info);
    LOCKED(&handle->mutex);
    bool rewound = !offset && handle->position;
    if (rewound && !list(&serving, handle)) {
        reply_status(&serving, false);
        return;
    }
    size_t start = MIN((size_t)offset, handle->listing.size), count = MIN(size, handle->listing.size - start);
    handle->position = (int64_t)(start + count);
    fuse_reply_buf(serving_end(&serving), handle->listing.data + start, count);
}
