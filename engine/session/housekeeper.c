// The housekeeper's thread.
#include "session/housekeeper.h"

#include "store/catalog.h"
#include "store/purge.h"

#define PATIENCE SECOND // a reader that is this young is likely to finish by itself

struct Housekeeper {
    int64_t (*expire)(Firn *firn);
    Firn *firn;
    pthread_t thread;
    Waiter waiter;

    Mutex mutex; // guards what follows
    pthread_cond_t released;
    int64_t due;
    bool crowded;
    Holder *holders, *releasing;
    Arena arena;
    IdList ended; // sessions whose temporary objects are still there
};

static bool drop_temporaries(Firn *firn, int64_t session) {
    SCOPED_ARENA(arena);
    Waiter waiter;
    Error error;
    waiter_init(&waiter);
    waiter.chore = true;
    Write *write = store_write(firn->store, &waiter, time_steady() + 20 * MILLISECOND, false, &error);
    waiter_destroy(&waiter);
    if (!write) return error.code == EROFS;
    Catalog catalog = {write->db, &arena, write};
    Objects objects = object_list_temporary(&catalog, session);
    FOR_EACH (object, objects) object_purge(&catalog, *object);
    if (objects.count) return write_commit(write, &error);
    write_rollback(write);
    return true;
}

void housekeeper_drop_temporaries(Housekeeper *housekeeper, int64_t session) {
    if (drop_temporaries(housekeeper->firn, session)) return;
    mutex_lock(&housekeeper->mutex);
    PUSH(&housekeeper->arena, housekeeper->ended, session);
    mutex_unlock(&housekeeper->mutex);
    housekeeper_call_at(housekeeper, time_steady() + SECOND);
}

static void retry_temporaries(Housekeeper *housekeeper) {
    mutex_lock(&housekeeper->mutex);
    CLEANUP(arena_free) Arena arena = housekeeper->arena;
    IdList ended = housekeeper->ended;
    housekeeper->arena = (Arena){0};
    housekeeper->ended = (IdList){0};
    mutex_unlock(&housekeeper->mutex);
    FOR_EACH (session, ended) housekeeper_drop_temporaries(housekeeper, *session);
}

static void unlink_holder(Housekeeper *housekeeper, Holder *holder) {
    Holder **link = &housekeeper->holders;
    while (*link && *link != holder) link = &(*link)->next;
    if (*link) *link = holder->next;
}

static Holder *find_stalled(Housekeeper *housekeeper) {
    for (Holder *holder = housekeeper->holders; holder; holder = holder->next)
        if (time_steady() - holder->since > PATIENCE) return holder;
    return NULL;
}

static void release_stalled(Housekeeper *housekeeper) {
    LOCKED(&housekeeper->mutex);
    while (housekeeper->crowded && (housekeeper->releasing = find_stalled(housekeeper))) {
        unlink_holder(housekeeper, housekeeper->releasing);
        mutex_unlock(&housekeeper->mutex);
        housekeeper->releasing->release(housekeeper->releasing, &housekeeper->waiter);
        mutex_lock(&housekeeper->mutex);
        housekeeper->releasing = NULL;
        pthread_cond_broadcast(&housekeeper->released);
    }
    housekeeper->crowded = false;
}

static int64_t exchange_due(Housekeeper *housekeeper, int64_t due, bool keep_earlier) {
    LOCKED(&housekeeper->mutex);
    int64_t before = housekeeper->due;
    housekeeper->due = keep_earlier ? MIN(before, due) : due;
    return before;
}

static void *keep_house(void *context) {
    Housekeeper *housekeeper = context;
    Error stopped;
    while (waiter_sleep(&housekeeper->waiter, exchange_due(housekeeper, NEVER, true), &stopped)) {
        if (exchange_due(housekeeper, NEVER, true) > time_steady()) continue;
        exchange_due(housekeeper, NEVER, false);
        exchange_due(housekeeper, housekeeper->expire(housekeeper->firn), true);
        release_stalled(housekeeper);
        retry_temporaries(housekeeper);
    }
    return NULL;
}

Housekeeper *housekeeper_start(Firn *firn, int64_t (*expire)(Firn *firn)) {
    Housekeeper *housekeeper = memory_alloc(sizeof *housekeeper);
    housekeeper->firn = firn;
    housekeeper->due = NEVER;
    waiter_init(&housekeeper->waiter);
    mutex_init(&housekeeper->mutex, LOCK_HOUSEKEEPER);
    pthread_cond_init(&housekeeper->released, NULL);
    housekeeper->expire = expire;
    if (thread_start(&housekeeper->thread, keep_house, housekeeper)) return housekeeper;
    free(housekeeper);
    return NULL;
}

void housekeeper_stop(Housekeeper *housekeeper) {
    if (!housekeeper) return;
    waiter_cancel(&housekeeper->waiter, "the store is being unmounted");
    pthread_join(housekeeper->thread, NULL);
    arena_free(&housekeeper->arena);
    free(housekeeper);
}

void housekeeper_call_at(Housekeeper *housekeeper, int64_t steady_time) {
    if (exchange_due(housekeeper, steady_time, true) > steady_time) waiter_wake(&housekeeper->waiter);
}

void housekeeper_add_holder(Housekeeper *housekeeper, Holder *holder) {
    LOCKED(&housekeeper->mutex);
    holder->since = time_steady();
    holder->next = housekeeper->holders;
    housekeeper->holders = holder;
}

void housekeeper_remove_holder(Housekeeper *housekeeper, Holder *holder) {
    LOCKED(&housekeeper->mutex);
    while (housekeeper->releasing == holder) pthread_cond_wait(&housekeeper->released, &housekeeper->mutex.raw);
    unlink_holder(housekeeper, holder);
}

void housekeeper_note_crowding(Housekeeper *housekeeper) {
    mutex_lock(&housekeeper->mutex);
    housekeeper->crowded = true;
    mutex_unlock(&housekeeper->mutex);
    housekeeper_call_at(housekeeper, 0);
}
