// Threads take turns to wait for the kernel. The one that gets a request serves it, and makes sure that another is
// waiting, so a request that blocks never holds up the rest.
#include "server.h"

#include "daemon.h"
#include "process.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { IDLE_THREADS = 24 };
#define RELEASE_PATIENCE (2 * SECOND)
#define SIGNAL_CHECK (20 * MILLISECOND)

static void on_interrupt(fuse_req_t request, void *context) {
    (void)request;
    Serving *serving = context;
    serving->interrupted = true;
    waiter_wake(&serving->server->watcher);
}

void serving_begin(Serving *serving, fuse_req_t request) {
    Server *server = fuse_req_userdata(request);
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    serving->server = server;
    serving->request = request;
    serving->pid = caller->pid;
    serving->interrupted = false;
    serving->error.code = EIO;
    serving->error.at = NOWHERE;
    serving->call = (FirnCall){.firn = server->tree.firn,
                               .uid = caller->uid,
                               .pid = caller->pid,
                               .waiter = &serving->waiter,
                               .error = &serving->error};
    waiter_init(&serving->waiter);
    fuse_req_interrupt_func(request, on_interrupt, serving);
    LOCKED(&server->mutex);
    serving->next = server->serving;
    server->serving = serving;
    if (server->stopping) waiter_cancel(&serving->waiter, "the store is being unmounted");
}

void serving_identify(Serving *serving) {
    if (serving->call.lineage) return;
    lineage_find(&serving->server->lineages, serving->pid, &serving->lineage, &(bool){0});
    serving->call.lineage = &serving->lineage;
}

fuse_req_t serving_end(Serving *serving) {
    fuse_req_interrupt_func(serving->request, NULL, NULL);
    LOCKED(&serving->server->mutex);
    Serving **link = &serving->server->serving;
    while (*link != serving) link = &(*link)->next;
    *link = serving->next;
    waiter_destroy(&serving->waiter);
    return serving->request;
}

// The kernel reports the first signal only, of whatever kind. After a harmless one, such as the SIGCHLD that a shell
// gets for a background job, the process is watched for one that matters.
static bool cancel_interrupted(Server *server) {
    bool watching = false;
    LOCKED(&server->mutex);
    for (Serving *serving = server->serving; serving; serving = serving->next) {
        if (!serving->interrupted || serving->waiter.cancelled) continue;
        if (process_wants_out(serving->pid)) waiter_cancel(&serving->waiter, "cancelled: the process was interrupted");
        watching = true;
    }
    return watching;
}

static void *watch_interrupts(void *context) {
    Server *server = context;
    while (
        waiter_sleep(&server->watcher, cancel_interrupted(server) ? time_steady() + SIGNAL_CHECK : NEVER, &(Error){0}))
        continue;
    return NULL;
}

static bool receive(Server *server, struct fuse_buf *buffer) {
    struct pollfd watched[] = {{fuse_session_fd(server->session), POLLIN, 0}, {server->stop_event, POLLIN, 0}};
    for (int size = -EAGAIN; size <= 0; size = fuse_session_receive_buf(server->session, buffer))
        if ((size != -EAGAIN && size != -EINTR) || (poll(watched, 2, -1) > 0 && watched[1].revents)) {
            eventfd_write(server->stop_event, 1);
            return false;
        }
    return true;
}

// A confined process can open nothing here, but it could still look up names, as the user who mounted the store.
static void answer(Server *server, const struct fuse_buf *buffer) {
    const struct fuse_in_header *header = buffer->mem;
    if (!header->pid || !firn_process_is_confined((int)header->pid)) {
        fuse_session_process_buf(server->session, buffer);
        return;
    }
    struct fuse_out_header refusal = {.len = sizeof refusal, .error = -EACCES, .unique = header->unique};
    ssize_t size = write(fuse_session_fd(server->session), &refusal, sizeof refusal);
    (void)size; // it fails only if nobody waits for the reply any more
}

static void *serve(void *context);

