#include "load/census.h"

#include "store/history.h"

#define LOOK_AGAIN (20 * MILLISECOND)

struct Census {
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
    Value *row = NEW_ARRAY(catalog->arena, Value, table->columns.count);
    CLEANUP(db_query_close) DbQuery scan = table_select(catalog, table, "NOT INDEXED");
    sorter_free(&matcher->stored.sorter);
    for (int64_t seen = 1; db_next(&scan); seen++) {
        table_read_row(table, &scan, row);
        TRY(matcher_offer(matcher, row, db_int(&scan, 0), error) && (seen % 4096 || waiter_check(waiter, error)));
    }
    return db_check(catalog->db, error);
}

static void *work(void *context) {
    Census *census = context;
    SCOPED_ARENA(arena);
    Error unused;
    Catalog catalog = {store_read(census->store, &unused), &arena};
    TRY(catalog.db);
    const Object *object = object_get(&catalog, census->table->id);
    census->serial = store_state(catalog.db).serial;
    census->mark = mark_at(&catalog, census->table->id, LATEST);
    census->complete = object && columns_agree(table_load(&catalog, object)->columns, census->table->columns) &&
                       count_rows(&catalog, census->table, census->matcher, &census->waiter, &unused);
    store_read_end(census->store, catalog.db);
    return NULL;
}

Census *census_start(Store *store, const Table *table, Matcher *matcher) {
    Census *census = memory_alloc(sizeof *census);
    *census = (Census){store, table, matcher};
    waiter_init(&census->waiter);
    census->running = thread_start(&census->thread, work, census);
    return census;
}

void census_free(Census *census) {
    if (!census) return;
    waiter_cancel(&census->waiter, "stopped");
    if (census->running) pthread_join(census->thread, NULL);
    waiter_destroy(&census->waiter);
    free(census);
}

static bool holds_true(Census *census, const Catalog *catalog, Waiter *waiter) {
    while (census->running) {
        if (waiter_stopped(waiter)) waiter_cancel(&census->waiter, "stopped");
        int64_t until = time_wall() + LOOK_AGAIN;
        census->running =
            pthread_timedjoin_np(census->thread, NULL, &(struct timespec){until / SECOND, until % SECOND});
    }
    Mark mark = mark_at(catalog, census->table->id, LATEST);
    return census->complete && mark.version == census->mark.version &&
           !table_altered_since(catalog, census->table->id, census->serial);
}

bool census_finish(Census *census, const Catalog *catalog, const Table *table, Matcher *matcher, Waiter *waiter,
                   Error *error) {
    return (census && holds_true(census, catalog, waiter)) || count_rows(catalog, table, matcher, waiter, error);
}
