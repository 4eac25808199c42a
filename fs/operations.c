// The operations on names. The kernel caches only those of the root's own directories, so nothing has to be
// invalidated.
#include "operations.h"

#include <stdio.h>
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
    TRY(node && tree_stat(tree, node, serving->call, &out->attr));
    show_number(node, false, &out->attr);
    return true;
}

static void reply_entry(Serving *serving, bool ok, const struct fuse_entry_param *entry) {
    if (!ok)
        reply_status(serving, false);
    else
        fuse_reply_entry(serving_end(serving), entry);
}

bool refuse(Serving *serving, const Node *node, const char *name) {
    SCOPED_ARENA(arena);
    serving_identify(serving);
    FirnCall call = node_request(node, serving->call);
    const char *path = name ? arena_printf(&arena, "%s/%s", node->path, name) : node->path;
    firn_report_refusal(&call, path + (*path == '/'));
    return false;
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

// The kernel keeps no attributes, so only stat() needs a true size.
static void reply_attributes(Serving *serving, Node *node, const struct fuse_file_info *info, bool sized) {
    struct stat status;
    serving->call.exact = true;
    if (!tree_stat(&serving->server->tree, node, serving->call, &status)) {
        serving->call.exact = false; // a file that is open outlives its table
        tree_stat(&serving->server->tree, node, serving->call, &status);
    }
    if (sized && !stat_size(serving, node, info, &status)) {
        fuse_reply_err(serving_end(serving), EINTR);
        return;
    }
    show_number(node, true, &status);
    fuse_reply_attr(serving_end(serving), &status, 0);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info) {
    SERVING(request);
    reply_attributes(&serving, node_of(request, id), info, true);
}

static bool change_ordinary(Serving *serving, const Node *node, const struct stat *wanted, int which) {
    FirnCall call = node_request(node, serving->call);
    FirnChange change = {which & FUSE_SET_ATTR_SIZE ? wanted->st_size : -1,
                         which & FUSE_SET_ATTR_MODE ? (int64_t)wanted->st_mode : -1, wanted->st_mtim};
    if (!(which & FUSE_SET_ATTR_MTIME) || (which & FUSE_SET_ATTR_MTIME_NOW))
        change.modified.tv_nsec = which & FUSE_SET_ATTR_MTIME_NOW ? UTIME_NOW : UTIME_OMIT;
    return firn_change_staged(&call, &change) || refuse(serving, node, NULL);
}

// The mode, owner and times that `cp -p` and `touch` set are accepted on what can be written, and change nothing.
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which, struct fuse_file_info *info) {
    SERVING(request);
    Node *node = node_of(request, id);
    bool writable = node->entry->write || node->entry->directory == IN_TABLE;
    bool ok = node_is_ordinary(node) ? change_ordinary(&serving, node, wanted, which)
              : !writable ? FAIL(&serving.error, EPERM, "the file cannot be changed") || refuse(&serving, node, NULL)
                          : !(which & FUSE_SET_ATTR_SIZE) || truncate_file(&serving, node, info, wanted->st_size);
    if (ok)
        reply_attributes(&serving, node, info, node_is_ordinary(node));
    else
        reply_status(&serving, false);
}

static void on_access(fuse_req_t request, fuse_ino_t id, int mask) {
    const Entry *entry = node_of(request, id)->entry;
    fuse_reply_err(request, !entry->directory &&
                                    ((mask & X_OK) || ((mask & W_OK) && !entry->write && !(entry->flags & ORDINARY)))
                                ? EACCES
                                : 0);
}

static FirnCall call_within(const Serving *serving, Arena *arena, const Node *folder, const char *name) {
    FirnCall call = node_request(folder, serving->call);
    if (folder->entry->directory == IN_SESSIONS)
        call.session = name;
    else if (folder->entry->directory == IN_FEEDS)
        call.feed = name;
    else if (tree_is_ordinary(folder, name))
        call.argument = node_staged_path(arena, folder, name);
    else
        tree_row_file(folder, name, &call.format);
    return call;
}

// The folder of a kind of object names the statement that does what was asked.
static bool needs_sql(Serving *serving, const Node *folder, const char *done, const char *statement) {
    if (folder->entry->directory != IN_LIST)
        return FAIL(&serving->error, EPERM, "the mount's own files and folders cannot be %s%s", done,
                    folder->entry->directory == IN_TABLE ? "; to replace a table's rows, cp a file over rows.*" : "");
    return FAIL(&serving->error, EPERM, "objects are %s by SQL: write %s %s to the file sql", done, statement,
                firn_folder_of(folder->kind).keyword);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode) {
    (void)mode;
    SERVING(request);
    SCOPED_ARENA(arena);
    struct fuse_entry_param entry;
    const Node *folder = node_of(request, parent);
    FirnCall call = call_within(&serving, &arena, folder, name);
    bool made = node_is_ordinary(folder)                  ? firn_make_folder(&call)
                : folder->entry->directory == IN_SESSIONS ? firn_open_session(&call)
                : folder->entry->directory == IN_FEEDS    ? firn_make_feed(&call)
                                                          : needs_sql(&serving, folder, "created", "CREATE");
    reply_entry(&serving, (made || refuse(&serving, folder, name)) && look_up(&serving, parent, name, false, &entry),
                &entry);
}

