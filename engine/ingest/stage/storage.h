// Where a stage keeps its files. A folder is the one kind (ingest/stage/folder.h). The calls ask for no more than
// an object store has: files appear whole, and are neither changed nor renamed. Any thread may call.
//
// A path is relative to the root. A file that is not there fails with ENOENT. SQL sees no name that starts with a dot.
#pragma once

#include "base/spool.h"
#include "session/firn.h"

#define WORK_FOLDER ".firnfs" // in a root, for files that have not been published

typedef struct {
    const char *path;
    int64_t size, modified;
    const char *stamp; // a word that changes whenever the file does
    int64_t identity;  // what it keeps if it is renamed, and a copy of it does not have; or 0
    bool busy;         // another program is writing it
} StagedFile;
typedef LIST(StagedFile) StagedFiles;

typedef struct Storage {
    const struct StorageKind *kind;
    Firn *firn;
    const char *root; // by which storage_at() finds it again
} Storage;

// A file on its way in. It is written through a descriptor of the daemon's own, and has a temporary path.
typedef struct {
    Storage storage;
    int descriptor;
    const char *temporary;  // NULL once the file is no longer this one's to discard
    const char *local_path; // whose deletion also discards it, or NULL
} NewFile;

typedef struct StorageKind {
    // The files whose paths start with `prefix`, in order.
    bool (*list)(const Storage *, Arena *, const char *prefix, StagedFiles *out, Error *);
    bool (*stat)(const Storage *, Arena *, const char *path, StagedFile *out, Error *);
    bool (*is_folder)(const Storage *); // its root is, rather than the start of a name
    // A descriptor of the file or of a local copy, in which the caller may seek; or -1.
    int (*open)(const Storage *, const char *path, Error *);
    bool (*remove)(const Storage *, const char *path, Error *);

    bool (*start)(NewFile *, Arena *, Error *);
    // Stores what has been written. With `lasting`, stat() finds it under its temporary path after a crash too.
    bool (*finish)(const NewFile *, bool lasting, Error *);
    // Fails now where publish() would later, as far as that can be known.
    bool (*prepare)(const Storage *, const char *path, bool *exists, Error *);
    bool (*publish)(const Storage *, const char *temporary, const char *path, Error *);
    void (*discard)(const Storage *, const char *temporary);
    void (*recover)(const Storage *); // at a mount: clears up what a crash left unpublished
} StorageKind;

static inline bool storage_stat(const Storage *s, Arena *arena, const char *path, StagedFile *out, Error *error) {
    return s->kind->stat(s, arena, path, out, error);
}
static inline int storage_open(const Storage *s, const char *path, Error *error) {
    return s->kind->open(s, path, error);
}
static inline bool storage_remove(const Storage *s, const char *path, Error *error) {
    return s->kind->remove(s, path, error);
}
const char *storage_md5(const Storage *storage, Arena *arena, const char *path, Error *error); // in hex; or NULL

// It must be closed, even if it fails to start. That discards it unless it has been published.
bool new_file_start(NewFile *file, const Storage *storage, Arena *arena, Error *error);
bool new_file_publish(NewFile *file, const char *path, Error *error);
void new_file_close(NewFile *file);

bool path_is_hidden(const char *path);
// Drops empty and "." parts, and refuses "..". A slash at the end is kept.
const char *path_clean(Arena *arena, const char *path, Error *error);

bool file_digest(Arena *arena, int descriptor, bool md5, const char **out, Error *error); // in hex
