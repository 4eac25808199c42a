// Keeps the watches in step with the catalog.
#include "ingest/source/follow.h"

#include "base/scheduler.h"
#include "ingest/stage/delivery.h"
#include "session/resolve.h"
#include "session/system_job.h"

#include <inttypes.h>
#include <unistd.h>

static bool is_published(const Catalog *catalog, int64_t table) {
    return STATE_GET(IcebergState, catalog, table, base);
}

static void plan(Job *job, int64_t id) {
    Watches *watches = job->firn->watches;
    const Object *object = follow_as_owner(job, id);
    TableSubtype subtype = object ? table_subtype(&job->catalog, object) : TABLE_ORDINARY;
    Place place;
    if (object && object->kind == KIND_PIPE && pipe_watches(job, object, &place))
        watch_set(watches, id, place.storage.root, place.prefix, pipe_follow);
    else if (subtype == TABLE_EXTERNAL && external_watches(job, object, &place))
        watch_set(watches, id, place.storage.root, place.prefix, external_follow);
    else if (subtype == TABLE_DIRECTORY && directory_watches(job, object, &place))
        watch_set(watches, id, place.storage.root, "", directory_follow);
    else if (subtype && is_published(&job->catalog, id))
        watch_poke(watches, id, iceberg_publish);
    else
        watch_set(watches, id, NULL, NULL, NULL);
}

static IdList list_sources(Job *job) {
    IdList ids = watches_list(job->firn->watches, job->arena);
    IdList pipes = object_ids_of_kind(&job->catalog, KIND_PIPE);
    IdList with_subtype = object_ids_with_property(&job->catalog, SUBTYPE);
    FOR_EACH (id, pipes) PUSH(job->arena, ids, *id);
    FOR_EACH (id, with_subtype) PUSH(job->arena, ids, *id);
    return ids;
}

// Two plans must not cross, or the one with the older snapshot might be the last to speak.
static bool replan(Job *job, int64_t id) {

    LOCKED(&job->firn->planning);
    TRY(job_read(job));
    IdList ids = id ? (IdList){&id, 1, 1} : list_sources(job);
    FOR_EACH (each, ids) plan(job, *each);
    return job_settle(job, true);
}

static void on_changed(void *firn, int64_t id, int64_t due) {
    (void)due;
    system_job_run_logged(firn, replan, id, "watching stages");
}

static bool tidy(Job *job, int64_t unused) {
    (void)unused;
    return stages_tidy(job, false);
}

static void on_dropped(void *firn, int64_t id, int64_t due) {
    (void)id;
    (void)due;
    system_job_run_logged(firn, tidy, 0, "deleting a dropped stage's files");
}

bool sources_start(Job *job) {
    return job_settle(job, true) && replan(job, 0);
}

void sources_committed(Firn *firn, const Write *write) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){write->db, &arena, NULL};
    FOR_EACH (table, write->tables)
        if (is_published(catalog, *table)) watch_poke(firn->watches, *table, iceberg_publish);
    if (write->objects.count) watches_retry(firn->watches);
    FOR_EACH (id, write->objects) {
        const Object *object = object_get(catalog, *id);
        if (!object) watch_set(firn->watches, *id, NULL, NULL, NULL);
        if (!object && access(arena_printf(&arena, "%s/" STAGES_FOLDER "/%" PRId64, firn->directory, *id), F_OK) == 0)
            scheduler_set(firn->scheduler, (TimerKey){on_dropped, 0}, 0);
        if (object && (object->kind == KIND_PIPE || object_subtype(catalog, object)))
            scheduler_set(firn->scheduler, (TimerKey){on_changed, *id}, 0);
        else if (object && (object->kind == KIND_STAGE || object->kind == KIND_DATABASE || object->kind == KIND_SCHEMA))
            scheduler_set(firn->scheduler, (TimerKey){on_changed, 0}, 0);
    }
}
