// The writes that have failed at their close. A shell does not hear of that, so each is trouble in `status` until the
// next good write to its file. Any thread may call.
//
// They are also kept in a plain file of the store. Like the log, it is not in the database, since a write often fails
// because that is locked.
#pragma once

#include "engine.h"

typedef struct FailedCloses FailedCloses;

FailedCloses *failed_closes_open(const char *store, bool writable); // reads what earlier mounts have left
void failed_closes_free(FailedCloses *closes);

// A file that is written.
typedef struct {
    const char *path;    // as the log has it
    const char *session; // if the file is a session's own `sql` or `ctl`
    FirnKind kind;       // of the object whose folder it is in; FIRN_NOTHING if it needs none to exist
    const char *object, *feed;
} WrittenFile;

void failed_closes_add(FailedCloses *closes, const WrittenFile *file, const char *user, int64_t now,
                       const Error *error);
void failed_closes_clear(FailedCloses *closes, const WrittenFile *file);
// The failures of a session that has ended pass to the root's files.
void failed_closes_leave_session(FailedCloses *closes, const char *session);

typedef struct {
    WrittenFile file;
    const char *user, *reason;
    int64_t time;
} FailedClose;
typedef LIST(FailedClose) FailedCloseList;

FailedCloseList failed_closes_list(FailedCloses *closes, Arena *arena); // the oldest first
