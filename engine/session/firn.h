// What the whole of a running engine shares. The parts above this folder are opaque here.
// Any thread may use it; each part guards itself.
#pragma once

#include "base/budget.h"
#include "base/syntax/parse.h"
#include "base/value/value.h"
#include "session/journal.h"
#include "store/store.h"

typedef struct Session Session;
struct Job;
struct Request;
struct Binder;
struct Expr;
struct Exprs;
struct Object;
struct Relation;

// The only calls that go up through the layers. Each is where SQL reaches something that is itself made of SQL's parts:
// a statement runs statements, a query reads a staged file or calls a guest function, and a procedure uses the mount.
typedef struct {
    bool (*execute)(struct Request *request, struct Job *job, const Statement *statement);
    bool (*bind_staged)(struct Binder *binder, const From *from, struct Relation *out);
    bool (*bind_guest)(struct Binder *binder, const struct Object *function, const Node *call, struct Exprs args,
                       struct Expr **scalar, struct Relation *table);
    bool (*control)(struct Job *job, Text verb);
    bool (*lend_session)(Session *session, const char *name, bool (*work)(void *), void *context, Error *error);
} Upcalls;

// The transactions in a row that have lost a stream to another consumer, and how long the longest of them took.
typedef struct {
    int count;
    int64_t stream;        // the last that was lost
    int64_t longest, last; // on time_steady()
} Losses;

#define WAREHOUSE_TIMEOUT "timeout of "  // and a warehouse's name: its key among the account's parameters
#define QUOTED_CASE_IN "quoted case in " // and the id of a database or schema, likewise

typedef struct Firn {
    Store *store;
    Clock clock;
    Zones zones;
    Journal journal;
    bool read_only, safe_csv;
    const char *directory, *mountpoint; // NULL if there is no mount
    const char *const *mappings;        // a cloud URL and its folder, again and again, and then NULL
    unsigned owner_uid;
    bool counts_calls;  // see function_counter()
    atomic_int hurried; // while the manual clock is walked forward, commits are synced once, at the end

    const Upcalls *upcalls;

    Map functions;                      // sql/plan/function.h; fixed once the engine is open
    struct Scheduler *scheduler;        // base/scheduler.h
    struct Registry *registry;          // session/client/registry.h
    struct Tasks *tasks;                // pipeline/task/runner.h
    struct Watches *watches;            // ingest/stage/watch.h
    struct Events *events;              // pipeline/event/event.h
    struct Uploads *uploads;            // frontends/file/upload.h
    struct SessionDirs *dirs;           // frontends/file/session_dir.h
    struct FailedCloses *failed_closes; // frontends/file/failed_close.h
    struct Sizes *sizes;                // frontends/file/size.h
    struct SharedTexts *texts;          // frontends/file/shared_text.h
    struct OpenFeeds *feeds;            // frontends/file/feed.h
    struct Housekeeper *housekeeper;    // session/housekeeper.h
    struct Locks *locks;                // session/lock.h
    struct FirnServer *server;          // frontends/server/server.c
    atomic_bool started;                // its timers have been set

    _Atomic int64_t defined; // the serial of the last commit that may have changed more than rows
    atomic_bool crowded;     // snapshots keep the store's log from shrinking

    // See sql/execute/memory.c.
    Budget memory;                     // TOTAL_QUERY_MEMORY_IN_KB, and what the running queries have of it
    Turnstile large_queries;           // that wait for some
    _Atomic int64_t large_query_steps; // by those that have some

    Mutex planning;   // held while the folders to watch are worked out
    Mutex delivering; // held while deliveries are carried out

    Mutex mutex;    // guards what follows
    Map parameters; // the account's
    Map sessions;   // by id
    int64_t last_session;
    Map system_jobs; // the waiters of those that are running
    Buffer upkeep;   // pipeline/schedule/compactor.c
    bool stopped;
    Losses losses; // of a session that has ended, for the one that tries again
} Firn;

static inline bool folder_is_inside(const Firn *firn, const char *folder) { // the store
    return path_is_within(folder, firn->directory);
}
