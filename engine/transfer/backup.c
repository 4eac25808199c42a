// A copy of a live store. No writer waits for it, but for the moment in which the stages' files are linked.
#include "stage/delivery.h"
#include "transfer/transfer.h"

#include <inttypes.h>

// Staged files are replaced and never changed, so links to them are a snapshot. No delivery comes between the two
// snapshots, so the copy has a file that COPY wrote or purged just when it has that transaction.
static Db *take_snapshots(Job *job, const char *stages, const char *links) {
    LOCKED(&job->firn->delivering);
    Db *db = store_read(job->firn->store, job->error);
    if (!db || job->firn->read_only || tree_copy(job, stages, links, true)) return db;
    store_read_end(job->firn->store, db);
    return NULL;
}

static bool copy_database(Job *job, Db *from, const char *path) {
    enum { PAGES_AT_ONCE = 1024 };
    Db *to = db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, job->error);
    TRY(to);
    db_script(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    sqlite3_backup *backup = sqlite3_backup_init(to->handle, "main", from->handle, "main");
    int status = backup ? SQLITE_OK : sqlite3_errcode(to->handle);
    while (status == SQLITE_OK && !waiter_stopped(job->waiter)) status = sqlite3_backup_step(backup, PAGES_AT_ONCE);
    sqlite3_backup_finish(backup);
    if (status != SQLITE_DONE && status != SQLITE_OK) db_fail(to, status);
    bool ok = job_check(job) && db_check(to, job->error);
    db_close(to);
    return ok;
}

bool backup_store(Job *job, const char *folder, const char *final) {
    (void) final;
    Firn *firn = job->firn;
    const char *stages = arena_printf(job->arena, "%s/" STAGES_FOLDER, firn->directory),
               *links = firn->read_only
                            ? stages
                            : arena_printf(job->arena, "%s/" LINKS_FOLDER "/%" PRIx64, firn->directory, random_bits());
    Db *db = take_snapshots(job, stages, links);
    bool ok = db && copy_database(job, db, arena_printf(job->arena, "%s/" STORE_DATABASE, folder));
    if (db) store_read_end(firn->store, db);
    ok = ok && sequences_back_up(store_sequences(firn->store), folder, job->error) &&
         tree_copy(job, links, arena_printf(job->arena, "%s/" STAGES_FOLDER, folder), false);
    if (!firn->read_only) tree_remove(links);
    return ok;
}
