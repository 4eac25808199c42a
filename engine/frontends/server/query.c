// The tables of the queries, and what keeps them from growing. A large result has a scratch file, so fewer of those
// are kept. The ids of requests outlast their queries.
#include "frontends/server/query.h"

#include <xxhash.h>

enum { SMALL_KEPT = 4096, LARGE_KEPT = 256, REQUESTS_KEPT = 65536 };

typedef struct Entry {
    RemoteQuery query; // first, so that it leads back to the entry
    int holders;
    bool ended;
    XXH128_hash_t request;
    WaitQueue waiting;
    struct Entry *older, *newer; // in the one list that holds it
    struct Shelf *shelf;
} Entry;

typedef struct Shelf {
    Entry *oldest, *newest;
    int count;
} Shelf;

struct Queries {
    Mutex mutex;    // guards what follows, and the entries
    Map by_name;    // ids and secrets, which differ in length
    Map by_request; // where the query has gone, this struct stands in its place
    Shelf running, small, large;
    XXH128_hash_t requests[REQUESTS_KEPT];
    size_t request_count;
    bool stopping;
    WaitQueue draining;
};

Queries *queries_new(void) {
    Queries *all = memory_alloc(sizeof *all);
    mutex_init(&all->mutex, LOCK_QUERIES);
    return all;
}

// NULL takes it off.
static void move_to(Entry *entry, Shelf *shelf) {
    Shelf *old = entry->shelf;
    if (old) {
        *(entry->older ? &entry->older->newer : &old->oldest) = entry->newer;
        *(entry->newer ? &entry->newer->older : &old->newest) = entry->older;
        old->count--;
    }
    if (!(entry->shelf = shelf)) return;
    entry->older = shelf->newest;
    entry->newer = NULL;
    *(shelf->newest ? &shelf->newest->newer : &shelf->oldest) = entry;
    shelf->newest = entry;
    shelf->count++;
}

static void let_go(Queries *all, Entry *entry) {
    assert(mutex_is_held(&all->mutex));
    RemoteQuery *query = &entry->query;
    if (--entry->holders) return;
    const char *names[] = {query->provisional_id, query->secret, query->id};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (map_get(&all->by_name, text_of(names[i])) == entry) map_remove(&all->by_name, text_of(names[i]));
    if (map_get(&all->by_request, KEY_OF(entry->request)) == entry)
        *map_slot(&all->by_request, KEY_OF(entry->request)) = all;
    FOR_EACH (child, query->children) let_go(all, (Entry *)*child);
    rows_release(query->result.rows);
    waiter_destroy(&query->waiter);
    arena_free(&query->arena);
    free(entry);
}

static void trim(Queries *all, Shelf *shelf, int most) {
    for (Entry *next = shelf->oldest, *oldest; shelf->count > most;) {
        oldest = next;
        next = next->newer;
        move_to(oldest, NULL);
        let_go(all, oldest);
    }
}

// A result that is being read is kept the longest.
static RemoteQuery *take(Entry *entry) {
    if (!entry) return NULL;
    entry->holders++;
    if (entry->shelf) move_to(entry, entry->shelf);
    return &entry->query;
}

static XXH128_hash_t request_key(const char *scope, const char *request_id) {
    return XXH3_128bits_withSeed(request_id, strlen(request_id), XXH3_64bits(scope, strlen(scope)));
}

static void remember_request(Queries *all, Entry *entry) {
    XXH128_hash_t *place = &all->requests[all->request_count++ % REQUESTS_KEPT];
    map_remove(&all->by_request, KEY_OF(*place));
    *place = entry->request;
    *map_slot(&all->by_request, KEY_OF(*place)) = entry;
}

RemoteQuery *query_begin(const Connection *connection, const char *scope, const char *request_id, bool *is_new,
                         Error *error) {
    Queries *all = connection->server->queries;
    XXH128_hash_t key = request_id ? request_key(scope, request_id) : (XXH128_hash_t){0};
    LOCKED(&all->mutex);
    void *earlier = request_id ? map_get(&all->by_request, KEY_OF(key)) : NULL;
    *is_new = !earlier;
    if (earlier == all)
        return FAIL_NULL(error, ESTALE, NOWHERE, "this request has run already, and its result is no longer kept");
    if (earlier) return take(earlier);
    if (all->stopping) return FAIL_NULL(error, ECANCELED, NOWHERE, "the server is stopping");
    Entry *entry = memory_alloc(sizeof *entry);
    RemoteQuery *query = &entry->query;
    *entry = (Entry){{.server = connection->server,
                      .session = connection->session->id,
                      .user_id = connection->session->user_id,
                      .created = time_wall()},
                     .holders = 2,
                     .request = key};
    query->id = query->provisional_id = uuid_text(&query->arena, random_bits(), random_bits());
    query->secret = random_token(&query->arena);
    waiter_init(&query->waiter);
    *map_slot(&all->by_name, text_of(query->id)) = entry;
    *map_slot(&all->by_name, text_of(query->secret)) = entry;
    if (request_id) remember_request(all, entry);
    move_to(entry, &all->running);
    return query;
}