static void add_thread(Server *server) {
    pthread_t thread;
    if (!thread_start(&thread, serve, server)) return;
    pthread_detach(thread);
    server->threads++;
    server->idle++;
}

static void take_up(Server *server, bool release) {
    LOCKED(&server->mutex);
    if (!--server->idle) add_thread(server);
    server->releasing += release;
    if (release) server->releasing_until = time_wall() + RELEASE_PATIENCE;
}

// The kernel does not wait for RELEASE, which may still have a commit to make, so later requests wait for it here.
// The wait is bounded, because that commit may need a lock that only a later request can give up.
static void await_releases(Server *server) {
    LOCKED(&server->mutex);
    while (server->releasing && time_wall() < server->releasing_until)
        pthread_cond_timedwait(&server->changed, &server->mutex.raw,
                               &(struct timespec){server->releasing_until / SECOND, server->releasing_until % SECOND});
}

static bool put_down(Server *server, bool release) {
    LOCKED(&server->mutex);
    if (release && !--server->releasing) pthread_cond_broadcast(&server->changed);
    return server->idle < IDLE_THREADS && ++server->idle;
}

static void *serve(void *context) {
    Server *server = context;
    struct fuse_buf buffer = {0};
    for (bool going = true; going;) {
        mutex_lock(&server->reading);
        going = receive(server, &buffer);
        const struct fuse_in_header *header = buffer.mem;
        uint32_t operation = going ? header->opcode : 0;
        bool release =
            operation == FUSE_RELEASE && !handle_is_finished(((const struct fuse_release_in *)(header + 1))->fh);
        if (going) take_up(server, release);
        mutex_unlock(&server->reading);
        if (!going) break;
        if (operation != FUSE_RELEASE && operation != FUSE_INTERRUPT) await_releases(server);
        answer(server, &buffer);
        going = put_down(server, release);
    }
    free(buffer.mem);
    LOCKED(&server->mutex);
    server->threads--;
    pthread_cond_broadcast(&server->changed);
    return NULL;
}

static void cancel_all(Server *server) {
    LOCKED(&server->mutex);
    server->stopping = true;
    for (Serving *serving = server->serving; serving; serving = serving->next)
        waiter_cancel(&serving->waiter, "the store is being unmounted");
}

bool server_run(Server *server) {
    sigset_t signals;
    pthread_t watcher;
    daemon_signals(&signals);
    waiter_init(&server->watcher);
    mutex_init(&server->reading, LOCK_KERNEL);
    mutex_init(&server->lineages.mutex, LOCK_LINEAGES);
    mutex_init(&server->mutex, LOCK_SERVER);
    pthread_cond_init(&server->changed, NULL);
    fcntl(fuse_session_fd(server->session), F_SETFL, O_NONBLOCK);
    struct pollfd watched[] = {{server->stop_event = eventfd(0, EFD_CLOEXEC), POLLIN, 0},
                               {signalfd(-1, &signals, SFD_CLOEXEC), POLLIN, 0}};
    TRY(watched[0].fd >= 0 && watched[1].fd >= 0 && thread_start(&watcher, watch_interrupts, server));
    firn_start(server->tree.firn); // first, so that `settle` knows of what is due
    mutex_lock(&server->mutex);
    add_thread(server);
    mutex_unlock(&server->mutex);

    while (poll(watched, 2, -1) <= 0) continue;

    // Requests are still answered while tasks stop, since a procedure's process closes its files as it dies.
    cancel_all(server);
    firn_server_stop(server->network);
    server->network = NULL;
    firn_stop(server->tree.firn);
    eventfd_write(server->stop_event, 1);
    mutex_lock(&server->mutex);
    while (server->threads) pthread_cond_wait(&server->changed, &server->mutex.raw);
    mutex_unlock(&server->mutex);
    waiter_cancel(&server->watcher, "stopped");
    pthread_join(watcher, NULL);
    handles_close_all(server);
    close(watched[0].fd);
    close(watched[1].fd);
    return true;
}
