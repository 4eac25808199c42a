// The table of connections, and the thread that ends those whose clients have gone.
#include "frontends/server/connection.h"

#include <nettle/memops.h>
#include <stdio.h>
#include <xxhash.h>

enum { TOKEN_SIZE = 80, MARK_SIZE = 8, GATES = 16 };
#define TICK (250 * MILLISECOND)
#define RECONNECT_GRACE (2 * SECOND)
#define FAILURE_DELAY (250 * MILLISECOND) // for each failure in a row

typedef struct {
    Connection connection; // first, so that it leads back to the entry
    int holders;           // the table is one, while it is listed
    bool listed;
    char token[TOKEN_SIZE], master[TOKEN_SIZE];
    int64_t issued, used;
    int64_t socket, closed; // and when that closed, or 0
} Entry;

// The passwords of one name from one address are hashed one at a time, in the order of their coming. That bounds the
// rate of guesses, and the memory that hashing takes. A wrong one waits out its delay outside, and so holds nobody up.
typedef struct {
    Turnstile turn;
    int failures; // in a row
} Gate;

struct Connections {
    FirnServer *server;
    char mark[MARK_SIZE + 1]; // with which all its tokens start
    Gate gates[GATES];
    pthread_t reaper;
    Waiter waiter;

    Mutex mutex; // guards what follows, and the entries
    Map by_token, by_master;
    int count;
};

bool connection_is_owners_password(const FirnServer *server, const char *password) {
    size_t size = strlen(server->password);
    return strlen(password) == size && memeql_sec(password, server->password, size);
}

Verdict connection_authenticate(FirnServer *server, Credentials given, Arena *arena, Login *login, Error *error) {
    enum { MOST_DELAYS = 8 };
    // This password is too long to guess, so it needs no gate.
    if (text_is(text_of(given.name), server->owner) && connection_is_owners_password(server, given.password)) {
        login->user = server->owner;
        login->is_owner = true;
        return client_admits(server->firn, 0, given.from, error) ? LOGIN_GOOD : LOGIN_BLOCKED;
    }
    const char *key =
        arena_printf(arena, "%s %s", address_text(arena, given.from), text_upper_ascii(arena, text_of(given.name)));
    Gate *gate = &server->connections->gates[XXH3_64bits(key, strlen(key)) % GATES];
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    if (!turnstile_enter(&gate->turn, &waiter, NEVER, error)) return LOGIN_FAILED;
    int64_t started = time_steady();
    Verdict verdict = client_authenticate(server->firn, given, arena, login, error);
    gate->failures = verdict == LOGIN_WRONG ? MIN(gate->failures + 1, MOST_DELAYS) : 0;
    // The delay covers the hashing, so it does not tell whether the user exists.
    int64_t until = started + gate->failures * FAILURE_DELAY;
    turnstile_leave(&gate->turn);
    while (time_steady() < until) waiter_sleep(&waiter, until, &(Error){0});
    return verdict;
}

static bool count_in(Connections *all, int change) {
    LOCKED(&all->mutex);
    if (all->count + change > REMOTE_SESSION_LIMIT) return false;
    all->count += change;
    return true;
}

Connection *connection_open(FirnServer *server, const Login *login, Error *error) {
    if (!count_in(server->connections, 1))
        return FAIL_NULL(error, EMFILE, NOWHERE, "there are already %d sessions, which is the limit",
                         REMOTE_SESSION_LIMIT);
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    Session *session = client_connect(server->firn, login, &waiter, error);
    if (!session) {
        count_in(server->connections, -1);
        return NULL;
    }
    session->find_result = server->find_result;
    Entry *entry = memory_alloc(sizeof *entry);
    *entry = (Entry){{server, session}, .holders = 1};
    return &entry->connection;
}

static int count_holder(Connection *connection, int change) {
    LOCKED(&connection->server->connections->mutex);
    Entry *entry = (Entry *)connection;
    return entry->holders += change;
}

Connection *connection_hold(Connection *connection) {
    count_holder(connection, 1);
    return connection;
}

void connection_release(Connection *connection) {
    if (!connection || count_holder(connection, -1)) return;
    client_close(connection->session);
    count_in(connection->server->connections, -1);
    free(connection);
}

Connection *connection_find(FirnServer *server, const char *token, bool master, int64_t socket, TokenState *state) {
    Connections *all = server->connections;
    LOCKED(&all->mutex);
    Entry *entry = map_get(master ? &all->by_master : &all->by_token, text_of(token));
    int64_t now = time_steady();
    *state = !entry ? (strncmp(token, all->mark, MARK_SIZE) == 0 ? TOKEN_ENDED : TOKEN_FOREIGN)
             : !master && now - entry->issued > server->session_timeout / 4 ? TOKEN_EXPIRED
                                                                            : TOKEN_GOOD;
    if (*state != TOKEN_GOOD) return NULL;
    entry->holders++;
    entry->used = now;
    entry->socket = socket;
    entry->closed = 0;
    return &entry->connection;
}

