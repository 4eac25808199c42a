// The FUSE operations. The kernel caches only the names of the root's own directories, so nothing ever has to be
// invalidated.
#include "channel.h"
#include "process.h"
#include "server.h"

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

#define SERVING(request)                                                                                               \
    Serving serving;                                                                                                   \
    serving_begin(&serving, request)

// NOLINTBEGIN(performance-no-int-to-ptr): FUSE carries our pointers as integers
static Node *node_of(fuse_req_t request, fuse_ino_t id) {
    return id == FUSE_ROOT_ID ? &((Server *)fuse_req_userdata(request))->tree.root : (Node *)(uintptr_t)id;
}

static Handle *handle_of(const struct fuse_file_info *info) {
    return (Handle *)(uintptr_t)info->fh;
}
// NOLINTEND(performance-no-int-to-ptr)

static void reply_status(Serving *serving, bool ok) {
    fuse_reply_err(serving_end(serving), ok ? 0 : serving->error.code);
}

// The inode number is all that /proc has to tell one open file from another, and a process may have the same file
// open twice. So a node keeps a number of its own, but for stat() of one that no other writer shares.
static void show_number(Node *node, bool stating, struct stat *status) {
    if (!node->entry->directory && (!stating || node->rival)) status->st_ino = (uintptr_t)node;
    node->shown = status->st_ino;
}

static bool look_up(Serving *serving, fuse_ino_t parent, const char *name, bool creating,
                    struct fuse_entry_param *out) {
    Tree *tree = &serving->server->tree;
    Node *node = tree_lookup(tree, node_of(serving->request, parent), name, creating, serving->call);
    *out = (struct fuse_entry_param){.ino = (uintptr_t)node};
    if (node && parent == FUSE_ROOT_ID && node->entry->directory) out->entry_timeout = (double)DAY / SECOND;
    return node && tree_stat(tree, node, serving->call, &out->attr) && (show_number(node, false, &out->attr), true);
}

static void reply_entry(Serving *serving, bool ok, const struct fuse_entry_param *entry) {
    if (!ok)
        reply_status(serving, false);
    else
        fuse_reply_entry(serving_end(serving), entry);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name) {
    SERVING(request);
    struct fuse_entry_param entry;
    reply_entry(&serving, look_up(&serving, parent, name, false, &entry), &entry);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups) {
    tree_forget(&((Server *)fuse_req_userdata(request))->tree, node_of(request, id), lookups);
    fuse_reply_none(request);
}

// A lookup's attributes expire at once, so only this works out sizes and times.
static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    struct stat status;
    Handle *handle = info ? handle_of(info) : NULL;
    Node *node = node_of(request, id);
    serving.call.exact = true;
    if (handle && handle->file) {
        LOCKED(&handle->mutex);
        fstat(firn_file_descriptor(handle->file), &status);
        node_dress(node, serving.call.uid, &status);
    } else if (!tree_stat(&serving.server->tree, node, serving.call, &status)) {
        serving.call.exact = false; // a file that is open outlives its table
        tree_stat(&serving.server->tree, node, serving.call, &status);
    }
    show_number(node, true, &status);
    fuse_reply_attr(serving_end(&serving), &status, 0);
}

static bool change_staged(fuse_req_t request, const Node *node, const struct stat *wanted, int which) {
    SERVING(request);
    FirnCall call = node_request(node, serving.call);
    FirnChange change = {which & FUSE_SET_ATTR_SIZE ? wanted->st_size : -1,
                         which & FUSE_SET_ATTR_MODE ? (int64_t)wanted->st_mode : -1, wanted->st_mtim};
    if (!(which & FUSE_SET_ATTR_MTIME) || (which & FUSE_SET_ATTR_MTIME_NOW))
        change.modified.tv_nsec = which & FUSE_SET_ATTR_MTIME_NOW ? UTIME_NOW : UTIME_OMIT;
    return firn_change_staged(&call, &change) ? serving_end(&serving) != NULL : (reply_status(&serving, false), false);
}

// What `cp -p`, `touch` and `>` set is accepted on a file that can be written, and changes nothing.
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which, struct fuse_file_info *info) {
    if (node_is_staged(node_of(request, id))) {
        if (change_staged(request, node_of(request, id), wanted, which)) on_getattr(request, id, info);
    } else if (!node_of(request, id)->entry->write || ((which & FUSE_SET_ATTR_SIZE) && wanted->st_size))
        fuse_reply_err(request, EPERM);
    else
        on_getattr(request, id, info);
}

static void on_access(fuse_req_t request, fuse_ino_t id, int mask) {
    const Entry *entry = node_of(request, id)->entry;
    fuse_reply_err(request,
                   !entry->directory && ((mask & X_OK) || ((mask & W_OK) && !entry->write && entry->parent != IN_STAGE))
                       ? EACCES
                       : 0);
}

