// One statement, or one operation on a file, in a session that the caller holds.
//
// A job starts with no connection. job_read() gives it a snapshot, with its transaction's changes on top.
// job_write_rows() lets it add to those, and job_write() gives it the write lock where that is only for a moment.
// job_finish() keeps or undoes what it wrote, and commits if no transaction is open.
#pragma once

#include "base/syntax/parse.h"
#include "session/session.h"
#include "store/state.h"

// Names that mean something beyond the catalog: a script's variables, or the values of USING.
typedef struct Binds {
    bool (*find)(const struct Binds *binds, const Name *name, Type *type, Value *value);
    // With array binds, a VALUES of one row stands for `batch` rows. The binder says which it is at, or else -1.
    int batch, *row;
    bool (*assign)(const struct Binds *binds, const char *name, Type type, Value value); // only a script's has it
} Binds;

// A PUT or GET that a driver carries out, since the files are on its machine.
typedef struct {
    Arena *arena; // in which the rest is made
    bool planned, upload;
    const char *local;         // as it was written, less file://
    const char *root, *prefix; // ingest/stage/place.h
    TextList paths;            // of the files to get
    bool compress;
    const char *source_compression;
} Transfer;

typedef struct {
    void (*release)(void *);
    void *thing;
} Deferred;

// The roles that were active for an authority at a commit (session/access.h).
typedef struct {
    int64_t serial;
    int64_t user;
    int64_t role;
    const char *secondary;
    IdList roles;
} KnownRoles;

typedef struct Job {
    Firn *firn;
    Session *session;
    Waiter *waiter;
    Error *error;
    Arena *arena;
    Catalog catalog;
    Authority current; // that it acts with; inside a view, its owner's
    Authority reader;  // that of its statement, whom a policy takes to be asking
    bool verified;     // both have been held against the catalog
    KnownRoles active_roles;
    int64_t now;
    int64_t ticks; // what its SQL adds to `now`, once it `shows_time`
    bool shows_time;
    const Zone *zone;
    const Binds *binds;
    Text statement; // that it runs, if any
    Activity *activity;
    Transfer *transfer; // where a driver's own PUT or GET leaves its plan; else NULL
    Profile *profile;   // of its statement, or NULL

    const struct Refreshing *refreshing; // sql/bind/binder.h

    int64_t evaluations;  // of expressions, so far
    int view_depth;       // of views being bound at other moments
    bool finds_all_names; // without USAGE on their databases and schemas, as one who manages grants does
    bool bookkeeping;     // what it writes need not be synced
    bool reads_unsynced;  // it shows nobody the rows that it sees, so they need not be on the disk yet
    int64_t lock_wait;    // how long it waits for the write lock, if not for LOCK_TIMEOUT
    StoreState state;     // the last commit that it sees
    int64_t nonce;        // of the transaction that it wrote in
    bool reads_protected; // it has bound a secure object or a policy, so its errors may quote what others cannot see
    bool conceals;        // and one that its reader does not own (sql/bind/fence.h)
    IdList renewals;      // streams that it found empty

    struct Job *outer;         // that it works within: session/system_job.h
    struct Claimant *claimant; // session/locking.h
    struct Guest *guests;      // pipeline/script/function.h
    struct Child *helper;      // ingest/stage/arrow.h
    Arena own_arena;
    LIST(Deferred) deferred;
    bool saved;
    Savepoint savepoint;
    TransactionMark mark;
    int streams_before;
    bool pinned_before;
} Job;

#define BRIEF_WAIT (50 * MILLISECOND) // the `lock_wait` of work that can as well be done later

void job_start(Job *job, Session *session, Waiter *waiter, Error *error);
void job_take_authority(Job *job);   // from its session, as job_start() does
void job_verify_authority(Job *job); // once it has a snapshot

bool job_read(Job *job);
// Both do nothing for a job that is writing already. The first is for work of any length, which must have its locks.
// The second is for a short change that is to see no other: unless its transaction may last, it takes the write lock.
bool job_write_rows(Job *job);
bool job_write(Job *job);
bool job_park(Job *job); // gives up its connection; what it wrote is kept

int64_t job_lock_deadline(Job *job); // on time_steady()

// Ends the job's use of the store, as job_finish() does, and keeps its arena. It may read or write again.
bool job_settle(Job *job, bool ok);
bool job_finish(Job *job, bool ok);
// Undoes its work and gives up its connection, but keeps its transaction's locks.
void job_start_over(Job *job);

// Forgets the streams that the job was first to look at, so that it can start again on a later snapshot.
void job_forget_streams(Job *job);

void job_show_time(Job *job); // before its SQL reads the clock

bool job_check(Job *job);         // fails once the job is cancelled or its connection has failed
bool job_require_alive(Job *job); // fails in a doomed transaction

bool job_require_writing(Job *job); // for functions that write, wherever a statement did not foresee it

Rows *job_rows(Job *job, Fields fields);

// Releases something when the job finishes.
void job_defer(Job *job, void (*release)(void *), void *thing);
Rows *job_keep_rows(Job *job, Rows *rows);

#define JOB_FAIL(job, at, ...) FAIL_AT((job)->error, EINVAL, at, __VA_ARGS__)
#define JOB_NULL(job, at, ...) FAIL_NULL((job)->error, EINVAL, at, __VA_ARGS__)
