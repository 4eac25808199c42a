// Files that are being written into stages. Each is a temporary file, shared by all who have that path open for
// writing, until the last of them finishes. Any thread may call.
#pragma once

#include "ingest/stage/folder.h"

typedef struct Uploads Uploads;
typedef struct Upload Upload;

Uploads *uploads_new(void);
void uploads_free(Uploads *uploads);

// It starts as a copy of the file that is there, unless `empty`.
Upload *upload_join(Firn *firn, const char *root, const char *path, bool empty, Error *error);
int upload_descriptor(const Upload *upload);
// Brings it to the disk, so that it is published even if its writer is killed or firnfs crashes.
bool upload_sync(Firn *firn, Upload *upload, Error *error);
bool upload_was_synced(const Upload *upload);
bool upload_replaces(const Upload *upload); // it started empty, where there was a file with contents

// The last to leave publishes the file, unless any has left without `keep`.
bool upload_leave(Firn *firn, Upload *upload, bool keep, Error *error);

// A new descriptor for the file that is being written there, or -1. `dating` says that its time is about to be set.
int upload_open(Firn *firn, const char *root, const char *path, bool dating);

// Gives it another path in its root, or with NULL, none. False if there is no such file.
bool upload_move(Firn *firn, const char *root, const char *path, const char *to);

TextList uploads_in(Firn *firn, Arena *arena, const char *root, const char *folder); // their last names
