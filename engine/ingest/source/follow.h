// What each kind of source does when its files change, and where those are. The job must be reading.
#pragma once

#include "ingest/source/source.h"
#include "ingest/stage/place.h"
#include "ingest/stage/watch.h"
#include "session/owner.h"

// These fail if the object does not follow its files by itself. The job has the object's owner's current.
bool pipe_watches(Job *job, const Object *pipe, Place *out);
bool external_watches(Job *job, const Object *table, Place *out);
bool directory_watches(Job *job, const Object *table, Place *out);

Follow pipe_follow, external_follow, directory_follow, iceberg_publish;

// For a system job: gives the object, and the job its owner's current. NULL if it is gone.
static inline const Object *follow_as_owner(Job *job, int64_t id) {
    const Object *object = object_get(&job->catalog, id);
    TRY(object_is_alive(&job->catalog, object));
    job_act_as_owner(job, object);
    return object;
}

const char *volume_root(Job *job, const Object *table, bool writing); // of an Iceberg table's external volume
const char *volume_path(Job *job, const char *root, const char *path);
