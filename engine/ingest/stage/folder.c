// The files of a stage on the disk. No path leaves the stage's root.
#include "ingest/stage/folder.h"

#include "ingest/stage/watch.h"
#include "store/private.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

enum { PIECE = 1 << 16, DEPTH_LIMIT = 100, OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

static bool require_outside(const Firn *firn, const char *path, Error *error) {
    bool mount = path_is_within(path, firn->mountpoint);
    return (!mount && !folder_is_inside(firn, path)) ||
           FAIL(error, EINVAL, "the folder '%s' is inside the %s itself", path, mount ? "mount" : "store");
}

// Links are resolved a part at a time, so that the mount is never asked about a path in itself.
const char *folder_root(const Firn *firn, Arena *arena, const char *directory, Error *error) {
    enum { LINK_LIMIT = 40 };
    const char *root = "";
    char target[PATH_MAX];
    int links = 0;
    for (char *rest = arena_text(arena, directory); rest;) {
        const char *part = strsep(&rest, "/"), *next = arena_printf(arena, "%s/%s", root, part);
        if (same(part, "..") && *root) root = arena_bytes(arena, root, (size_t)(strrchr(root, '/') - root));
        if (!*part || same(part, ".") || same(part, "..")) continue;
        TRY(require_outside(firn, next, error));
        ssize_t size = readlink(next, target, sizeof target);
        if (size > 0 && ++links > LINK_LIMIT)
            return FAIL_NULL(error, EINVAL, NOWHERE, "the links in '%s' form a loop", directory);
        if (size > 0) rest = arena_printf(arena, "%.*s/%s", (int)size, target, rest ? rest : "");
        root = size <= 0 ? next : target[0] == '/' ? "" : root;
    }
    return *root ? root : FAIL_NULL(error, EINVAL, NOWHERE, "the root of the file system cannot be used as a folder");
}

// The errors of files are the system's own, unlike those of the store.
static bool fail_on(const char *root, const char *path, Error *error) {
    char reason[128];
    int cause = errno == ELOOP ? ENOENT : errno;
    return FAIL(error, cause, "%s/%s: %s", root, path, strerror_r(cause, reason, sizeof reason));
}

static bool make_folder(int parent, const char *name, mode_t mode) {
    return mkdirat(parent, name, mode) == 0 ? fsync(parent) == 0 : errno == EEXIST;
}

static bool is_inside(const Storage *s) {
    return folder_is_inside(s->firn, s->root);
}

// What is in the store is private, and what is outside goes by the umask.
static mode_t folder_mode(const Storage *s) {
    return is_inside(s) ? PRIVATE_FOLDER : ACCESSPERMS;
}

bool tree_make(const char *directory, mode_t mode, Error *error) {
    SCOPED_ARENA(arena);
    const char *name = strrchr(directory, '/');
    if (!name || access(directory, F_OK) == 0) return true;
    const char *above = name == directory ? "/" : arena_bytes(&arena, directory, (size_t)(name - directory));
    TRY(tree_make(above, mode, error));
    SCOPED_FILE(parent, open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return (parent >= 0 && make_folder(parent, name + 1, mode)) || fail_on(above, name + 1, error);
}

static bool may_enter(const Storage *s, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    return is_inside(s) || require_outside(s->firn, arena_printf(&arena, "%s/%s", s->root, path), error);
}

// Opens the folder that holds `path`, and points `name` at its last part.
static int open_parent(const Storage *s, const char *path, bool create, const char **name, Error *error) {
    SCOPED_ARENA(arena);
    mode_t mode = folder_mode(s);
    if (!may_enter(s, path, error) || (create && !tree_make(s->root, mode, error))) return -1;
    int folder = open(s->root, OPEN_FOLDER);
    *name = path;
    for (const char *slash; folder >= 0 && (slash = strchr(*name, '/')); *name = slash + 1) {
        const char *part = arena_bytes(&arena, *name, (size_t)(slash - *name));
        int inner = !create || make_folder(folder, part, mode) ? openat(folder, part, OPEN_FOLDER) : -1, cause = errno;
        close(folder);
        folder = inner;
        errno = cause;
    }
    if (folder < 0) fail_on(s->root, path, error);
    return folder;
}

int folder_open(const Storage *s, const char *path, int flags, Error *error) {
    const char *name;
    struct stat status;
    SCOPED_FILE(parent, open_parent(s, path, false, &name, error));
    if (parent < 0) return -1;
    int file = openat(parent, *name ? name : ".", flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0 && fstat(file, &status) == 0 && (S_ISREG(status.st_mode) || (flags & O_DIRECTORY))) return file;
    if (file >= 0) {
        close(file);
        errno = ENOENT;
    }
    fail_on(s->root, path, error);
    return -1;
}

// Two stores may share an outside folder, and each must clear up only after itself.
static const char *own_prefix(const Firn *firn, Arena *arena) {
    return arena_printf(arena, "%016" PRIx64 "-", (uint64_t)XXH3_64bits(firn->directory, strlen(firn->directory)));
}

static bool start(NewFile *file, Arena *arena, Error *error) {
    enum { TRIES = 100 }; // whoever empties the work folder removes it
    const Storage *s = &file->storage;
    const char *temporary =
        arena_printf(arena, WORK_FOLDER "/%s%016" PRIx64, own_prefix(s->firn, arena), random_bits());
    for (int tries = 0; file->descriptor < 0; tries++) {
        const char *name;
        TRY(!tries || (tries < TRIES && error->code == ENOENT));
        SCOPED_FILE(work, open_parent(s, temporary, true, &name, error));
        if (work < 0) continue;
        file->descriptor = openat(work, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, folder_mode(s) & DEFFILEMODE);
        if (file->descriptor < 0) fail_on(s->root, WORK_FOLDER, error);
    }
    file->temporary = temporary;
    file->local_path = arena_printf(arena, "%s/%s", s->root, temporary);
    return true;
}

static bool keep_work_folder(const Storage *s, Error *error) {
    SCOPED_FILE(work, folder_open(s, WORK_FOLDER, O_RDONLY | O_DIRECTORY, error));
    return work >= 0 && (fsync(work) == 0 || fail_on(s->root, WORK_FOLDER, error));
}

static bool finish(const NewFile *file, bool lasting, Error *error) {
    return file_finish(file->descriptor, true, error) && (!lasting || keep_work_folder(&file->storage, error));
}

// The folders above the file are made now.
static bool prepare(const Storage *s, const char *path, bool *exists, Error *error) {
    const char *name;
    struct stat status;
    SCOPED_FILE(parent, open_parent(s, path, true, &name, error));
    TRY(parent >= 0);
    *exists = fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    if ((!*exists && errno != ENOENT) || faccessat(parent, ".", W_OK, 0) != 0)
        return FAIL_ERRNO(error, "write the file");
    return !*exists || !S_ISDIR(status.st_mode) || FAIL(error, EEXIST, "'%s' is a folder", path);
}

static void tidy(const Storage *s) {
    SCOPED_ARENA(arena);
    if (!is_inside(s)) rmdir(arena_printf(&arena, "%s/" WORK_FOLDER, s->root));
}

static bool publish(const Storage *s, const char *temporary, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    const char *name;
    SCOPED_FILE(parent, open_parent(s, path, true, &name, error));
    TRY(parent >= 0);
    if (renameat(AT_FDCWD, arena_printf(&arena, "%s/%s", s->root, temporary), parent, name) != 0 || fsync(parent) != 0)
        return fail_on(s->root, path, error);
    tidy(s);
    watches_notify(s->firn->watches, s->root, path);
    return true;
}

static bool remove_file(const Storage *s, const char *path, Error *error) {
    const char *name;
    SCOPED_FILE(parent, open_parent(s, path, false, &name, error));
    TRY(parent >= 0 && (unlinkat(parent, name, 0) == 0 || fail_on(s->root, path, error)));
    watches_notify(s->firn->watches, s->root, path);
    return true;
}

static void discard(const Storage *s, const char *temporary) {
    SCOPED_ARENA(arena);
    unlink(arena_printf(&arena, "%s/%s", s->root, temporary));
    tidy(s);
}

// A pledge is a symbolic link beside the started file. Its text is the path.
#define PLEDGE ".pledge"

bool folder_pledge(const NewFile *file, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    const Storage *s = &file->storage;
    const char *pledge = arena_printf(&arena, "%s" PLEDGE, file->temporary);
    if (!path) {
        discard(s, pledge);
        return true;
    }
    if (symlink(path, arena_printf(&arena, "%s/%s", s->root, pledge)) != 0)
        return errno == EEXIST || fail_on(s->root, path, error);
    return keep_work_folder(s, error);
}

static void keep_pledge(const Storage *s, const char *temporary) {
    SCOPED_ARENA(arena);
    char path[PATH_MAX] = "";
    Error unused;
    if (readlink(arena_printf(&arena, "%s/%s" PLEDGE, s->root, temporary), path, sizeof path - 1) > 0 &&
        same(path, path_clean(&arena, path, &unused)))
        publish(s, temporary, path, &unused);
}

// Publishes the files that were pledged, and discards the rest.
static void recover(const Storage *s) {
    SCOPED_ARENA(arena);
    TextList left = {0};
    const char *prefix = own_prefix(s->firn, &arena);
    DIR *work = opendir(arena_printf(&arena, "%s/" WORK_FOLDER, s->root));
    for (const struct dirent *entry; work && (entry = readdir(work));)
        if (entry->d_name[0] != '.' && (!strncmp(entry->d_name, prefix, strlen(prefix)) || is_inside(s)))
            PUSH(&arena, left, arena_printf(&arena, WORK_FOLDER "/%s", entry->d_name));
    if (work) closedir(work);
    FOR_EACH (name, left) {
        keep_pledge(s, *name);
        if (strstr(*name, "/" DRAFTS_FOLDER))
            recover(&(Storage){s->kind, s->firn, arena_printf(&arena, "%s/%s", s->root, *name)});
    }
    FOR_EACH (name, left) discard(s, *name);
    tidy(s);
}

static StagedFile file_of(Arena *arena, const char *path, const struct stat *status) {
    int64_t size = status->st_size, modified = status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
    return (StagedFile){path, size, modified, arena_printf(arena, "%" PRId64 ":%" PRId64, size, modified),
                        (int64_t)status->st_ino};
}

static bool stat_file(const Storage *s, Arena *arena, const char *path, StagedFile *out, Error *error) {
    struct stat status;
    SCOPED_FILE(file, folder_open(s, path, O_PATH, error));
    TRY(file >= 0 && (fstat(file, &status) == 0 || fail_on(s->root, path, error)));
    *out = file_of(arena, path, &status);
    return true;
}

// A lease is refused while a file is open for writing. Where none may be taken, there is no telling.
static bool is_being_written(int folder, const char *name) {
    SCOPED_FILE(file, openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    return file >= 0 && fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

typedef struct {
    const Storage *storage;
    Arena *arena;
    StagedFiles *files;
    Error *error;
} Walk;

// `above` is empty or ends with a slash.
static bool walk(const Walk *w, const char *above, const char *prefix, int depth) {
    if (depth > DEPTH_LIMIT)
        return FAIL(w->error, EFBIG, "folders are nested deeper than the limit of %d in %s", DEPTH_LIMIT,
                    w->storage->root);
    int folder = folder_open(w->storage, above, O_RDONLY | O_DIRECTORY, w->error);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing) return w->error->code == ENOENT || w->error->code == ENOTDIR;
    bool ok = true, outside = !is_inside(w->storage);
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        struct stat status;
        if (entry->d_name[0] == '.' || strncmp(entry->d_name, prefix, strlen(prefix)) != 0) continue;
        const char *path = arena_printf(w->arena, "%s%s", above, entry->d_name);
        if (!may_enter(w->storage, path, w->error) || fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISDIR(status.st_mode)) ok = walk(w, arena_printf(w->arena, "%s/", path), "", depth + 1);
        if (!S_ISREG(status.st_mode) || utf8_valid_prefix(text_of(path)) < strlen(path)) continue;
        PUSH(w->arena, *w->files, file_of(w->arena, path, &status));
        w->files->items[w->files->count - 1].busy = outside && is_being_written(folder, entry->d_name);
    }
    closedir(listing);
    return ok;
}

static int compare_files(const void *a, const void *b) {
    return strcmp(((const StagedFile *)a)->path, ((const StagedFile *)b)->path);
}

static bool list(const Storage *s, Arena *arena, const char *prefix, StagedFiles *out, Error *error) {
    const char *slash = strrchr(prefix, '/'), *name = slash ? slash + 1 : prefix;
    *out = (StagedFiles){0};
    if (!is_inside(s) && access(s->root, F_OK) != 0) return fail_on(s->root, "", error);
    TRY(walk(&(Walk){s, arena, out, error}, arena_bytes(arena, prefix, (size_t)(name - prefix)), name, 0));
    if (out->count) qsort(out->items, (size_t)out->count, sizeof *out->items, compare_files);
    return true;
}

static int open_file(const Storage *s, const char *path, Error *error) {
    return folder_open(s, path, O_RDONLY, error);
}

static bool is_folder(const Storage *s) {
    struct stat status;
    return stat(s->root, &status) == 0 && S_ISDIR(status.st_mode);
}

static const StorageKind FOLDER = {list,   stat_file, is_folder, open_file, remove_file, start,
                                   finish, prepare,   publish,   discard,   recover};

Storage folder_storage(Firn *firn, const char *root) {
    return (Storage){&FOLDER, firn, root};
}

bool storage_is_folder(const Storage *storage) {
    return storage->kind == &FOLDER;
}

bool folder_status(const Storage *s, const char *path, struct stat *out, Error *error) {
    const char *name;
    SCOPED_FILE(parent, open_parent(s, path, false, &name, error));
    TRY(parent >= 0 && (fstatat(parent, name, out, AT_SYMLINK_NOFOLLOW) == 0 || fail_on(s->root, path, error)));
    return S_ISREG(out->st_mode) || S_ISDIR(out->st_mode) ||
           FAIL(error, ENOENT, "links and devices are not part of a stage");
}

bool folder_visit(const Storage *s, const char *path, FolderVisit *visit, void *context, Error *error) {
    int folder = folder_open(s, path, O_RDONLY | O_DIRECTORY, error);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing) return !*path && is_inside(s) && error->code == ENOENT;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status = {.st_mode = DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN) fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
        if ((S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) && !word_in(". .. " WORK_FOLDER, entry->d_name))
            visit(context, entry->d_name, S_ISDIR(status.st_mode));
    }
    closedir(listing);
    return true;
}

