// What the operations on names and those on open files share.
// The threads that serve requests call.
#pragma once

#include "server.h"

#define SERVING(request)                                                                                               \
    Serving serving;                                                                                                   \
    serving_begin(&serving, request)

static inline Node *node_of(fuse_req_t request, fuse_ino_t id) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): FUSE carries our pointers as integers
    return id == FUSE_ROOT_ID ? &((Server *)fuse_req_userdata(request))->tree.root : (Node *)(uintptr_t)id;
}

static inline void reply_status(Serving *serving, bool ok) {
    fuse_reply_err(serving_end(serving), ok ? 0 : serving->error.code);
}

bool look_up(Serving *serving, fuse_ino_t parent, const char *name, bool creating, struct fuse_entry_param *out);
// Keeps the request's error as the reason why `name` in the folder, or with NULL the node itself, was left as it is.
bool refuse(Serving *serving, const Node *node, const char *name);
// Fills in the size: of what the node's open file reads, if it has one. It fails only if it is cancelled.
bool stat_size(Serving *serving, const Node *node, const struct fuse_file_info *info, struct stat *status);
bool truncate_file(Serving *serving, const Node *node, const struct fuse_file_info *info, int64_t length);

void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info);
void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *info);
void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info);
void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size, off_t offset,
              struct fuse_file_info *info);
void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info);
void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *info);
void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info);
void on_ioctl(fuse_req_t request, fuse_ino_t id, unsigned command, void *argument, struct fuse_file_info *info,
              unsigned flags, const void *in, size_t in_size, size_t out_size);
void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *info);
void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *info);
