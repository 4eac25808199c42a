// Who wants to know when files come and go. Files that pass through the mount are reported by it, and those of an
// outside folder by inotify; nothing polls. Any thread may call.
#pragma once

#include "session/job.h"

typedef struct Watches Watches;

// A system job. `paths` are those that came, changed or went; NULL says to look at them all.
typedef bool Follow(Job *job, int64_t id, const TextList *paths);

Watches *watches_new(Firn *firn);
void watches_stop(Watches *watches);
void watches_free(Watches *watches);

// Starts with a look at all the files. A NULL root ends the watch.
void watch_set(Watches *watches, int64_t id, const char *root, const char *prefix, Follow *follow);
IdList watches_list(Watches *watches, Arena *arena);

void watches_notify(Watches *watches, const char *root, const char *path); // NULL for a whole folder that moved
void watches_catch_up(Watches *watches);                                   // with what inotify has seen so far
bool watches_would_call(Watches *watches, const char *root, const char *path, Follow *follow); // if that file came

// For work that no file sets off: runs the system job soon, and never twice at once.
void watch_poke(Watches *watches, int64_t id, Follow *follow);
void watches_retry(Watches *watches); // those whose last system job failed
