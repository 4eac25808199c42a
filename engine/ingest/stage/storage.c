// What is done in the same way on every kind of storage.
#include "ingest/stage/storage.h"

#include <nettle/md5.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

enum { PIECE = 1 << 16 };

bool path_is_hidden(const char *path) {
    return path[0] == '.' || strstr(path, "/.");
}

const char *path_clean(Arena *arena, const char *path, Error *error) {
    SCOPED_BUFFER(out);
    for (char *rest = arena_text(arena, path); rest;) {
        const char *part = strsep(&rest, "/");
        if (same(part, "..") || same(part, WORK_FOLDER))
            return FAIL_NULL(error, EINVAL, NOWHERE, "the path '%s' is not allowed: '%s' would lead outside its folder",
                             EXCERPT(text_of(path)), part);
        if (*part && !same(part, ".")) buffer_printf(&out, "%s%s", part, rest ? "/" : "");
    }
    return text_copy(arena, text_in(&out)).data;
}

bool file_digest(Arena *arena, int descriptor, bool md5, const char **out, Error *error) {
    struct md5_ctx slow;
    XXH3_state_t fast;
    XXH128_canonical_t digest;
    uint8_t piece[PIECE];
    ssize_t size;
    md5_init(&slow);
    XXH3_INITSTATE(&fast);
    XXH3_128bits_reset(&fast);
    for (off_t offset = 0; (size = pread(descriptor, piece, sizeof piece, offset)) > 0; offset += size)
        md5 ? md5_update(&slow, (size_t)size, piece) : (void)XXH3_128bits_update(&fast, piece, (size_t)size);
    md5 ? md5_digest(&slow, sizeof digest, digest.digest)
        : XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(&fast));
    SCOPED_BUFFER(hex);
    hex_print(&hex, (Text){(const char *)digest.digest, sizeof digest}, false);
    *out = text_copy(arena, text_in(&hex)).data;
    return size == 0 || FAIL_ERRNO(error, "read the file");
}

const char *storage_md5(const Storage *storage, Arena *arena, const char *path, Error *error) {
    const char *md5;
    SCOPED_FILE(descriptor, storage_open(storage, path, error));
    return descriptor >= 0 && file_digest(arena, descriptor, true, &md5, error) ? md5 : NULL;
}

bool new_file_start(NewFile *file, const Storage *storage, Arena *arena, Error *error) {
    *file = (NewFile){*storage, -1};
    return storage->kind->start(file, arena, error);
}

bool new_file_publish(NewFile *file, const char *path, Error *error) {
    const StorageKind *kind = file->storage.kind;
    TRY(kind->finish(file, false, error) && kind->publish(&file->storage, file->temporary, path, error));
    file->temporary = NULL;
    return true;
}

void new_file_close(NewFile *file) {
    if (!file->storage.kind) return;
    if (file->temporary) file->storage.kind->discard(&file->storage, file->temporary);
    close_at(&file->descriptor);
    *file = (NewFile){0};
}
