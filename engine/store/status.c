// What can be asked of an open store.
#include "store/parts.h"
#include "store/segment.h"

#include <sys/stat.h>

const char *store_scratch(const Store *store) {
    return store->scratch;
}

void store_want_upkeep(Store *store, Upkeep upkeep) {
    if (!store->options.read_only) store->options.wants_upkeep(store->options.context, upkeep);
}

int store_segment_rows(const Store *store) {
    return store->options.segment_rows ? store->options.segment_rows : SEGMENT_ROWS;
}

Sequences *store_sequences(const Store *store) {
    return store->sequences;
}

int64_t store_size(const Store *store, bool log) {
    struct stat status;
    return stat(log ? store->log_path : store->path, &status) == 0 ? status.st_size : 0;
}

StoreState store_state(Db *db) {
    SCOPED_QUERY(query, db, "SELECT version, serial FROM state");
    return db_next(&query) ? (StoreState){db_int(&query, 0), db_int(&query, 1)} : (StoreState){0};
}

int64_t store_version(Store *store) {
    LOCKED(&store->mutex);
    return store->version;
}

int64_t store_serial(Store *store) {
    LOCKED(&store->mutex);
    return store->serial;
}

bool store_await(Store *store, int64_t serial, Waiter *waiter, int64_t until, Error *error) {
    LOCKED(&store->mutex);
    while (store->serial <= serial && time_steady() < until)
        TRY(wait_queue_sleep(&store->awaiting, &store->mutex, waiter, until, error));
    return true;
}

Write write_new(Store *store, Db *db, StoreState state) {
    return (Write){.store = store,
                   .db = db,
                   .version = state.version + 1,
                   .serial = state.serial + 1,
                   .first_version = state.version + 1,
                   .nonce = (int64_t)(random_bits() >> 32),
                   .changes_before = sqlite3_total_changes64(db->handle),
                   .sequences = store->sequences};
}
