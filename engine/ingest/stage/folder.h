// Storage in a folder of the host. Any thread may call.
//
// A root is an absolute path without symbolic links. No link beneath it is followed, so no path leaves it, and none
// enters the mount or another part of the store. A file is written in the root's WORK_FOLDER and renamed into place.
#pragma once

#include "ingest/stage/storage.h"

#include <sys/stat.h>

#define DRAFTS_FOLDER "drafts-" // and a user's id: a root inside the WORK_FOLDER of a table's stage
#define STAGES_FOLDER "stages"  // in the store
#define LINKS_FOLDER "backups"  // likewise: links to staged files, while they are being copied

Storage folder_storage(Firn *firn, const char *root);
bool storage_is_folder(const Storage *storage);

// A folder outside the store as a root. It need not exist yet.
const char *folder_root(const Firn *firn, Arena *arena, const char *directory, Error *error);

// What the mount's stages/ needs besides, and only a folder has. Links and devices are not there.
int folder_open(const Storage *folder, const char *path, int flags, Error *error); // or -1
bool folder_status(const Storage *folder, const char *path, struct stat *out, Error *error);
typedef void FolderVisit(void *context, const char *name, bool is_folder);
bool folder_visit(const Storage *folder, const char *path, FolderVisit *visit, void *context, Error *error);
bool folder_make(const Storage *folder, const char *path, Error *error);
bool folder_remove_empty(const Storage *folder, const char *path, Error *error);
bool folder_move(const Storage *from, const char *path, const Storage *to, const char *new_path, unsigned flags,
                 Error *error);
// Notes on the disk that a new file is to be published at `path` after a crash. NULL takes the note back.
bool folder_pledge(const NewFile *file, const char *path, Error *error);

bool file_copy(int from, int to, Error *error);
// Brings a file to the disk. `touch` gives it the exact time, since the kernel's is too coarse to tell two versions
// apart.
bool file_finish(int descriptor, bool touch, Error *error);

bool tree_make(const char *directory, mode_t mode, Error *error); // as mkdir -p does
void tree_remove(const char *directory);
