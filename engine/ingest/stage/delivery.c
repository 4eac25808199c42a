// Carries out a committed transaction's changes to staged files.
#include "ingest/stage/delivery.h"

#include "store/delivery_record.h"

#include <dirent.h>

// A root in the store is recorded without the store's path, so that a copy of the store means its own.
static const char *stored_root(const Storage *storage) {
    const Firn *firn = storage->firn;
    return folder_is_inside(firn, storage->root) ? storage->root + strlen(firn->directory) + 1 : storage->root;
}

static Storage storage_of(Firn *firn, Arena *arena, const DeliveryRecord *delivery) {
    bool inside = path_is_within(delivery->root, STAGES_FOLDER);
    return storage_at(firn, inside ? arena_printf(arena, "%s/%s", firn->directory, delivery->root) : delivery->root);
}

static bool is_done(Firn *firn, Arena *arena, const DeliveryRecord *delivery) {
    StagedFile file;
    Error error;
    Storage storage = storage_of(firn, arena, delivery);
    if (!storage_stat(&storage, arena, delivery->temporary ? delivery->temporary : delivery->path, &file, &error))
        return ONE_OF(error.code, ENOENT, ENOTDIR);
    return !delivery->temporary && (file.identity != delivery->inode || !same(file.stamp, delivery->stamp));
}

// Rows are deleted by the next transaction that has any, so that carrying them out takes no second commit.
static void forget_done(Job *job) {
    if (job->catalog.write->delivers) return;
    job->catalog.write->delivers = true;
    SCOPED_RECORDS(all, delivery_records(job->catalog.db));
    for (DeliveryRecord delivery; delivery_record_next(&all, &delivery);)
        if (is_done(job->firn, job->arena, &delivery)) delivery_record_delete(job->catalog.db, delivery.id);
}

void delivery_add(Job *job, NewFile *file, const char *path) {
    Transaction *transaction = &job->session->transaction;
    forget_done(job);
    if (file->local_path)
        PUSH(&transaction->arena, transaction->temporary_files, arena_text(&transaction->arena, file->local_path));
    DeliveryRecord delivery = {.root = stored_root(&file->storage), .path = path, .temporary = file->temporary};
    delivery_record_add(job->catalog.db, &delivery);
    file->temporary = NULL;
}

void delivery_add_removal(Job *job, const Storage *storage, const StagedFile *file) {
    forget_done(job);
    DeliveryRecord removal = {
        .root = stored_root(storage), .path = file->path, .stamp = file->stamp, .inode = file->identity};
    delivery_record_add(job->catalog.db, &removal);
}

bool delivery_is_pending(Job *job, const Storage *storage, const char *path) {
    forget_done(job);
    return delivery_record_exists(job->catalog.db, stored_root(storage), path);
}

static bool carry_out(Firn *firn, Db *db) {
    LOCKED(&firn->delivering);
    bool all = true;
    SCOPED_RECORDS(deliveries, delivery_records(db));
    for (DeliveryRecord delivery; delivery_record_next(&deliveries, &delivery);) {
        SCOPED_ARENA(arena);
        Error error;
        Storage storage = storage_of(firn, &arena, &delivery);
        const char *path = delivery.path;
        const char *temporary = delivery.temporary;
        if (is_done(firn, &arena, &delivery) || (temporary ? storage.kind->publish(&storage, temporary, path, &error)
                                                           : storage_remove(&storage, path, &error)))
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

static void recover(Firn *firn, const char *root) {
    Storage storage = storage_at(firn, root);
    storage.kind->recover(&storage);
}

static bool is_gone(Job *job, int64_t id) {
    Store *store = job->firn->store;
    if (object_get(&job->catalog, id) || locks_are_held(job->firn->locks, creation_of(id))) return false;
    Catalog latest = {store_read(store, &(Error){0}), job->arena};
    bool gone = latest.db && !object_get(&latest, id) && !db_failure_code(latest.db);
    if (latest.db) store_read_end(store, latest.db);
    return gone;
}

bool stages_tidy(Job *job, bool starting) {
    Firn *firn = job->firn;
    TRY(job_read(job));
    bool discarding = starting && carry_out(firn, job->catalog.db);
    const char *stages = arena_printf(job->arena, "%s/" STAGES_FOLDER, firn->directory);
    if (starting) tree_remove(arena_printf(job->arena, "%s/" LINKS_FOLDER, firn->directory));
    DIR *listing = opendir(stages);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *root = arena_printf(job->arena, "%s/%s", stages, entry->d_name);
        int64_t id;
        if (text_to_int(text_of(entry->d_name), &id) && is_gone(job, id)) tree_remove(root);
        if (discarding && entry->d_name[0] != '.') recover(firn, root);
    }
    if (listing) closedir(listing);
    Objects all = discarding ? object_list(&job->catalog, ACCOUNT_ID, KIND_STAGE, 0) : (Objects){0};
    FOR_EACH (stage, all) {
        const char *url = STATE_GET(StageState, &job->catalog, (*stage)->id, URL),
                   *root = url ? url_root(job, url) : NULL;
        if (root) recover(firn, root);
    }
    return true;
}
