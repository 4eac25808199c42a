// Tracks the staged files that are still being written.
#include "frontends/file/upload.h"

#include <fcntl.h>
#include <unistd.h>

struct Upload {
    Arena arena;
    NewFile file;
    const char *path; // NULL once it has been removed
    int writers;
    bool spoilt, dated, replaces;
    atomic_bool synced;
};

struct Uploads {
    Mutex mutex; // guards the map, and each upload but for its file
    Map by_path;
};

Uploads *uploads_new(void) {
    Uploads *uploads = memory_alloc(sizeof *uploads);
    mutex_init(&uploads->mutex, LOCK_UPLOADS);
    return uploads;
}

void uploads_free(Uploads *uploads) {
    map_free(&uploads->by_path);
    free(uploads);
}

static Text key_of(Arena *arena, const char *root, const char *path) {
    return text_of(arena_printf(arena, "%s/%s", root, path));
}

static void upload_free(Upload *upload, bool published) {
    if (upload->synced) folder_pledge(&upload->file, NULL, &(Error){0});
    if (published) upload->file.temporary = NULL;
    new_file_close(&upload->file);
    arena_free(&upload->arena);
    free(upload);
}

static bool start(Upload *upload, const Storage *folder, bool empty, Error *error) {
    struct stat status;
    TRY(new_file_start(&upload->file, folder, &upload->arena, error));
    SCOPED_FILE(old, storage_open(folder, upload->path, error));
    if (old < 0) return error->code == ENOENT;
    if (fstat(old, &status) != 0) return FAIL_ERRNO(error, "stat the file");
    fchmod(upload->file.descriptor, status.st_mode & ACCESSPERMS);
    upload->replaces = empty && status.st_size > 0;
    return empty || file_copy(old, upload->file.descriptor, error);
}

Upload *upload_join(Firn *firn, const char *root, const char *path, bool empty, Error *error) {
    SCOPED_ARENA(arena);
    LOCKED(&firn->uploads->mutex);
    Upload *upload = map_get(&firn->uploads->by_path, key_of(&arena, root, path));
    if (upload && empty && ftruncate(upload->file.descriptor, 0) != 0) {
        error_from_errno(error, "empty the file");
        return NULL;
    }
    if (upload) {
        upload->writers++;
        return upload;
    }
    upload = memory_alloc(sizeof *upload);
    Storage folder = folder_storage(firn, arena_text(&upload->arena, root));
    upload->path = arena_text(&upload->arena, path);
    upload->writers = 1;
    if (!start(upload, &folder, empty, error)) {
        upload_free(upload, false);
        return NULL;
    }
    return *map_slot(&firn->uploads->by_path, key_of(&arena, root, path)) = upload;
}

int upload_descriptor(const Upload *upload) {
    return upload->file.descriptor;
}

bool upload_sync(Firn *firn, Upload *upload, Error *error) {
    TRY(file_finish(upload->file.descriptor, false, error));
    LOCKED(&firn->uploads->mutex);
    upload->synced = true;
    return folder_pledge(&upload->file, upload->path, error);
}

bool upload_was_synced(const Upload *upload) {
    return upload->synced;
}

bool upload_replaces(const Upload *upload) {
    return upload->replaces;
}

bool upload_leave(Firn *firn, Upload *upload, bool keep, Error *error) {
    SCOPED_ARENA(arena);
    bool ok = !keep || file_finish(upload->file.descriptor, !upload->dated, error);
    LOCKED(&firn->uploads->mutex);
    if (ok && keep && upload->spoilt)
        ok = FAIL(error, ECANCELED, "another writer of the file failed, so it was discarded");
    upload->spoilt |= !ok || !keep;
    if (--upload->writers) return ok;
    const Storage *folder = &upload->file.storage;
    if (upload->path) map_remove(&firn->uploads->by_path, key_of(&arena, folder->root, upload->path));
    bool wanted = upload->path && (!upload->spoilt || upload->synced);
    ok = ok && (!wanted || folder->kind->publish(folder, upload->file.temporary, upload->path, error));
    upload_free(upload, wanted && ok);
    return ok;
}

int upload_open(Firn *firn, const char *root, const char *path, bool dating) {
    SCOPED_ARENA(arena);
    LOCKED(&firn->uploads->mutex);
    Upload *upload = map_get(&firn->uploads->by_path, key_of(&arena, root, path));
    if (upload && dating) upload->dated = true;
    return upload ? fcntl(upload->file.descriptor, F_DUPFD_CLOEXEC, 0) : -1;
}

bool upload_move(Firn *firn, const char *root, const char *path, const char *to) {
    SCOPED_ARENA(arena);
    LOCKED(&firn->uploads->mutex);
    Upload *upload = map_remove(&firn->uploads->by_path, key_of(&arena, root, path));
    if (!upload) return false;
    if (!(upload->path = arena_text(&upload->arena, to))) return true;
    Upload **slot = (Upload **)map_slot(&firn->uploads->by_path, key_of(&arena, root, to));
    if (*slot) (*slot)->path = NULL;
    *slot = upload;
    return true;
}

TextList uploads_in(Firn *firn, Arena *arena, const char *root, const char *folder) {
    LOCKED(&firn->uploads->mutex);
    TextList keys = map_keys(&firn->uploads->by_path, arena), names = {0};
    const char *prefix = key_of(arena, root, folder).data;
    FOR_EACH (key, keys) {
        Text name = text_of(*key);
        if (!strncmp(*key, prefix, strlen(prefix)) && !strchr(text_from(name, strlen(prefix)).data, '/'))
            PUSH(arena, names, *key + strlen(prefix));
    }
    return names;
}
