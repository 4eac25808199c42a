// A session directory is what one user sees at the root of the mount, or in one of sessions/: the results and errors of
// their processes, and for the latter its session. At the root each operation has a session of its own. Any thread may
// call.
#pragma once

#include "frontends/file/outcome.h"
#include "session/job.h"

typedef struct SessionDirs SessionDirs;

typedef struct {
    Firn *firn;
    char *user;
    bool is_owner, borrowed;
    int holders;

    Mutex mutex;      // guards what follows
    Session *session; // NULL at the root
    Waiter *occupant; // of the call that has the session
    atomic_bool ended;
    atomic_int users; // calls that have the session, or wait for it
    Outcomes results, errors;
    Map folder_errors; // the Outcomes of each object's or feed's folder
} SessionDir;

void session_dirs_start(Firn *firn);
void session_dirs_free(SessionDirs *dirs);

// Upcalls.lend_session: shows the session in sessions/NAME while `work` runs, and returns once no call is using it.
bool session_dir_lend(Session *session, const char *name, bool (*work)(void *), void *context, Error *error);

SessionDir *session_dir_hold(const FirnCall *call);
void session_dir_release(SessionDir *dir);

// The directory's session, or a new one. Give it back with session_dir_drop_session().
Session *session_dir_session(SessionDir *dir, Waiter *waiter, Error *error);
void session_dir_drop_session(SessionDir *dir, Session *session);
bool session_dir_enter(SessionDir *dir, Session *session, Waiter *waiter, Error *error);

void session_dir_leave(SessionDir *dir, Session *session);

void session_dir_set_result(SessionDir *dir, const FirnLineage *writer, Rows *rows);
bool session_dir_result(SessionDir *dir, const FirnLineage *reader, Rows **out, Error *error); // held, or NULL

// `directory` is "" for the top directory's own files. A NULL error is a success.
void session_dir_report(SessionDir *dir, const FirnLineage *writer, const char *directory, const Error *error);
const char *error_directory(Arena *arena, const FirnCall *call);

// One operation: a job that is reading, and the object that the call names.
typedef struct {
    SessionDir *dir;
    Job job;
    Object *object;
    bool own_session;
} Operation;

bool operation_begin(Operation *op, const FirnCall *call);
bool operation_begin_in(Operation *op, const FirnCall *call, Session *session); // of session_dir_session(), or NULL
bool operation_end(Operation *op, bool ok);

// Names in the mount.
bool path_name_parse(Arena *arena, const char *text, Name *out, Error *error);
Object *path_find(Job *job, FirnKind kind, const char *name); // if the job's role can see it
const char *path_name_of(Job *job, const Object *object);
ObjectKind path_kind(FirnKind kind);

// The version that the name of a directory in at/ stands for.
bool path_version(Job *job, const Object *table, const char *text, int64_t *version);
