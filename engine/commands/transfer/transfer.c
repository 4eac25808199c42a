// The SQL functions behind `firnfs backup` and `firnfs export`.
#include "commands/transfer/transfer.h"

#include "ingest/stage/place.h"
#include "session/access.h"
#include "store/private.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static bool is_vacant(const char *path) {
    DIR *listing = opendir(path);
    bool vacant = listing || errno == ENOENT;
    for (const struct dirent *entry; listing && vacant && (entry = readdir(listing));)
        vacant = word_in(". ..", entry->d_name);
    if (listing) closedir(listing);
    return vacant;
}

static bool settle_folder(const char *partial, const char *final, Error *error) {
    SCOPED_FILE(folder, open(partial, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return (folder >= 0 && syncfs(folder) == 0 && rename(partial, final) == 0 && syncfs(folder) == 0) ||
           FAIL_ERRNO(error, "finish the folder");
}

enum { EXPORT, BACKUP };

// The folder has another name until it is whole.
static bool run_transfer(Call *c) {
    Job *job = c->job;
    const char *path = local_path(job, text_copy(c->arena, c->args[0].text).data,
                                  c->tag == BACKUP ? "A backup" : "An export"),
               *final = path ? folder_root(job->firn, c->arena, path, job->error) : NULL;
    TRY(final && access_require_on_account(job, "OWNERSHIP", NOWHERE));
    if (job->session->dry_run) return give_null(c);
    if (!is_vacant(final)) return FAIL(job->error, EEXIST, "%s exists, and is not an empty folder", final);
    const char *partial = arena_printf(c->arena, "%s.partial-%08" PRIx32, final, (uint32_t)random_bits());
    bool ok = tree_make(partial, ACCESSPERMS, job->error) && tree_make_private(partial, job->error) &&
              (c->tag == BACKUP ? backup_store : export_store)(job, partial, final) && job_check(job) &&
              tree_make_private(partial, job->error) && settle_folder(partial, final, job->error);
    if (!ok) tree_remove(partial);
    return ok && give(c, value_string(final));
}

static const Function FUNCTIONS[] = {{"FIRNFS$EXPORT", "s>s", run_transfer, VOLATILE | HAS_EFFECTS},
                                     {"FIRNFS$BACKUP", "s>s", run_transfer, VOLATILE | HAS_EFFECTS, BACKUP}};

IMPURE_FAMILY(TRANSFER_FUNCTIONS, "The whole store", FUNCTIONS);
