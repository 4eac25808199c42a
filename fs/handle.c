// The operations on open files and directories.
#include "channel.h"
#include "operations.h"
#include "process.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { WRITERS_KNOWN = 32, OPEN_LIMIT = 10000 };

struct Handle {
    pthread_mutex_t mutex; // for the writer
    FirnReader *reader;
    FirnWriter *writer;
    FirnFile *file;
    Buffer listing;
    bool channel;
    uint64_t writes_to; // a node's number
    int opener, last_thread, writers[WRITERS_KNOWN];
    unsigned writer_count;
    Handle *next, **link;
};

static Handle *handle_of(const struct fuse_file_info *info) {
    return (Handle *)(uintptr_t)info->fh; // NOLINT(performance-no-int-to-ptr): FUSE carries our pointers as integers
}

static Handle *handle_new(Serving *serving, struct fuse_file_info *info) {
    Server *server = serving->server;
    LOCKED(&server->mutex);
    if (server->open_files == OPEN_LIMIT) return FAIL_NULL(&serving->error, ENFILE, NOWHERE, "too many open files");
    Handle *handle = memory_alloc(sizeof *handle);
    *handle = (Handle){.opener = serving->pid, .next = server->handles, .link = &server->handles};
    pthread_mutex_init(&handle->mutex, NULL);
    if (handle->next) handle->next->link = &handle->next;
    server->handles = handle;
    server->open_files++;
    info->fh = (uintptr_t)handle;
    return handle;
}

static void handle_free(Server *server, Handle *handle) {
    if (handle->reader) firn_reader_close(handle->reader);
    if (handle->writer) firn_writer_close(handle->writer);
    if (handle->file) firn_file_close(handle->file);
    buffer_free(&handle->listing);
    LOCKED(&server->mutex);
    if ((*handle->link = handle->next)) handle->next->link = handle->link;
    server->open_files--;
    free(handle);
}

bool handle_stat(const struct fuse_file_info *info, struct stat *out) {
    Handle *handle = handle_of(info);
    TRY(handle->file);
    LOCKED(&handle->mutex);
    return fstat(firn_file_descriptor(handle->file), out) == 0;
}

bool handle_is_finished(uint64_t number) {
    Handle *handle = handle_of(&(struct fuse_file_info){.fh = number});
    TRY(pthread_mutex_trylock(&handle->mutex) == 0);
    bool finished = handle->file ? !firn_file_pending(handle->file)
                                 : !handle->reader && !handle->channel && !firn_writer_pending(handle->writer);
    pthread_mutex_unlock(&handle->mutex);
    return finished;
}

void handles_close_all(Server *server) {
    while (server->handles) handle_free(server, server->handles);
}

static bool open_ends(Serving *serving, const Node *node, int flags, Handle *handle) {
    const Entry *entry = node->entry;
    FirnCall call = node_request(node, serving->call);
    SCOPED_BUFFER(text);
    if (node_is_staged(node)) return (handle->file = firn_open_staged(&call, flags)) != NULL;
    if ((handle->channel = entry->flags & CHANNEL)) return (handle->writer = firn_write_client(&call)) != NULL;
    if ((flags & O_ACCMODE) != O_RDONLY) {
        if (!entry->write) return FAIL(call.error, EPERM, "the file cannot be written");
        TRY(handle->writer =
                (entry->replace && (flags & O_TRUNC) && !(flags & O_APPEND) ? entry->replace : entry->write)(&call));
    }
    if ((flags & O_ACCMODE) == O_WRONLY) return true;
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

static bool open_file(Serving *serving, Node *node, struct fuse_file_info *info) {
    Handle *handle = handle_new(serving, info);
    if (handle && (info->flags & O_ACCMODE) != O_RDONLY) note_writer(serving->server, node, handle);
    info->direct_io = true;
    info->noflush = (info->flags & O_ACCMODE) == O_RDONLY && !(info->flags & O_CREAT);
    if (handle && open_ends(serving, node, info->flags, handle)) return true;
    if (handle) handle_free(serving->server, handle);
    FirnCall call = node_request(node, serving->call);
    firn_log_failure(&call, node->path + 1);
    return false;
}

void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    if (!open_file(&serving, node_of(request, id), info))
        reply_status(&serving, false);
    else if (fuse_reply_open(serving_end(&serving), info) != 0)
        handle_free(serving.server, handle_of(info));
}

void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *info) {
    (void)mode;
    SERVING(request);
    struct fuse_entry_param entry;
    bool ok = look_up(&serving, parent, name, true, &entry);
    if (ok && !(ok = open_file(&serving, node_of(request, entry.ino), info)))
        tree_forget(&serving.server->tree, node_of(request, entry.ino), 1);
    if (!ok)
        reply_status(&serving, false);
    else if (fuse_reply_create(serving_end(&serving), &entry, info) != 0)
        handle_free(serving.server, handle_of(info));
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
        : handle->channel ? firn_client_receive(handle->writer, size, &bytes, &serving.error)
                          : firn_read(handle->reader, (size_t)offset, size, &bytes, &serving.waiter, &serving.error)) {
        fuse_reply_buf(serving_end(&serving), bytes.data, bytes.size);
        if (handle->reader) firn_read_ahead(handle->reader, (size_t)offset + size, size);
        return;
    }
    if (serving.interrupted)
        serving.error.code = EINTR;
    else
        firn_log_failure(&serving.call, node_of(request, id)->path + 1);
    reply_status(&serving, false);
}

