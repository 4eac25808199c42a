// A desk is what one user sees at the root of the mount, or in one of sessions/: the last result, the last errors,
// and for the latter its session. At the root each operation has a session of its own.
#pragma once

#include "engine.h"
#include "session/job.h"

typedef struct Desks Desks;

typedef struct {
    Firn *firn;
    char *user;
    bool is_owner, borrowed;
    int holders;

    pthread_mutex_t mutex; // guards what follows
    Session *session;      // NULL at the root
    Waiter *occupant;      // of the call that has the session
    atomic_bool ended;
    atomic_int users; // calls that have the session, or wait for it
    Rows *result;
    Map errors; // by directory
} Desk;

void desks_start(Firn *firn);
void desks_free(Desks *desks);

Desk *desk_hold(const FirnCall *call);
void desk_release(Desk *desk);

// The desk's session, or a new one. Give it back with desk_drop_session().
Session *desk_session(Desk *desk, Waiter *waiter, Error *error);
void desk_drop_session(Desk *desk, Session *session);
bool desk_enter(Desk *desk, Session *session, Waiter *waiter, Error *error);

void desk_leave(Desk *desk, Session *session);

void desk_set_result(Desk *desk, Rows *rows);
Rows *desk_result(Desk *desk); // held

// `directory` is "" for the desk's own files. A NULL error is a success.
void desk_report(Desk *desk, const char *directory, const Error *error);
const char *desk_directory(Arena *arena, const FirnCall *call);

// One operation: a job that is reading, and the object that the call names.
typedef struct {
    Desk *desk;
    Job job;
    Object *object;
} Visit;

bool visit_begin(Visit *visit, const FirnCall *call);
bool visit_end(Visit *visit, bool ok);

// Names in the mount.
bool path_name_parse(Arena *arena, const char *text, Name *out, Error *error);
const char *path_name_of(Job *job, const Object *object);
ObjectKind path_kind(FirnKind kind);

// The version that the name of a directory in at/ stands for.
bool path_version(Job *job, const Object *table, const char *text, int64_t *version);
