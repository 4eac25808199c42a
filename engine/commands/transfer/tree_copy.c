// Copies the files of stages, for a backup or an export.
#include "commands/transfer/transfer.h"
#include "ingest/stage/place.h"
#include "store/private.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static bool copy_file(Job *job, const char *from, const char *to, const struct stat *status) {
    SCOPED_FILE(source, open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
    if (source < 0) return errno == ENOENT || FAIL_ERRNO(job->error, "read a staged file");
    SCOPED_FILE(copy, open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & S_IRWXU));
    return (copy >= 0 || FAIL_ERRNO(job->error, "copy a staged file")) && file_copy(source, copy, job->error) &&
           (futimens(copy, (struct timespec[]){status->st_atim, status->st_mtim}) == 0 ||
            FAIL_ERRNO(job->error, "date a staged file"));
}

bool tree_copy(Job *job, const char *from, const char *to, bool linking) {
    DIR *listing = opendir(from);
    if (!listing) return errno == ENOENT || FAIL_ERRNO(job->error, "read a stage");
    bool ok = tree_make(to, PRIVATE_FOLDER, job->error);
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        SCOPED_ARENA(arena);
        struct stat status;
        const char *source = arena_printf(&arena, "%s/%s", from, entry->d_name),
                   *copy = arena_printf(&arena, "%s/%s", to, entry->d_name);
        if (word_in(". ..", entry->d_name) || lstat(source, &status) != 0) continue;
        if (S_ISDIR(status.st_mode)) ok = tree_copy(job, source, copy, linking);
        if (S_ISREG(status.st_mode))
            ok = ((linking && link(source, copy) == 0) || copy_file(job, source, copy, &status)) && job_check(job);
    }
    closedir(listing);
    return ok;
}