static bool write_locked(Serving *serving, Handle *handle, const char *bytes, size_t size, off_t offset) {
    LOCKED(&handle->mutex);
    if (serving->pid != handle->last_thread)
        handle->writers[handle->writer_count++ % WRITERS_KNOWN] = process_of_thread(handle->last_thread = serving->pid);
    if (handle->file) return firn_file_write(handle->file, bytes, size, offset, &serving->error);
    return handle->channel ? FAIL(&serving->error, EPERM, "the file cannot be written")
                           : firn_write(handle->writer, bytes, size, &serving->waiter, &serving->error);
}

void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size, off_t offset,
              struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    if (write_locked(&serving, handle_of(info), bytes, size, offset))
        fuse_reply_write(serving_end(&serving), size);
    else
        reply_status(&serving, false);
}

static bool has_written(const Handle *handle, int thread) {
    int pid = process_of_thread(thread);
    for (unsigned i = 0; i < MIN(handle->writer_count, WRITERS_KNOWN); i++)
        if (handle->writers[i] == pid) return true;
    return false;
}

static bool end_writing(Serving *serving, Handle *handle, FirnEnding ending) {
    return handle->file ? firn_file_end(handle->file, ending, &serving->error)
                        : !handle->writer || firn_writer_end(handle->writer, ending, &serving->waiter, &serving->error);
}

// A staged file must not count too soon, as when a parent closes what it has opened for a child to write.
static bool may_grow(const Handle *handle, const char *name, uint64_t number) {
    for (unsigned i = 0; i < MIN(handle->writer_count, WRITERS_KNOWN); i++)
        if (process_holds(handle->writers[i], name, number) == HOLDS) return true;
    return !handle->writer_count;
}

// Every close of a copy of the descriptor sends a FLUSH, and only RELEASE is surely the last; but nobody hears its
// answer. So a FLUSH counts as the last close if neither the closing process nor the opener still has the file.
static bool flush_locked(Serving *serving, const Node *node, Handle *handle) {
    LOCKED(&handle->mutex);
    if (handle->file ? !firn_file_pending(handle->file) : !handle->writer || !firn_writer_pending(handle->writer))
        return true;
    const char *name = handle->file ? "/stages/" : strrchr(node->path, '/');
    Holding holding = process_holds(serving->pid, name, node->shown);
    if (holding != HOLDS && process_was_killed(serving->pid) &&
        (has_written(handle, serving->pid) || (handle->file && handle->opener == serving->pid)))
        return end_writing(serving, handle, FIRN_DISCARD);
    if (holding != HOLDS && handle->opener != serving->pid) {
        Holding opener = process_holds(handle->opener, name, node->shown);
        if (opener != HOLDS_NOT) holding = opener;
    }
    if (handle->file && may_grow(handle, name, node->shown)) return true;
    return holding == HOLDS || end_writing(serving, handle, holding == HOLDS_NOT ? FIRN_FINISH : FIRN_MAYBE);
}

void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    reply_status(&serving, flush_locked(&serving, node_of(request, id), handle_of(info)));
}

void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    Handle *handle = handle_of(info);
    pthread_mutex_lock(&handle->mutex); // a thread that has replied may not have let go yet
    pthread_mutex_unlock(&handle->mutex);
    end_writing(&serving, handle, FIRN_FINISH);
    handle_free(serving.server, handle);
    reply_status(&serving, true);
}

void on_ioctl(fuse_req_t request, fuse_ino_t id, unsigned command, void *argument, struct fuse_file_info *info,
              unsigned flags, const void *in, size_t in_size, size_t out_size) {
    (void)id, (void)argument, (void)out_size;
    Handle *handle = handle_of(info);
    ChannelMessage message;
    if (command != CHANNEL_SEND || (flags & FUSE_IOCTL_DIR) || !handle->channel || in_size != sizeof message) {
        fuse_reply_err(request, ENOTTY);
        return;
    }
    SERVING(request);
    LOCKED(&handle->mutex);
    memcpy(&message, in, sizeof message);
    message.failed =
        !firn_client_send(handle->writer, message.text, MIN(message.size, sizeof message.text), message.last,
                          (Format)MIN(message.format, FORMAT_TABLE), &serving.waiter, &serving.error);
    message.midway = firn_client_is_midway(handle->writer);
    if (message.failed) {
        SCOPED_BUFFER(text);
        error_print(&serving.error, &text);
        snprintf(message.text, sizeof message.text, "%s", buffer_string(&text));
        message.line = serving.error.at.line;
        message.column = serving.error.at.column;
    }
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

void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    Handle *handle = handle_new(&serving, info);
    bool ok = handle && tree_list(node_of(request, id), serving.call, add_entry, &(Lister){request, &handle->listing});
    if (!ok) reply_status(&serving, false);
    if (handle && (!ok || fuse_reply_open(serving_end(&serving), info) != 0)) handle_free(serving.server, handle);
}

void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info) {
    (void)id;
    LOCKED(&handle_of(info)->mutex);
    const Buffer *listing = &handle_of(info)->listing;
    size_t start = MIN((size_t)offset, listing->size);
    fuse_reply_buf(request, listing->data + start, MIN(size, listing->size - start));
}