RemoteQuery *query_of_request(FirnServer *server, const char *scope, const char *request_id) {
    Queries *all = server->queries;
    XXH128_hash_t key = request_key(scope, request_id);
    LOCKED(&all->mutex);
    void *found = map_get(&all->by_request, KEY_OF(key));
    return found == all ? NULL : take(found);
}

RemoteQuery *query_by_id(FirnServer *server, const char *id, int64_t user_id) {
    LOCKED(&server->queries->mutex);
    Entry *entry = map_get(&server->queries->by_name, text_of(id));
    return entry && entry->query.user_id == user_id ? take(entry) : NULL;
}

RemoteQuery *query_by_secret(FirnServer *server, const char *secret) {
    LOCKED(&server->queries->mutex);
    Entry *entry = map_get(&server->queries->by_name, text_of(secret));
    return entry && entry->ended && !entry->query.failure && same(entry->query.secret, secret) ? take(entry) : NULL;
}

void query_release(RemoteQuery *query) {
    if (!query) return;
    Queries *all = query->server->queries;
    LOCKED(&all->mutex);
    let_go(all, (Entry *)query);
}

static bool has_file(const RemoteQuery *query) {
    FOR_EACH (child, query->children)
        if (has_file(*child)) return true;
    return query->result.rows && query->result.rows->spool.in_file;
}

void query_end(RemoteQuery *query) {
    Queries *all = query->server->queries;
    Entry *entry = (Entry *)query;
    LOCKED(&all->mutex);
    entry->ended = true;
    *map_slot(&all->by_name, text_of(query->id)) = entry;
    move_to(entry, has_file(query) ? &all->large : &all->small);
    wait_queue_wake(&entry->waiting);
    wait_queue_wake(&all->draining);
    trim(all, &all->small, SMALL_KEPT);
    trim(all, &all->large, LARGE_KEPT);
}

bool query_await(RemoteQuery *query, int64_t patience) {
    Entry *entry = (Entry *)query;
    Queries *all = query->server->queries;
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    LOCKED(&all->mutex);
    for (int64_t until = time_steady() + patience; !entry->ended && time_steady() < until;)
        wait_queue_sleep(&entry->waiting, &all->mutex, &waiter, until, &(Error){0});
    return entry->ended;
}

void query_cancel(RemoteQuery *query) {
    waiter_cancel(&query->waiter, "the statement was cancelled");
}

void queries_cancel_session(Queries *all, int64_t session) {
    LOCKED(&all->mutex);
    for (Entry *entry = all->running.oldest; entry; entry = entry->newer)
        if (entry->query.session == session) waiter_cancel(&entry->query.waiter, "its session was closed");
}

void queries_stop(Queries *all) {
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    LOCKED(&all->mutex);
    all->stopping = true;
    for (Entry *entry = all->running.oldest; entry; entry = entry->newer)
        waiter_cancel(&entry->query.waiter, "the server is stopping");
    while (all->running.count) wait_queue_sleep(&all->draining, &all->mutex, &waiter, NEVER, &(Error){0});
}

void queries_free(Queries *all) {
    mutex_lock(&all->mutex);
    trim(all, &all->small, 0);
    trim(all, &all->large, 0);
    mutex_unlock(&all->mutex);
    assert(!all->by_name.count);
    map_free(&all->by_name);
    map_free(&all->by_request);
    free(all);
}

Rows *queries_find_result(const Session *session, Text id) {
    SCOPED_ARENA(arena);
    SCOPED_REMOTE_QUERY(query, query_by_id(session->firn->server, text_lower_ascii(&arena, id), session->user_id));
    return query && query_await(query, 0) ? rows_hold(query->result.rows) : NULL;
}