bool folder_make(const Storage *s, const char *path, Error *error) {
    const char *name;
    SCOPED_FILE(parent, open_parent(s, path, true, &name, error));
    return parent >= 0 &&
           ((mkdirat(parent, name, folder_mode(s)) == 0 && fsync(parent) == 0) || fail_on(s->root, path, error));
}

bool folder_remove_empty(const Storage *s, const char *path, Error *error) {
    const char *name;
    SCOPED_FILE(parent, open_parent(s, path, false, &name, error));
    return parent >= 0 && (unlinkat(parent, name, AT_REMOVEDIR) == 0 || fail_on(s->root, path, error));
}

bool folder_move(const Storage *from, const char *path, const Storage *to, const char *new_path, unsigned flags,
                 Error *error) {
    const char *name, *new_name;
    struct stat status;
    SCOPED_FILE(parent, open_parent(from, path, false, &name, error));
    SCOPED_FILE(new_parent, parent < 0 ? -1 : open_parent(to, new_path, true, &new_name, error));
    TRY(new_parent >= 0);
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        renameat2(parent, name, new_parent, new_name, flags) != 0 || fsync(new_parent) != 0)
        return fail_on(from->root, path, error);
    watches_notify(from->firn->watches, from->root, S_ISDIR(status.st_mode) ? NULL : path);
    watches_notify(to->firn->watches, to->root, S_ISDIR(status.st_mode) ? NULL : new_path);
    return true;
}

bool file_copy(int from, int to, Error *error) {
    char piece[PIECE];
    ssize_t size;
    for (off_t offset = 0; (size = pread(from, piece, sizeof piece, offset)) > 0; offset += size)
        if (!write_all(to, piece, (size_t)size)) return FAIL_ERRNO(error, "write the file");
    return size == 0 || FAIL_ERRNO(error, "read the file");
}

bool file_finish(int descriptor, bool touch, Error *error) {
    int64_t now = time_wall();
    if (touch) futimens(descriptor, (struct timespec[]){{0, UTIME_OMIT}, {now / SECOND, now % SECOND}});
    return fsync(descriptor) == 0 || FAIL_ERRNO(error, "bring the file to the disk");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void tree_remove(const char *directory) {
    enum { OPEN_FOLDERS = 16 };
    nftw(directory, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
