// Carries out a committed transaction's changes to staged files.
#include "ingest/stage/delivery.h"

#include "store/delivery_record.h"

#include <dirent.h>
#include <unistd.h>

// A root in the store is recorded without the store's path, so that a copy of the store means its own.
static const char *stored_root(const Firn *firn, const char *root) {
    return folder_is_inside(firn, root) ? root + strlen(firn->directory) + 1 : root;
}

static const char *real_root(const Firn *firn, Arena *arena, const char *stored) {
    return stored[0] == '/' ? stored : arena_printf(arena, "%s/%s", firn->directory, stored);
}

static bool is_done(const Firn *firn, Arena *arena, const DeliveryRecord *delivery) {
    StagedFile file;
    const char *root = real_root(firn, arena, delivery->root);
    if (delivery->temporary) return access(arena_printf(arena, "%s/%s", root, delivery->temporary), F_OK) != 0;
    return !folder_stat(firn, root, delivery->path, &file, &(Error){0}) || file.inode != delivery->inode ||
           !same(file_stamp(arena, &file), delivery->stamp);
}

// Rows are deleted by the next transaction that has any, so that carrying them out takes no second commit.
static void forget_done(Job *job) {
    if (job->catalog.write->delivers) return;
    job->catalog.write->delivers = true;
    SCOPED_RECORDS(all, delivery_records(job->catalog.db));
    for (DeliveryRecord delivery; delivery_record_next(&all, &delivery);)
        if (is_done(job->firn, job->arena, &delivery)) delivery_record_delete(job->catalog.db, delivery.id);
}

void delivery_add(Job *job, const char *root, const char *temporary, const char *path) {
    Transaction *transaction = &job->session->transaction;
    forget_done(job);
    PUSH(&transaction->arena, transaction->temporary_files,
         arena_printf(&transaction->arena, "%s/%s", root, temporary));
    DeliveryRecord delivery = {.root = stored_root(job->firn, root), .path = path, .temporary = temporary};
    delivery_record_add(job->catalog.db, &delivery);
}

void delivery_add_removal(Job *job, const char *root, const StagedFile *file) {
    forget_done(job);
    DeliveryRecord removal = {.root = stored_root(job->firn, root),
                              .path = file->path,
                              .stamp = file_stamp(job->arena, file),
                              .inode = file->inode};
    delivery_record_add(job->catalog.db, &removal);
}

bool delivery_is_pending(Job *job, const char *root, const char *path) {
    forget_done(job);
    return delivery_record_exists(job->catalog.db, stored_root(job->firn, root), path);
}

static bool carry_out(Firn *firn, Db *db) {
    LOCKED(&firn->delivering);
    bool all = true;
    SCOPED_RECORDS(deliveries, delivery_records(db));
    for (DeliveryRecord delivery; delivery_record_next(&deliveries, &delivery);) {
        SCOPED_ARENA(arena);
        Error error;
        const char *root = real_root(firn, &arena, delivery.root);
        const char *path = delivery.path;
        const char *temporary = delivery.temporary;
        if (is_done(firn, &arena, &delivery) ||
            (temporary ? folder_publish(firn, root, temporary, path, &error) : folder_remove(firn, root, path, &error)))
            continue;
        journal_failure(&firn->journal, clock_now(&firn->clock), temporary ? "delivering a file" : "purging a file",
                        &error);
        all &= !temporary;
    }
    return all && !db_failure_code(db);
}

// The commit must be on the disk before anything outside shows it.
void deliveries_committed(Firn *firn, const Write *write) {
    Error error;
    if (!write->delivers) return;
    if (store_sync(firn->store, &error))
        carry_out(firn, write->db);
    else
        journal_failure(&firn->journal, clock_now(&firn->clock), "delivering files", &error);
}

bool stages_tidy(Job *job, bool starting) {
    Firn *firn = job->firn;
    TRY(job_read(job));
    bool discarding = starting && carry_out(firn, job->catalog.db);
    const char *stages = arena_printf(job->arena, "%s/" STAGES_FOLDER, firn->directory);
    int64_t newest = object_last_id(&job->catalog);
    if (starting) tree_remove(arena_printf(job->arena, "%s/" LINKS_FOLDER, firn->directory));
    DIR *listing = opendir(stages);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *root = arena_printf(job->arena, "%s/%s", stages, entry->d_name);
        int64_t id;
        bool gone =
            text_to_int(text_of(entry->d_name), &id) && (starting || id <= newest) && !object_get(&job->catalog, id);
        if (gone && !db_failure_code(job->catalog.db)) tree_remove(root);
        if (discarding && entry->d_name[0] != '.') folder_recover(firn, root);
    }
    if (listing) closedir(listing);
    Objects all = discarding ? object_list(&job->catalog, ACCOUNT_ID, KIND_STAGE, 0) : (Objects){0};
    FOR_EACH (stage, all) {
        const char *url = STATE_GET(StageState, &job->catalog, (*stage)->id, URL),
                   *root = url ? url_root(job, url) : NULL;
        if (root) folder_recover(firn, root);
    }
    return true;
}
