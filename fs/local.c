// Each client has a thread that reads its socket, and another while a message runs. So the first sees it hang up.
#include "local.h"

#include "commands.h"
#include "daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "sql.socket"

typedef struct Peer {
    Local *local;
    int socket;
    pthread_t reader, runner;
    atomic_bool gone;
    FirnWriter *client;
    Waiter waiter;
    Error error;
    ChannelMessage message;
    struct Peer *next;
} Peer;

struct Local {
    Firn *firn;
    int folder, listener;
    int departure; // an eventfd, by which a reader says that it is done
    bool transient;
    int last_socket;
    Peer *peers; // the main thread's own
};

// An address holds only a short path, so a long one goes through the folder's descriptor.
static struct sockaddr_un address_in(const char *store, int folder) {
    struct sockaddr_un address = {AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s/" SOCKET_NAME, store) >= (int)sizeof address.sun_path)
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    return address;
}

int local_connect(const char *store) {
    int folder = open(store, O_PATH | O_DIRECTORY | O_CLOEXEC),
        channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(store, folder);
    bool ok = channel >= 0 && connect(channel, (struct sockaddr *)&address, sizeof address) == 0 &&
              recv(channel, &(char){0}, 1, 0) == 1;
    if (folder >= 0) close(folder);
    if (!ok && channel >= 0) close(channel);
    return ok ? channel : -1;
}

static void *run_message(void *context) {
    Peer *peer = context;
    SCOPED_BUFFER(bytes);
    ChannelMessage piece = {0};
    channel_run(peer->client, &peer->message, &peer->waiter, &peer->error);
    for (;; bytes.size = 0) {
        if (!firn_client_receive(peer->client, sizeof piece.text, &bytes, &peer->error)) {
            shutdown(peer->socket, SHUT_RDWR);
            return NULL;
        }
        if (!bytes.size) break;
        memcpy(piece.text, bytes.data, piece.size = (uint32_t)bytes.size);
        if (send(peer->socket, &piece, sizeof piece, MSG_NOSIGNAL) < 0) return NULL;
    }
    peer->message.size = 0;
    send(peer->socket, &peer->message, sizeof peer->message, MSG_NOSIGNAL);
    return NULL;
}

static void *read_messages(void *context) {
    Peer *peer = context;
    ChannelMessage next;
    bool running = false;
    for (ssize_t size = 1; size > 0;) {
        size = recv(peer->socket, &next, sizeof next, 0);
        if (size == sizeof(int64_t)) {
            send(peer->socket, &(int64_t){firn_client_progress(peer->client)}, sizeof(int64_t),
                 MSG_NOSIGNAL | MSG_DONTWAIT);
            continue;
        }
        if (running && size != sizeof next) waiter_cancel(&peer->waiter, "the statement was cancelled");
        if (running) {
            pthread_join(peer->runner, NULL);
            waiter_destroy(&peer->waiter);
            running = false;
        }
        if (size != sizeof next) continue;
        peer->message = next;
        waiter_init(&peer->waiter);
        if (!(running = thread_start(&peer->runner, run_message, peer))) break;
    }
    firn_writer_close(peer->client);
    peer->gone = true;
    eventfd_write(peer->local->departure, 1);
    return NULL;
}

static void admit(Local *local, int channel) {
    struct ucred who;
    Peer *peer = memory_alloc(sizeof *peer);
    *peer = (Peer){local, channel, .next = local->peers};
    if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}) == 0)
        peer->client =
            firn_write_client(&(FirnCall){.firn = local->firn, .uid = who.uid, .pid = who.pid, .error = &peer->error});
    if (peer->client && send(channel, "", 1, MSG_NOSIGNAL) == 1 && thread_start(&peer->reader, read_messages, peer)) {
        local->peers = peer;
        return;
    }
    if (peer->client) firn_writer_close(peer->client);
    close(channel);
    free(peer);
}

Local *local_start(Firn *firn, const char *store, int first) {
    Local *local = memory_alloc(sizeof *local);
    *local = (Local){firn,
                     open(store, O_PATH | O_DIRECTORY | O_CLOEXEC),
                     socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                     eventfd(0, EFD_CLOEXEC),
                     first >= 0,
                     -1};
    struct sockaddr_un address = address_in(store, local->folder);
    unlinkat(local->folder, SOCKET_NAME, 0); // of a daemon that was killed
    if (local->listener < 0 || bind(local->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        fchmodat(local->folder, SOCKET_NAME, 0600, 0) != 0 || listen(local->listener, SOMAXCONN) != 0) {
        if (first < 0)
            complain("'firnfs sql' will not reach this store, since it cannot hold a socket: %s", strerror(errno));
        if (local->listener >= 0) close(local->listener);
        local->listener = -1;
    }
    if (first >= 0) admit(local, first);
    return local;
}

static void see_off(Local *local, bool all) {
    for (Peer **link = &local->peers, *peer; (peer = *link);) {
        if (!all && !peer->gone) {
            link = &peer->next;
            continue;
        }
        if (all) shutdown(peer->socket, SHUT_RDWR);
        pthread_join(peer->reader, NULL);
        *link = peer->next;
        if (local->transient && !local->peers)
            local->last_socket = peer->socket;
        else
            close(peer->socket);
        free(peer);
    }
}

void local_run(Local *local) {
    enum { SIGNALS, DEPARTURES, ARRIVALS };
    sigset_t signals;
    daemon_signals(&signals);
    struct pollfd watched[] = {
        {signalfd(-1, &signals, SFD_CLOEXEC), POLLIN}, {local->departure, POLLIN}, {local->listener, POLLIN}};
    while (!watched[SIGNALS].revents && (local->peers || !local->transient)) {
        if (poll(watched, COUNT_OF(watched), -1) <= 0) continue;
        int channel = watched[ARRIVALS].revents ? accept4(local->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
        if (channel >= 0) admit(local, channel);
        if (watched[DEPARTURES].revents) {
            eventfd_read(local->departure, &(eventfd_t){0});
            see_off(local, false);
        }
    }
    if (local->listener >= 0) {
        unlinkat(local->folder, SOCKET_NAME, 0);
        close(local->listener);
    }
    see_off(local, true);
    close(watched[SIGNALS].fd);
}

void local_free(Local *local) {
    if (local->last_socket >= 0) close(local->last_socket);
    close(local->departure);
    close(local->folder);
    free(local);
}
