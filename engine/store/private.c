// Closes a tree of files to other users.
#include "store/private.h"

#include "base/text.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OTHERS = S_IRWXG | S_IRWXO };

// A file system that has no modes, such as FAT, takes them from its mount options.
static bool close_to_others(const char *path, const struct stat *status, Error *error) {
    if (!(status->st_mode & OTHERS) || status->st_uid != geteuid()) return true;
    if (chmod(path, status->st_mode & ALLPERMS & ~(mode_t)OTHERS) == 0) return true;
    if (errno == ENOENT || errno == EPERM || errno == EOPNOTSUPP) return true;
    SCOPED_ARENA(arena);
    return FAIL_ERRNO(error, arena_printf(&arena, "make %s private", path));
}

static bool close_entry(const char *directory, const char *name, Error *error) {
    SCOPED_ARENA(arena);
    const char *path = arena_printf(&arena, "%s/%s", directory, name);
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISLNK(status.st_mode) || !(status.st_mode & OTHERS)) return true;
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid()) return tree_make_private(path, error);
    return close_to_others(path, &status, error);
}

// The folder itself comes last, so that a run that was cut short is taken up again.
bool tree_make_private(const char *directory, Error *error) {
    DIR *listing = opendir(directory);
    if (!listing) return FAIL_ERRNO(error, "open a folder to make it private");
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));)
        ok = word_in(". ..", entry->d_name) || close_entry(directory, entry->d_name, error);
    closedir(listing);
    struct stat status;
    return ok && (stat(directory, &status) != 0 || close_to_others(directory, &status, error));
}
