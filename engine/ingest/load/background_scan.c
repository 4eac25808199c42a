// The thread that reads a table for a matcher.
#include "ingest/load/background_scan.h"

#include "store/table_scan.h"

#define LOOK_AGAIN (20 * MILLISECOND)

struct BackgroundScan {
    Store *store;
    const Table *table;
    Matcher *matcher;
    pthread_t thread;
    bool running;
    Waiter waiter; // cancelled to stop the thread

    // The thread's findings.
    bool complete;
    Mark mark;
    int64_t serial;
};

static bool count_rows(const Catalog *catalog, const Table *table, Matcher *matcher, Waiter *waiter, Error *error) {
    Value *row = NEW_ARRAY(catalog->arena, Value, table->columns.count + 1);
    SCOPED_SCAN(scan, catalog, scan_of(catalog->arena, table));
    sorter_free(&matcher->stored.sorter);
    for (int64_t seen = 1; table_scan_next_row(scan, row); seen++)
        TRY(matcher_offer(matcher, row, (int64_t)row[table->columns.count].n, error) &&
            (seen % 4096 || waiter_check(waiter, error)));
    return db_check(catalog->db, error);
}

static void *work(void *context) {
    BackgroundScan *scan = context;
    SCOPED_ARENA(arena);
    Error unused;
    Catalog catalog = {store_read(scan->store, &unused), &arena};
    TRY(catalog.db);
    const Object *object = object_get(&catalog, scan->table->id);
    scan->serial = store_state(catalog.db).serial;
    scan->mark = mark_at(&catalog, scan->table->id, LATEST);
    const Table *table = object ? table_load(&catalog, object) : NULL;
    scan->complete = table && columns_agree(table->columns, scan->table->columns) &&
                     count_rows(&catalog, table, scan->matcher, &scan->waiter, &unused);
    store_read_end(scan->store, catalog.db);
    return NULL;
}

BackgroundScan *background_scan_start(Store *store, const Table *table, Matcher *matcher) {
    BackgroundScan *scan = memory_alloc(sizeof *scan);
    *scan = (BackgroundScan){store, table, matcher};
    waiter_init(&scan->waiter);
    scan->running = thread_start(&scan->thread, work, scan);
    return scan;
}

void background_scan_free(BackgroundScan *scan) {
    if (!scan) return;
    waiter_cancel(&scan->waiter, "stopped");
    if (scan->running) pthread_join(scan->thread, NULL);
    waiter_destroy(&scan->waiter);
    free(scan);
}

static bool holds_true(BackgroundScan *scan, const Catalog *catalog, Waiter *waiter) {
    while (scan->running) {
        if (waiter_stopped(waiter)) waiter_cancel(&scan->waiter, "stopped");
        int64_t until = time_wall() + LOOK_AGAIN;
        scan->running = pthread_timedjoin_np(scan->thread, NULL, &(struct timespec){until / SECOND, until % SECOND});
    }
    Mark mark = mark_at(catalog, scan->table->id, LATEST);
    return scan->complete && mark.version == scan->mark.version &&
           !table_altered_since(catalog, scan->table->id, scan->serial);
}

bool background_scan_finish(BackgroundScan *scan, const Catalog *catalog, const Table *table, Matcher *matcher,
                            Waiter *waiter, Error *error) {
    return (scan && holds_true(scan, catalog, waiter)) || count_rows(catalog, table, matcher, waiter, error);
}