static void list_under(Connections *all, Map *map, Entry *entry, char *token, Arena *arena) {
    map_remove(map, text_of(token));
    snprintf(token, TOKEN_SIZE, "%s%s", all->mark, random_token(arena));
    *map_slot(map, text_of(token)) = entry;
}

// Threads that share a session may each ask for a renewal, so a token that is still good stays.
Tokens connection_issue_tokens(Connection *connection, Arena *arena) {
    Connections *all = connection->server->connections;
    Entry *entry = (Entry *)connection;
    LOCKED(&all->mutex);
    if (!*entry->master) {
        list_under(all, &all->by_master, entry, entry->master, arena);
        entry->listed = true;
        entry->holders++;
        waiter_wake(&all->waiter);
    }
    entry->used = time_steady();
    if (entry->listed && (!*entry->token || entry->used - entry->issued > all->server->session_timeout / 4)) {
        list_under(all, &all->by_token, entry, entry->token, arena);
        entry->issued = entry->used;
    }
    return (Tokens){arena_text(arena, entry->token), arena_text(arena, entry->master)};
}

void connection_end(Connection *connection) {
    Connections *all = connection->server->connections;
    Entry *entry = (Entry *)connection;
    LOCKED(&all->mutex);
    if (!entry->listed) return;
    map_remove(&all->by_token, text_of(entry->token));
    map_remove(&all->by_master, text_of(entry->master));
    entry->listed = false;
    entry->holders--;
    assert(entry->holders > 0); // the caller is one
}

static void note_closed(void *value, void *socket) {
    Entry *entry = value;
    if (entry->socket == *(int64_t *)socket) entry->closed = time_steady();
}

void connections_note_closed(Connections *all, int64_t socket) {
    LOCKED(&all->mutex);
    map_each(&all->by_master, note_closed, &socket);
}

typedef struct {
    Arena *arena;
    bool stopping;
    LIST(Connection *) idle, dropped; // held
} Sweep;

static void inspect(void *value, void *context) {
    Entry *entry = value;
    Sweep *sweep = context;
    int64_t now = time_steady();
    if (entry->holders > 1) entry->used = now; // a statement of its own is running
    if (sweep->stopping || now - entry->used > entry->connection.server->session_timeout) {
        entry->holders++;
        PUSH(sweep->arena, sweep->idle, &entry->connection);
    } else if (entry->closed && now - entry->closed > RECONNECT_GRACE && entry->holders == 1) {
        entry->holders++;
        PUSH(sweep->arena, sweep->dropped, &entry->connection);
    }
}

// Gives whether any connection is left.
static bool reap(Connections *all, bool stopping) {
    SCOPED_ARENA(arena);
    Sweep sweep = {&arena, stopping};
    mutex_lock(&all->mutex);
    map_each(&all->by_master, inspect, &sweep);
    bool any = all->by_master.count > (size_t)sweep.idle.count;
    mutex_unlock(&all->mutex);
    FOR_EACH (connection, sweep.idle) {
        connection_end(*connection);
        connection_release(*connection);
    }
    FOR_EACH (connection, sweep.dropped) {
        session_give_way((*connection)->session, "its client had disconnected, and others were waiting for it");
        connection_release(*connection);
    }
    return any;
}

static void *run_reaper(void *context) {
    Connections *all = context;
    while (waiter_sleep(&all->waiter, reap(all, false) ? time_steady() + TICK : NEVER, &(Error){0})) continue;
    return NULL;
}

Connections *connections_start(FirnServer *server) {
    SCOPED_ARENA(arena);
    Connections *all = memory_alloc(sizeof *all);
    all->server = server;
    memcpy(all->mark, random_token(&arena), MARK_SIZE);
    for (int i = 0; i < GATES; i++) turnstile_init(&all->gates[i].turn);
    mutex_init(&all->mutex, LOCK_CONNECTIONS);
    waiter_init(&all->waiter);
    if (thread_start(&all->reaper, run_reaper, all)) return all;
    free(all);
    return NULL;
}

void connections_stop(Connections *all) {
    if (!all) return;
    waiter_cancel(&all->waiter, "stopped");
    pthread_join(all->reaper, NULL);
    reap(all, true);
    assert(!all->count);
    map_free(&all->by_token);
    map_free(&all->by_master);
    waiter_destroy(&all->waiter);
    free(all);
}
