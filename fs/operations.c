// The operations on names. The kernel caches only those of the root's own directories, so nothing has to be
// invalidated.
#include "operations.h"

#include <unistd.h>

// The inode number is all that /proc has to tell one open file from another, and a process may have the same file
// open twice. So a node keeps a number of its own, but for stat() of one that no other writer shares.
static void show_number(Node *node, bool stating, struct stat *status) {
    if (!node->entry->directory && (!stating || node->rival)) status->st_ino = (uintptr_t)node;
    node->shown = status->st_ino;
}

bool look_up(Serving *serving, fuse_ino_t parent, const char *name, bool creating, struct fuse_entry_param *out) {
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
    Node *node = node_of(request, id);
    serving.call.exact = true;
    if (info && handle_stat(info, &status)) {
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