static FirnCall call_within(const Serving *serving, Arena *arena, const Node *folder, const char *name) {
    FirnCall call = node_request(folder, serving->call);
    if (node_is_staged(folder))
        call.argument = node_staged_path(arena, folder, name);
    else
        call.session = name;
    return call;
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode) {
    (void)mode;
    SERVING(request);
    SCOPED_ARENA(arena);
    struct fuse_entry_param entry;
    const Node *folder = node_of(request, parent);
    FirnCall call = call_within(&serving, &arena, folder, name);
    bool made = node_is_staged(folder)                    ? firn_make_folder(&call)
                : folder->entry->directory == IN_SESSIONS ? firn_open_session(&call)
                                                          : FAIL(&serving.error, EPERM, "objects are created by SQL");
    reply_entry(&serving, made && look_up(&serving, parent, name, false, &entry), &entry);
}

static void remove_entry(fuse_req_t request, fuse_ino_t parent, const char *name, bool directory) {
    SERVING(request);
    SCOPED_ARENA(arena);
    const Node *folder = node_of(request, parent);
    FirnCall call = call_within(&serving, &arena, folder, name);
    reply_status(&serving, node_is_staged(folder) ? firn_remove_staged(&call, directory)
                           : folder->entry->directory == IN_SESSIONS
                               ? firn_end_session(&call)
                               : FAIL(&serving.error, EPERM, "objects are dropped by SQL"));
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name) {
    remove_entry(request, parent, name, true);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name) {
    remove_entry(request, parent, name, false);
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                      const char *new_name, unsigned flags) {
    SERVING(request);
    SCOPED_ARENA(arena);
    const Node *from = node_of(request, parent), *to = node_of(request, new_parent);
    FirnCall call = call_within(&serving, &arena, from, name), target = call_within(&serving, &arena, to, new_name);
    reply_status(&serving,
                 node_is_staged(from) && node_is_staged(to)
                     ? firn_move_staged(&call, &target, flags)
                     : FAIL(&serving.error, node_is_staged(from) ? EXDEV : EPERM, "objects are renamed by SQL"));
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

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    if (!open_file(&serving, node_of(request, id), info))
        reply_status(&serving, false);
    else if (fuse_reply_open(serving_end(&serving), info) != 0)
        handle_free(serving.server, handle_of(info));
}

static void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                      struct fuse_file_info *info) {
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

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info) {
    SERVING(request);
    SCOPED_BUFFER(bytes);
    Handle *handle = handle_of(info);
    LOCKED(&handle->mutex);
    if (handle->file      ? read_staged(handle->file, offset, size, &bytes, &serving.error)
        : handle->channel ? firn_client_receive(handle->writer, size, &bytes, &serving.error)
                          : firn_read(handle->reader, (size_t)offset, size, &bytes, &serving.waiter, &serving.error)) {
        fuse_reply_buf(serving_end(&serving), bytes.data, bytes.size);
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

static void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size, off_t offset,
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
    return holding == HOLDS || end_writing(serving, handle, holding == HOLDS_NOT ? FIRN_FINISH : FIRN_MAYBE);
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    reply_status(&serving, flush_locked(&serving, node_of(request, id), handle_of(info)));
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    Handle *handle = handle_of(info);
    pthread_mutex_lock(&handle->mutex); // a thread that has replied may not have let go yet
    pthread_mutex_unlock(&handle->mutex);
    end_writing(&serving, handle, FIRN_FINISH);
    handle_free(serving.server, handle);
    reply_status(&serving, true);
}

static void on_ioctl(fuse_req_t request, fuse_ino_t id, unsigned command, void *argument, struct fuse_file_info *info,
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

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    Handle *handle = handle_new(&serving, info);
    bool ok = handle && tree_list(node_of(request, id), serving.call, add_entry, &(Lister){request, &handle->listing});
    if (!ok) reply_status(&serving, false);
    if (handle && (!ok || fuse_reply_open(serving_end(&serving), info) != 0)) handle_free(serving.server, handle);
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info) {
    (void)id;
    const Buffer *listing = &handle_of(info)->listing;
    size_t start = MIN((size_t)offset, listing->size);
    fuse_reply_buf(request, listing->data + start, MIN(size, listing->size - start));
}

static void on_init(void *server, struct fuse_conn_info *connection) {
    (void)server;
    connection->want |= connection->capable & (FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_PARALLEL_DIROPS);
    connection->want &= ~(unsigned)(FUSE_CAP_SPLICE_READ | FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ASYNC_DIO);
}

const struct fuse_lowlevel_ops OPERATIONS = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .access = on_access,
    .mkdir = on_mkdir,
    .rmdir = on_rmdir,
    .unlink = on_unlink,
    .rename = on_rename,
    .open = on_open,
    .create = on_create,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .release = on_release,
    .ioctl = on_ioctl,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_release,
};
