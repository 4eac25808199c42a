// Looks at the write lock and at the disk, and takes neither.
#include "store/readiness.h"

#include "store/db.h"
#include "store/parts.h"

// Besides its rows, a commit changes the pages above them, its table's mark and the store's state. It writes all of
// them to the log, and a few may be new in the database.
enum { LOG_OVERHEAD = 32 * PAGE_SIZE, GROWTH_OVERHEAD = 8 * PAGE_SIZE };
enum { AMPLE = 16 << 20 };

bool store_is_busy(Store *store) {
    return turnstile_is_held(&store->turn) && !store_is_yielding(store);
}

bool store_await_turn(Store *store, Waiter *waiter, int64_t until, Error *error) {
    if (!store_is_busy(store)) return true;
    TRY(turn_take(store, waiter, until, error));
    turnstile_leave(&store->turn);
    return true;
}

bool store_has_ample_room(const Store *store, int64_t size) {
    return disk_room(store->scratch) >= 2 * size + AMPLE;
}

static int64_t bytes_in_use(Db *db) {
    return (DB_RUN(db, "PRAGMA page_count") - store_free_pages(db)) * PAGE_SIZE;
}

// Rows are written twice: to the log, which may borrow the reserve, and then to the database, which may not.
static bool has_room(Store *store, int64_t size) {
    const Space *space = &store->space;
    int64_t growth = MAX(bytes_in_use(store->writer) + size + GROWTH_OVERHEAD - space_allocated(space), 0);
    int64_t room = disk_room(store->scratch) + space->held;
    return growth + size + LOG_OVERHEAD <= room && (!growth || growth + space->wanted <= room);
}

bool store_require_room(Store *store, int64_t size, Waiter *waiter, int64_t until, Error *error) {
    if (store_has_ample_room(store, size)) return true;
    TRY(turn_take(store, waiter, until, error));
    bool ok = has_room(store, size);
    if (!ok && checkpoint_truncate(store)) ok = has_room(store, size);
    turn_leave(store);
    return ok || FAIL(error, ENOSPC, DISK_FULL);
}
