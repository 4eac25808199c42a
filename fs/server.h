// The FUSE session: its threads, the requests in flight, and the operations.
#pragma once

#include "lineage.h"
#include "tree.h"

#define FUSE_USE_VERSION 35
#include <fuse_lowlevel.h>
#include <signal.h>

typedef struct Server Server;
typedef struct Handle Handle;

// One request while it is served. Its waiter is cancelled when its process is interrupted, and at shutdown.
typedef struct Serving {
    Server *server;
    fuse_req_t request;
    int pid;
    atomic_bool interrupted;
    Waiter waiter;
    Error error;
    FirnCall call;
    FirnLineage lineage; // of the call, after serving_identify()
    struct Serving *next;
} Serving;

struct Server {
    Tree tree;
    Lineages lineages;
    struct fuse_session *session;
    FirnServer *network; // if it listens too
    int stop_event;
    Mutex reading; // held by the one thread that waits for the kernel

    Mutex mutex; // guards what follows
    pthread_cond_t changed;
    int threads, idle, releasing, open_files;
    int64_t releasing_until;
    bool stopping;
    Serving *serving;
    Handle *handles;
    Waiter watcher;
};

extern const struct fuse_lowlevel_ops OPERATIONS;

// Serves until the mount is gone or a signal says to stop. It follows daemon_prepare().
bool server_run(Server *server);

void serving_begin(Serving *serving, fuse_req_t request);
void serving_identify(Serving *serving);  // for a call that may read or set `result.*` or `error`
fuse_req_t serving_end(Serving *serving); // call it before replying

bool handle_is_finished(uint64_t handle); // its RELEASE will change nothing that a later request could see
void handles_close_all(Server *server);
