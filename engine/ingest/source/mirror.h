// Tables whose rows follow files. A file's rows have consecutive ids, which a memo keeps beside the file's stamp, so
// that they can be deleted when it changes or goes. Streams and time travel then work as on any table.
#pragma once

#include "ingest/stage/place.h"
#include "store/table.h"

typedef struct {
    const char *key, *stamp;
    const StagedFile *staged;
    IdList deleted; // the places of its rows that are left out, from 0
} MirroredFile;

typedef struct Mirror {
    Job *job;
    Table *table;
    LIST(MirroredFile) files; // that are there
    TextList keys;            // of others that may have been

    // Failing with EINVAL or ENOENT sets the one file aside, unless the mirror is `strict`.
    bool (*read)(const struct Mirror *mirror, const MirroredFile *file, Rows *out);
    void *context;
    bool strict;
    Rows *report; // may be NULL
} Mirror;

#define MIRROR_REPORT "file status description"

void mirror_add_known(Mirror *mirror, const char *prefix); // to `keys`: all that it has rows for

// Fills `files` and `keys` from those paths of a place, or from all beneath its prefix.
bool mirror_list(Mirror *mirror, const Place *place, const TextList *paths, const char *pattern);

bool mirror_sync(const Mirror *mirror);

// A system job that takes the write lock only if something has changed. `prepare` fills a Mirror for the table.
typedef bool PrepareMirror(Mirror *mirror, const char *prefix, const TextList *paths);
bool mirror_follow(Job *job, int64_t id, const TextList *paths, PrepareMirror *prepare);

// The same at once, as the table's owner, in a job that is writing.
bool mirror_refresh(Job *job, const Object *table, const char *prefix, PrepareMirror *prepare, Rows *report);
