// Locations such as @stage/path, as parts of a storage. The job must be reading.
#pragma once

#include "ingest/stage/bucket.h"
#include "ingest/stage/folder.h"
#include "ingest/stage/url.h"
#include "session/job.h"

typedef struct {
    const Object *holder; // the stage, or the table whose stage it is; NULL for a user's stage or a URL
    Storage storage;
    const char *prefix;
    const char *label;                 // what comes before a path in LIST and in COPY's result
    const char *key;                   // and in the record of what has been loaded
    const char *within;                // and in METADATA$FILENAME
    const char *format, *copy_options; // the holder's, as text
    bool trims_prefix;                 // a PATTERN sees only what follows the folders of the prefix
    Bounds *bounds;                    // of the paths beneath the root
} Place;

bool place_find(Job *job, Location location, bool writing, Place *out);
// For COPY, whose options may name the STORAGE_INTEGRATION of a URL.
bool place_find_with(Job *job, Location location, Options options, bool writing, Place *out);

// `holder` is a stage, a table, or NULL for the user.
bool place_of(Job *job, const Object *holder, bool writing, Place *out);

// A file or folder of the user's own, for a statement that reads or writes it with the daemon's rights.
const char *local_path(Job *job, const char *path, const char *statement);

// The files at the place, or those of `names` that exist, if they match the regular expression.
bool place_list(Job *job, const Place *place, const TextList *names, const char *pattern, StagedFiles *out);
