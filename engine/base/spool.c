// Bytes that are kept in memory while they are few, and then in a scratch file.
#include "base/spool.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 1 << 20, SMALL = 1 << 13 };

void spool_init(Spool *spool, const char *directory) {
    *spool = (Spool){.directory = directory, .descriptor = -1};
}

void spool_free(Spool *spool) {
    if (spool->descriptor >= 0) close(spool->descriptor);
    buffer_free(&spool->tail);
    spool_init(spool, spool->directory);
}

bool write_all(int descriptor, const void *data, size_t size) {
    for (const char *at = data; size;) {
        ssize_t written = write(descriptor, at, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        at += written;
        size -= (size_t)written;
    }
    return true;
}

static int open_unnamed(const char *directory) {
    SCOPED_ARENA(arena);
    char *path = arena_printf(&arena, "%s/spool-XXXXXX", directory);
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0 && (descriptor = mkostemp(path, O_CLOEXEC)) >= 0) unlink(path);
    return descriptor;
}

int scratch_open(const char *directory, Error *error) {
    int descriptor = open_unnamed(directory);
    if (descriptor < 0) error_from_errno(error, "make a scratch file");
    return descriptor;
}

bool spool_truncate(Spool *spool, size_t size, Error *error) {
    if (size < spool->in_file && lseek(spool->descriptor, (off_t)size, SEEK_SET) < 0)
        return FAIL_ERRNO(error, "rewind a scratch file");
    spool->in_file = MIN(spool->in_file, size);
    spool->tail.size = size - spool->in_file;
    return true;
}

int64_t disk_room(const char *directory) {
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0 || !disk.f_blocks) return INT64_MAX; // some file systems do not say
    return (int64_t)((geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize);
}

static bool write_out(Spool *spool, Error *error) {
    if (spool->descriptor < 0) spool->descriptor = open_unnamed(spool->directory);
    if (spool->descriptor < 0 || !write_all(spool->descriptor, spool->tail.data, spool->tail.size))
        return FAIL_ERRNO(error, "write a scratch file");
    spool->in_file += spool->tail.size;
    spool->tail.size = 0;
    return true;
}

bool spool_settle(Spool *spool, Error *error) {
    return spool->tail.size < MEMORY_LIMIT || write_out(spool, error);
}

bool spool_shrink(Spool *spool, Error *error) {
    TRY(spool->tail.size <= SMALL || write_out(spool, error));
    if (!spool->tail.size) buffer_free(&spool->tail);
    return true;
}

bool spool_read(const Spool *spool, size_t offset, size_t size, Buffer *out, Error *error) {
    while (size && offset < spool->in_file) {
        size_t wanted = MIN(size, spool->in_file - offset);
        ssize_t got = pread(spool->descriptor, buffer_reserve(out, wanted), wanted, (off_t)offset);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return FAIL(error, EIO, "cannot read a scratch file");
        out->size += (size_t)got;
        offset += (size_t)got;
        size -= (size_t)got;
    }
    if (size && offset < spool_size(spool))
        buffer_add(out, spool->tail.data + (offset - spool->in_file), MIN(size, spool_size(spool) - offset));
    return true;
}

void close_at(const int *descriptor) {
    if (*descriptor >= 0) close(*descriptor);
}
