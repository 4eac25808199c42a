// Who is acting. Every check of a privilege goes by the job's authority, and none asks the session.
//
// A statement, or an operation on a file, starts with its session's user and chosen roles. They are held against the
// catalog when the job takes its first snapshot, so a role that was revoked, or a user who was disabled, counts for
// nothing from the next statement on.
//
// Stored code borrows the authority of the role that owns it: a view, policy, default or function while it is bound,
// and each of its calls again while it runs; a procedure, task, alert, pipe or dynamic table for all its statements.
// A borrowed authority has no secondary roles. Names in it mean what they mean in the code's own schema.
//
//   ann, as ANALYST, runs SELECT * FROM v     user ann, role ANALYST, her session's temporary objects
//   v, which HR owns, reads t                 user ann, role HR, borrowed; ann's temporary t is not seen
//   t's policy asks for CURRENT_ROLE()        ANALYST, since a policy asks who is reading: `Job.reader`
#pragma once

#include "session/roles.h"

// A user is an id in the catalog, or one of these. A Unix user whom the catalog lacks has a number below them.
enum {
    USER_SYSTEM = 0, // tasks, alerts and refreshes, which nobody started
    USER_OWNER = -1, // who opened the store, and holds every role
};

#define ALL_ROLES "ALL"

typedef struct Authority {
    int64_t user;
    int64_t role; // which owns what is created; 0 has no privilege at all
    // ALL_ROLES, or some ids with a space after each. NULL until the user chooses: all of the user's roles then count,
    // also for creating, since files have no USE ROLE.
    const char *secondary;
    int64_t temporaries;      // the `session` of the temporary objects that it sees and makes
    int64_t database, schema; // where it looks for names; 0 if there is none
    int64_t transplant;       // the code that it is lent to, if another role cloned that: session/transplant.h
    bool borrowed;            // the role is that of an object's owner, and need not be the user's
    bool reaches_host;        // it may name the daemon's files, and have it run programs unconfined
    bool off_host;            // it is lent to a procedure that must not reach the host, whoever the user is
} Authority;

// How a session's user came in.
typedef struct Identity {
    const char *name;
    int64_t user; // whose password or key was given; 0 for a Unix user, who is looked for by name each time
    bool remote;
} Identity;

const Object *identity_find_user(const Catalog *catalog, Identity who); // NULL if the catalog has none
int64_t identity_user_id(Identity who, const Object *user);             // for `Authority.user`

// Takes from a session's authority what its user no longer holds.
void authority_verify(Authority *authority, const Catalog *catalog, Identity who);

// Whether one who holds `roles` has a claim to what `other` did: it is the same user's own, or that of code which one
// of those roles owns.
bool authority_answers_for(const Authority *authority, IdList roles, const Authority *other);

bool user_is_enabled(const Catalog *catalog, const Object *user); // which may be NULL
