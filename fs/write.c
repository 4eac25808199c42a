// Writes and truncation. A table can have rows added at the end of its file, or its whole file written anew from the
// start. Each pattern of calls is one of those, or is refused.
#include "handle.h"

#include <inttypes.h>

#define TO_ADD_OR_REPLACE "; to add rows, append them, and to replace them, write the whole file"

static bool fail(Serving *serving, Handle *handle) {
    return firn_writer_fail(handle->writer, false, &serving->error);
}

static bool table_is_empty(Serving *serving, const Node *node) {
    SCOPED_BUFFER(count);
    FirnCall call = node_request(node, serving->call);
    return firn_count(&call, &count) && same(buffer_string(&count), "0\n");
}

// The file was opened with neither O_APPEND nor O_TRUNC, and `offset` is that of its first write.
static bool decide_rule(Serving *serving, Handle *handle, int64_t offset) {
    bool rows = handle->node->entry->replace;
    int64_t size = 0;
    handle->rule = OFFSET_IN_ORDER;
    if (offset) TRY(handle_size(serving, handle, &size));
    if (offset && offset == size) handle->position = offset;
    if (offset || !rows || table_is_empty(serving, handle->node)) return true;
    // rsync --inplace writes the new text over the old, and then truncates the file to its length.
    firn_writer_replace(handle->writer, false);
    handle->rule = OFFSET_OVER;
    handle->replacing = true;
    return true;
}

static bool check_offset(Serving *serving, Handle *handle, int64_t offset) {
    Error *error = &serving->error;
    if (handle->rule == OFFSET_UNDECIDED) TRY(decide_rule(serving, handle, offset));
    if (handle->rule != OFFSET_IGNORED && offset != handle->position)
        return FAIL(error, EINVAL, "a write at offset %" PRId64 " would %s" TO_ADD_OR_REPLACE, offset,
                    offset < MAX(handle->position, handle->size) ? "overwrite the middle of the file"
                                                                 : "leave a hole in the file");
    if (handle->replacing && handle->synchronous)
        return FAIL(
            error, EINVAL,
            "with O_SYNC, each write would replace the table with part of the file; call fsync at the end instead");
    if (handle->replacing && !serving->pid)
        return FAIL(error, EPERM,
                    "the writer is in another PID namespace, so firnfs could not tell if it were killed halfway; "
                    "write the file as rows.tmp, and rename that");
    return true;
}

static bool write_locked(Serving *serving, Handle *handle, Text bytes, off_t offset, uint64_t descriptors) {
    LOCKED(&handle->mutex);
    if (handle->channel) return FAIL(&serving->error, EPERM, "the file cannot be written");
    bool in_place = handle->file || check_offset(serving, handle, offset);
    handle_note_author(serving, handle, descriptors);
    if (!in_place) return fail(serving, handle);
    TRY(handle->file ? firn_file_write(handle->file, bytes.data, bytes.size, offset, &serving->error)
                     : firn_write(handle->writer, bytes.data, bytes.size, &serving->waiter, &serving->error));
    handle->position += (int64_t)bytes.size;
    return !handle->synchronous || handle_end(serving, handle, FIRN_SYNC);
}

void on_write(fuse_req_t request, fuse_ino_t id, const char *bytes, size_t size, off_t offset,
              struct fuse_file_info *info) {
    (void)id;
    SERVING(request);
    if (write_locked(&serving, handle_of(info), (Text){bytes, size}, offset, info->lock_owner))
        fuse_reply_write(serving_end(&serving), size);
    else
        reply_status(&serving, false);
}

bool handle_end(Serving *serving, Handle *handle, FirnEnding ending) {
    if (handle->file) return firn_file_end(handle->file, ending, &serving->error);
    if (!handle->writer) return true;
    if (handle->rule == OFFSET_OVER && (ending == FIRN_FINISH || ending == FIRN_SYNC)) {
        error_set(&serving->error, EINVAL, NOWHERE,
                  "the start of the file was overwritten, and the rest was not truncated" TO_ADD_OR_REPLACE);
        return firn_writer_fail(handle->writer, firn_ending_is_close(ending), &serving->error);
    }
    return firn_writer_end(handle->writer, ending, &serving->waiter, &serving->error);
}

static bool refuse_length(Error *error, int64_t length) {
    return FAIL(error, EINVAL,
                "cannot truncate the file to %" PRId64 " bytes: only to nothing, or to what has been written", length);
}

static bool truncate_opened(Serving *serving, Handle *handle, int64_t length) {
    LOCKED(&handle->mutex);
    int64_t size = handle->position;
    if (!length && handle->node->entry->replace) {
        firn_writer_replace(handle->writer, true);
        handle->replacing = true;
        handle_note_author(serving, handle, 0);
        handle->position = size = 0;
    } else if (length && handle->rule == OFFSET_UNDECIDED) {
        return (handle_size(serving, handle, &size) && (length == size || refuse_length(&serving->error, length))) ||
               fail(serving, handle);
    }
    // A command that has run cannot be taken back, and its file is as empty as ever.
    bool commands = !(handle->node->entry->flags & FORMATS);
    if (length != size && (length || !commands)) return refuse_length(&serving->error, length) || fail(serving, handle);
    if (handle->rule != OFFSET_IGNORED) handle->rule = OFFSET_IN_ORDER;
    return true;
}

static bool empty_table(const FirnCall *call) {
    FirnWriter *writer = firn_write_replace(call);
    TRY(writer);
    firn_writer_replace(writer, true);
    bool ok = firn_writer_end(writer, FIRN_COMMIT, call->waiter, call->error);
    firn_writer_close(writer);
    return ok;
}

bool truncate_file(Serving *serving, const Node *node, const struct fuse_file_info *info, int64_t length) {
    serving_identify(serving);
    FirnCall call = node_request(node, serving->call);
    if (info && handle_of(info)->writer) return truncate_opened(serving, handle_of(info), length);
    if (length) return refuse_length(&serving->error, length) || refuse(serving, node, NULL);
    return !node->entry->replace || empty_table(&call);
}
