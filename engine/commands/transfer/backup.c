// A copy of a live store. No writer waits for it, but for the moment in which the stages' files are linked.
#include "commands/transfer/transfer.h"
#include "ingest/stage/delivery.h"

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

bool backup_store(Job *job, const char *folder, const char *final) {
    (void) final;
    Firn *firn = job->firn;
    const char *stages = arena_printf(job->arena, "%s/" STAGES_FOLDER, firn->directory),
               *links = firn->read_only
                            ? stages
                            : arena_printf(job->arena, "%s/" LINKS_FOLDER "/%" PRIx64, firn->directory, random_bits());
    Db *db = take_snapshots(job, stages, links);
    bool ok = db && db_back_up(db, arena_printf(job->arena, "%s/" STORE_DATABASE, folder), job->waiter, job->error);
    if (db) store_read_end(firn->store, db);
    ok = ok && sequences_back_up(store_sequences(firn->store), folder, job->error) &&
         tree_copy(job, links, arena_printf(job->arena, "%s/" STAGES_FOLDER, folder), false);
    if (!firn->read_only) tree_remove(links);
    return ok;
}
