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

void housekeeper_drop_temporaries(Housekeeper *keeper, int64_t session) {
    if (drop_temporaries(keeper->firn, session)) return;
    mutex_lock(&keeper->mutex);
    PUSH(&keeper->arena, keeper->ended, session);
    mutex_unlock(&keeper->mutex);
    housekeeper_call_at(keeper, time_steady() + SECOND);
}

static void retry_temporaries(Housekeeper *keeper) {
    mutex_lock(&keeper->mutex);
    CLEANUP(arena_free) Arena arena = keeper->arena;
    IdList ended = keeper->ended;
    keeper->arena = (Arena){0};
    keeper->ended = (IdList){0};
    mutex_unlock(&keeper->mutex);
    FOR_EACH (session, ended) housekeeper_drop_temporaries(keeper, *session);
}

static void unlink_holder(Housekeeper *keeper, Holder *holder) {
    Holder **link = &keeper->holders;
    while (*link && *link != holder) link = &(*link)->next;
    if (*link) *link = holder->next;
}

static Holder *find_stalled(Housekeeper *keeper) {
    for (Holder *holder = keeper->holders; holder; holder = holder->next)
        if (time_steady() - holder->since > PATIENCE) return holder;
    return NULL;
}

static void release_stalled(Housekeeper *keeper) {
    LOCKED(&keeper->mutex);
    while (keeper->crowded && (keeper->releasing = find_stalled(keeper))) {
        unlink_holder(keeper, keeper->releasing);
        mutex_unlock(&keeper->mutex);
        keeper->releasing->release(keeper->releasing, &keeper->waiter);
        mutex_lock(&keeper->mutex);
        keeper->releasing = NULL;
        pthread_cond_broadcast(&keeper->released);
    }
    keeper->crowded = false;
}

static int64_t exchange_due(Housekeeper *keeper, int64_t due, bool keep_earlier) {
    LOCKED(&keeper->mutex);
    int64_t before = keeper->due;
    keeper->due = keep_earlier ? MIN(before, due) : due;
    return before;
}

static void *keep_house(void *context) {
    Housekeeper *keeper = context;
    Error stopped;
    while (waiter_sleep(&keeper->waiter, exchange_due(keeper, NEVER, true), &stopped)) {
        if (exchange_due(keeper, NEVER, true) > time_steady()) continue;
        exchange_due(keeper, NEVER, false);
        exchange_due(keeper, keeper->expire(keeper->firn), true);
        release_stalled(keeper);
        retry_temporaries(keeper);
    }
    return NULL;
}

Housekeeper *housekeeper_start(Firn *firn, int64_t (*expire)(Firn *firn)) {
    Housekeeper *keeper = memory_alloc(sizeof *keeper);
    keeper->firn = firn;
    keeper->due = NEVER;
    waiter_init(&keeper->waiter);
    mutex_init(&keeper->mutex, LOCK_HOUSEKEEPER);
    pthread_cond_init(&keeper->released, NULL);
    keeper->expire = expire;
    if (thread_start(&keeper->thread, keep_house, keeper)) return keeper;
    free(keeper);
    return NULL;
}

void housekeeper_stop(Housekeeper *keeper) {
    if (!keeper) return;
    waiter_cancel(&keeper->waiter, "the store is being unmounted");
    pthread_join(keeper->thread, NULL);
    arena_free(&keeper->arena);
    free(keeper);
}

void housekeeper_call_at(Housekeeper *keeper, int64_t steady_time) {
    if (exchange_due(keeper, steady_time, true) > steady_time) waiter_wake(&keeper->waiter);
}

void housekeeper_add_holder(Housekeeper *keeper, Holder *holder) {
    LOCKED(&keeper->mutex);
    holder->since = time_steady();
    holder->next = keeper->holders;
    keeper->holders = holder;
}

void housekeeper_remove_holder(Housekeeper *keeper, Holder *holder) {
    LOCKED(&keeper->mutex);
    while (keeper->releasing == holder) pthread_cond_wait(&keeper->released, &keeper->mutex.raw);
    unlink_holder(keeper, holder);
}

void housekeeper_note_crowding(Housekeeper *keeper) {
    mutex_lock(&keeper->mutex);
    keeper->crowded = true;
    mutex_unlock(&keeper->mutex);
    housekeeper_call_at(keeper, 0);
}
