// Tables whose rows follow files. A file's rows have consecutive ids, which a memo keeps beside the file's stamp, so
// that they can be deleted when it changes or goes. Streams and time travel then work as on any table.
#pragma once

#include "ingest/stage/place.h"
#include "store/table.h"

typedef struct {
    const char *key, *stamp;
    const StagedFile *staged;
    IdList deleted; // the places of its rows that are left out, from 0

    // What reading it found.
    bool was_read;
    int64_t row_count;
    const char *failure; // why it is left out, or NULL
} MirroredFile;

typedef struct Mirror Mirror;

// The files are listed and read first. The table is written only after that, and only if something has changed.
typedef struct {
    bool (*prepare)(Mirror *); // from the catalog, touching no file
    bool (*list)(Mirror *);    // fills `files` and `keys`
    // Failing with EINVAL or ENOENT sets the one file aside, unless the source is `strict`.
    bool (*read)(Mirror *, const MirroredFile *file, Rows *out);
    void (*adopt)(const Mirror *, const Object *table); // if it has this, the table's columns follow the files too
    bool strict;
} MirrorSource;

struct Mirror {
    const MirrorSource *source;
    Job *caller; // whose transaction it is
    Job job;     // as the table's owner, for all but the writing
    Table *table;
    const char *prefix;    // of the files to look at, or NULL
    const TextList *paths; // or just those
    void *context;

    LIST(MirroredFile) files; // that are there
    TextList keys;            // of others that may have been
    Rows *rows;               // of the files that were read, in order
    Rows *report;             // may be NULL
};

#define MIRROR_REPORT "file status description"

void mirror_add_known(Mirror *mirror, const char *prefix);           // to `keys`: all that it has rows for
bool mirror_list(Mirror *mirror, Place *place, const char *pattern); // for a source whose files are staged

bool mirror_refresh(Job *job, const MirrorSource *source, int64_t table, const char *prefix, const TextList *paths,
                    Rows *report);
bool mirror_check(Job *job, const MirrorSource *source, const Object *table); // its definition, touching no file
