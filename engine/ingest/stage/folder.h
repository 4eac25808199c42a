// The folders that stages keep their files in. Any thread may call.
//
// A root is an absolute path without symbolic links, and a path is relative to it. No link beneath a root is followed,
// so no path leaves it, and none enters the mount or another part of the store. A file is written in the root's
// WORK_FOLDER and renamed into place, so that it is whole once it is there. SQL sees no name that starts with a dot.
#pragma once

#include "base/spool.h"
#include "session/firn.h"

#include <sys/stat.h>

#define WORK_FOLDER ".firnfs"
#define DRAFTS_FOLDER "drafts-" // and a user's id: a root inside the WORK_FOLDER of a table's stage
#define STAGES_FOLDER "stages"  // in the store
#define LINKS_FOLDER "backups"  // likewise: links to staged files, while they are being copied

typedef struct {
    const char *path;
    int64_t size, modified, inode;
    bool busy; // another program has it open for writing
} StagedFile;
typedef LIST(StagedFile) StagedFiles;

bool path_is_hidden(const char *path);

// Drops empty and "." parts, and refuses "..". A slash at the end is kept.
const char *path_clean(Arena *arena, const char *path, Error *error);

// A folder outside the store as a root. It need not exist yet.
const char *folder_root(const Firn *firn, Arena *arena, const char *directory, Error *error);

// These give a descriptor, or -1. The first opens the folder that holds `path`, and points `name` at its last part.
int folder_open_parent(const Firn *firn, const char *root, const char *path, bool create, const char **name,
                       Error *error);
int folder_open(const Firn *firn, const char *root, const char *path, int flags, Error *error);
int folder_start_file(const Firn *firn, Arena *arena, const char *root, const char **temporary, Error *error);
bool folder_keep_started(const Firn *firn, const char *root, Error *error); // brings their names to the disk

// The descriptor's file must be on the disk by now.
bool folder_publish(Firn *firn, const char *root, const char *temporary, const char *path, Error *error);
// Notes on the disk that a started file is to be published at `path` after a crash. NULL takes the note back.
bool folder_pledge(const Firn *firn, const char *root, const char *temporary, const char *path, Error *error);
void folder_recover(Firn *firn, const char *root); // publishes the files that were pledged, and discards the rest
bool folder_remove(Firn *firn, const char *root, const char *path, Error *error);
void folder_discard(const Firn *firn, const char *root, const char *temporary);

bool folder_stat(const Firn *firn, const char *root, const char *path, StagedFile *out, Error *error);

// The files whose paths start with `prefix`, in order.
bool folder_list(const Firn *firn, Arena *arena, const char *root, const char *prefix, StagedFiles *out, Error *error);

// Whether a file that has just appeared is whole, as a new link to one is. Otherwise its writer's close tells.
bool file_arrived_whole(const char *path);

// Changes whenever the file does.
const char *file_stamp(Arena *arena, const StagedFile *file);
bool file_digest(Arena *arena, int descriptor, bool md5, const char **out, Error *error); // in hex
bool file_copy(int from, int to, Error *error);
// Brings a file to the disk. `touch` gives it the exact time, since the kernel's is too coarse to tell two versions
// apart.
bool file_finish(int descriptor, bool touch, Error *error);

// For a new folder beneath `root`. What is in the store is private, and what is outside goes by the umask.
mode_t folder_mode(const Firn *firn, const char *root);

bool tree_make(const char *directory, mode_t mode, Error *error); // as mkdir -p does
void tree_remove(const char *directory);