static void refuse_special(fuse_req_t request, fuse_ino_t parent, const char *name) {
    SERVING(request);
    error_set(&serving.error, EPERM, NOWHERE, "the mount cannot hold links, pipes or devices");
    reply_status(&serving, refuse(&serving, node_of(request, parent), name));
}

static void on_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device) {
    (void)mode;
    (void)device;
    refuse_special(request, parent, name);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name) {
    (void)target;
    refuse_special(request, parent, name);
}

static void on_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name) {
    (void)id;
    refuse_special(request, parent, name);
}

static void remove_entry(fuse_req_t request, fuse_ino_t parent, const char *name, bool directory) {
    SERVING(request);
    SCOPED_ARENA(arena);
    const Node *folder = node_of(request, parent);
    FirnCall call = call_within(&serving, &arena, folder, name);
    bool ok = tree_is_ordinary(folder, name)            ? firn_remove_staged(&call, directory)
              : folder->entry->directory == IN_SESSIONS ? firn_end_session(&call)
              : folder->entry->directory == IN_FEEDS    ? firn_remove_feed(&call)
                                                        : needs_sql(&serving, folder, "removed", "DROP");
    reply_status(&serving, ok || refuse(&serving, folder, name));
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name) {
    remove_entry(request, parent, name, true);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name) {
    remove_entry(request, parent, name, false);
}

// The kernel keeps the folder locked during a rename, so that must not wait long for another transaction.
#define RENAME_LOCK_WAIT (10 * SECOND)

static bool rename_entry(Serving *serving, const Node *from, const char *name, const Node *to, const char *new_name,
                         unsigned flags) {
    SCOPED_ARENA(arena);
    serving_identify(serving);
    FirnCall source = call_within(serving, &arena, from, name), target = call_within(serving, &arena, to, new_name);
    bool ordinary = tree_is_ordinary(from, name), to_ordinary = tree_is_ordinary(to, new_name);
    const Entry *rows = tree_row_file(from, name, &(Format){0});
    const Entry *new_rows = tree_row_file(to, new_name, &(Format){0});
    target.lock_wait = RENAME_LOCK_WAIT;
    if (ordinary && to_ordinary)
        return tree_may_create(to, new_name, false, &serving->error) && firn_move_staged(&source, &target, flags);
    if (flags & RENAME_EXCHANGE) return FAIL(&serving->error, EINVAL, "only ordinary files can be exchanged");
    if (ordinary && new_rows)
        return firn_move_to_rows(&source, &target, new_rows->replace ? new_rows->replace : new_rows->write);
    // An editor moves the old file aside as its backup. The rows stay, since only SQL drops a table.
    if (to_ordinary && from == to && rows && rows->read) return firn_copy_from_rows(&source, &target);
    // With EXDEV, mv goes on to copy the file.
    return ordinary ? FAIL(&serving->error, EXDEV, "the file can only be copied there")
                    : needs_sql(serving, from, "renamed", "ALTER");
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
                      const char *new_name, unsigned flags) {
    SERVING(request);
    const Node *from = node_of(request, parent), *to = node_of(request, new_parent);
    reply_status(&serving, rename_entry(&serving, from, name, to, new_name, flags) || refuse(&serving, to, new_name));
}

static void on_init(void *server, struct fuse_conn_info *connection) {
    (void)server;
    // With AUTO_INVAL_DATA, the reader of an ordinary file drops its cached pages when another has written to it.
    connection->want |=
        connection->capable & (FUSE_CAP_ATOMIC_O_TRUNC | FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_AUTO_INVAL_DATA);
    connection->want &= ~(unsigned)(FUSE_CAP_SPLICE_READ | FUSE_CAP_ASYNC_DIO);
}

const struct fuse_lowlevel_ops OPERATIONS = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .access = on_access,
    .mknod = on_mknod,
    .symlink = on_symlink,
    .link = on_link,
    .mkdir = on_mkdir,
    .rmdir = on_rmdir,
    .unlink = on_unlink,
    .rename = on_rename,
    .open = on_open,
    .create = on_create,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .fsync = on_fsync,
    .release = on_release,
    .ioctl = on_ioctl,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_release,
};
