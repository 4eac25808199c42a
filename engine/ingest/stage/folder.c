// The files of a stage on the disk. No path leaves the stage's root.
#include "ingest/stage/folder.h"

#include "store/private.h"

#include "base/spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <nettle/md5.h>
#include <stdio.h>
#include <unistd.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

enum { PIECE = 1 << 16, DEPTH_LIMIT = 100, OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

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

mode_t folder_mode(const Firn *firn, const char *root) {
    return folder_is_inside(firn, root) ? PRIVATE_FOLDER : ACCESSPERMS;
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

static bool may_enter(const Firn *firn, const char *root, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    return folder_is_inside(firn, root) || require_outside(firn, arena_printf(&arena, "%s/%s", root, path), error);
}

int folder_open_parent(const Firn *firn, const char *root, const char *path, bool create, const char **name,
                       Error *error) {
    SCOPED_ARENA(arena);
    mode_t mode = folder_mode(firn, root);
    if (!may_enter(firn, root, path, error) || (create && !tree_make(root, mode, error))) return -1;
    int folder = open(root, OPEN_FOLDER);
    *name = path;
    for (const char *slash; folder >= 0 && (slash = strchr(*name, '/')); *name = slash + 1) {
        const char *part = arena_bytes(&arena, *name, (size_t)(slash - *name));
        int inner = !create || make_folder(folder, part, mode) ? openat(folder, part, OPEN_FOLDER) : -1, cause = errno;
        close(folder);
        folder = inner;
        errno = cause;
    }
    if (folder < 0) fail_on(root, path, error);
    return folder;
}

int folder_open(const Firn *firn, const char *root, const char *path, int flags, Error *error) {
    const char *name;
    struct stat status;
    SCOPED_FILE(parent, folder_open_parent(firn, root, path, false, &name, error));
    if (parent < 0) return -1;
    int file = openat(parent, *name ? name : ".", flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0 && fstat(file, &status) == 0 && (S_ISREG(status.st_mode) || (flags & O_DIRECTORY))) return file;
    if (file >= 0) {
        close(file);
        errno = ENOENT;
    }
    fail_on(root, path, error);
    return -1;
}

// Two stores may share an outside folder, and each must clear up only after itself.
static const char *own_prefix(const Firn *firn, Arena *arena) {
    return arena_printf(arena, "%016" PRIx64 "-", (uint64_t)XXH3_64bits(firn->directory, strlen(firn->directory)));
}

int folder_start_file(const Firn *firn, Arena *arena, const char *root, const char **temporary, Error *error) {
    enum { TRIES = 100 }; // whoever empties the work folder removes it
    *temporary = arena_printf(arena, WORK_FOLDER "/%s%016" PRIx64, own_prefix(firn, arena), random_bits());
    for (int tries = 0; tries < TRIES; tries++) {
        const char *name;
        SCOPED_FILE(work, folder_open_parent(firn, root, *temporary, true, &name, error));
        int file =
            work < 0 ? -1
                     : openat(work, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, folder_mode(firn, root) & DEFFILEMODE);
        if (file >= 0) return file;
        if (work >= 0) fail_on(root, WORK_FOLDER, error);
        if (error->code != ENOENT) break;
    }
    return -1;
}

bool folder_keep_started(const Firn *firn, const char *root, Error *error) {
    SCOPED_FILE(work, folder_open(firn, root, WORK_FOLDER, O_RDONLY | O_DIRECTORY, error));
    return work >= 0 && (fsync(work) == 0 || fail_on(root, WORK_FOLDER, error));
}

static void tidy(const Firn *firn, const char *root) {
    SCOPED_ARENA(arena);
    if (!folder_is_inside(firn, root)) rmdir(arena_printf(&arena, "%s/" WORK_FOLDER, root));
}

bool folder_publish(Firn *firn, const char *root, const char *temporary, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    const char *name;
    SCOPED_FILE(parent, folder_open_parent(firn, root, path, true, &name, error));
    TRY(parent >= 0);
    if (renameat(AT_FDCWD, arena_printf(&arena, "%s/%s", root, temporary), parent, name) != 0 || fsync(parent) != 0)
        return fail_on(root, path, error);
    tidy(firn, root);
    firn->file_changed(firn->watches, root, path);
    return true;
}

bool folder_remove(Firn *firn, const char *root, const char *path, Error *error) {
    const char *name;
    SCOPED_FILE(parent, folder_open_parent(firn, root, path, false, &name, error));
    TRY(parent >= 0 && (unlinkat(parent, name, 0) == 0 || fail_on(root, path, error)));
    firn->file_changed(firn->watches, root, path);
    return true;
}

void folder_discard(const Firn *firn, const char *root, const char *temporary) {
    SCOPED_ARENA(arena);
    unlink(arena_printf(&arena, "%s/%s", root, temporary));
    tidy(firn, root);
}

// A pledge is a symbolic link beside the started file. Its text is the path.
#define PLEDGE ".pledge"

bool folder_pledge(const Firn *firn, const char *root, const char *temporary, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    const char *pledge = arena_printf(&arena, "%s" PLEDGE, temporary);
    if (!path) {
        folder_discard(firn, root, pledge);
        return true;
    }
    if (symlink(path, arena_printf(&arena, "%s/%s", root, pledge)) != 0)
        return errno == EEXIST || fail_on(root, path, error);
    return folder_keep_started(firn, root, error);
}

static void keep_pledge(Firn *firn, const char *root, const char *temporary) {
    SCOPED_ARENA(arena);
    char path[PATH_MAX] = "";
    Error unused;
    if (readlink(arena_printf(&arena, "%s/%s" PLEDGE, root, temporary), path, sizeof path - 1) > 0 &&
        same(path, path_clean(&arena, path, &unused)))
        folder_publish(firn, root, temporary, path, &unused);
}

void folder_recover(Firn *firn, const char *root) {
    SCOPED_ARENA(arena);
    TextList left = {0};
    const char *prefix = own_prefix(firn, &arena);
    DIR *work = opendir(arena_printf(&arena, "%s/" WORK_FOLDER, root));
    for (const struct dirent *entry; work && (entry = readdir(work));)
        if (entry->d_name[0] != '.' &&
            (!strncmp(entry->d_name, prefix, strlen(prefix)) || folder_is_inside(firn, root)))
            PUSH(&arena, left, arena_printf(&arena, WORK_FOLDER "/%s", entry->d_name));
    if (work) closedir(work);
    FOR_EACH (name, left) {
        keep_pledge(firn, root, *name);
        if (strstr(*name, "/" DRAFTS_FOLDER)) folder_recover(firn, arena_printf(&arena, "%s/%s", root, *name));
    }
    FOR_EACH (name, left) folder_discard(firn, root, *name);
    tidy(firn, root);
}

static StagedFile file_of(const char *path, const struct stat *status) {
    return (StagedFile){path, status->st_size, status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec,
                        (int64_t)status->st_ino, false};
}

bool folder_stat(const Firn *firn, const char *root, const char *path, StagedFile *out, Error *error) {
    struct stat status;
    SCOPED_FILE(file, folder_open(firn, root, path, O_PATH, error));
    TRY(file >= 0 && (fstat(file, &status) == 0 || fail_on(root, path, error)));
    *out = file_of(path, &status);
    return true;
}

// A lease is refused while a file is open for writing. Where none may be taken, there is no telling.
static bool is_being_written(int folder, const char *name) {
    SCOPED_FILE(file, openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    return file >= 0 && fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

bool file_arrived_whole(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) return false;
    SCOPED_FILE(file, open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    return file >= 0 && (fcntl(file, F_SETLEASE, F_RDLCK) == 0 || (errno != EAGAIN && status.st_nlink > 1));
}

typedef struct {
    const Firn *firn;
    Arena *arena;
    const char *root;
    StagedFiles *files;
    Error *error;
} Walk;

// `above` is empty or ends with a slash.
static bool walk(const Walk *w, const char *above, const char *prefix, int depth) {
    if (depth > DEPTH_LIMIT)
        return FAIL(w->error, EFBIG, "folders are nested deeper than the limit of %d in %s", DEPTH_LIMIT, w->root);
    int folder = folder_open(w->firn, w->root, above, O_RDONLY | O_DIRECTORY, w->error);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    if (!listing) return w->error->code == ENOENT || w->error->code == ENOTDIR;
    bool ok = true, outside = !folder_is_inside(w->firn, w->root);
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        struct stat status;
        if (entry->d_name[0] == '.' || strncmp(entry->d_name, prefix, strlen(prefix)) != 0) continue;
        const char *path = arena_printf(w->arena, "%s%s", above, entry->d_name);
        if (!may_enter(w->firn, w->root, path, w->error) ||
            fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (S_ISDIR(status.st_mode)) ok = walk(w, arena_printf(w->arena, "%s/", path), "", depth + 1);
        if (!S_ISREG(status.st_mode) || utf8_valid_prefix(text_of(path)) < strlen(path)) continue;
        PUSH(w->arena, *w->files, file_of(path, &status));
        w->files->items[w->files->count - 1].busy = outside && is_being_written(folder, entry->d_name);
    }
    closedir(listing);
    return ok;
}

static int compare_files(const void *a, const void *b) {
    return strcmp(((const StagedFile *)a)->path, ((const StagedFile *)b)->path);
}

bool folder_list(const Firn *firn, Arena *arena, const char *root, const char *prefix, StagedFiles *out, Error *error) {
    const char *slash = strrchr(prefix, '/'), *name = slash ? slash + 1 : prefix;
    *out = (StagedFiles){0};
    if (!folder_is_inside(firn, root) && access(root, F_OK) != 0) return fail_on(root, "", error);
    TRY(walk(&(Walk){firn, arena, root, out, error}, arena_bytes(arena, prefix, (size_t)(name - prefix)), name, 0));
    if (out->count) qsort(out->items, (size_t)out->count, sizeof *out->items, compare_files);
    return true;
}

const char *file_stamp(Arena *arena, const StagedFile *file) {
    return arena_printf(arena, "%" PRId64 ":%" PRId64, file->size, file->modified);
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
