// Lends scratch databases to transactions, and carries their records over to the store.
#include "store/pending.h"

#include "store/mark.h"
#include "store/parts.h"
#include "store/purge.h"
#include "store/records.h"
#include "store/segment.h"
#include "store/state.h"

enum { LARGEST_REUSED = 1 << 20 };

// The committed table, as it was when the transaction came to rely on it.
typedef struct Reliance {
    int64_t table;
    Premise premise;
    int64_t serial;
    Mark mark;
} Reliance;

static Db *take_idle(Store *store) {
    LOCKED(&store->mutex);
    return store->idle_scratch_count ? store->idle_scratch[--store->idle_scratch_count] : NULL;
}

static bool keep_idle(Store *store, Db *scratch) {
    LOCKED(&store->mutex);
    if (store->idle_scratch_count == COUNT_OF(store->idle_scratch)) return false;
    store->idle_scratch[store->idle_scratch_count++] = scratch;
    return true;
}

// SQLite keeps a database that has no name in its cache, and makes a file for it only once that is full.
static Db *open_scratch(Db *snapshot, Error *error) {
    Db *scratch = db_open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    TRY(scratch);
    scratch->is_scratch = true;
    db_script(scratch, "PRAGMA page_size = 8192; PRAGMA cache_size = -16000; PRAGMA secure_delete = OFF");
    records_make_scratch(scratch, snapshot);
    return scratch;
}

Write *pending_begin(Store *store, Db *snapshot, Error *error) {
    if (store->options.read_only) return FAIL_NULL(error, EROFS, NOWHERE, "the store is mounted read-only");
    Db *scratch = take_idle(store);
    TRY(scratch || (scratch = open_scratch(snapshot, error)));
    DB_RUN(scratch, "BEGIN");
    if (!db_check(scratch, error)) {
        db_close(scratch);
        return NULL;
    }
    Write *write = memory_alloc(sizeof *write);
    *write = write_new(store, scratch, (StoreState){PROVISIONAL - 1, PROVISIONAL - 1});
    write->db = NULL;
    write->scratch = scratch;
    write->began = store_state(snapshot).serial;
    return write;
}

// After some failures of the disk, SQLite gives up its whole transaction.
static bool is_lost(const Db *scratch) {
    return scratch->failure.code || sqlite3_get_autocommit(scratch->handle);
}

void pending_attach(Write *pending, Db *snapshot) {
    Db *scratch = pending->scratch;
    pending->db = snapshot;
    snapshot->pending = scratch;
    scratch->reports_to = snapshot;
    if (is_lost(scratch))
        error_set(&snapshot->failure, EIO, NOWHERE, "the transaction's changes were lost with their scratch file");
}

static int64_t size_of(Db *scratch) {
    return DB_RUN(scratch, "PRAGMA page_count") * PAGE_SIZE;
}

int64_t pending_size(const Write *pending) {
    enum { EMPTY = 2 * RECORD_KIND_COUNT * PAGE_SIZE };
    return MAX(size_of(pending->scratch) - EMPTY, 0);
}

void pending_end(Write *pending) {
    Db *scratch = pending->scratch;
    if (scratch->reports_to) scratch->reports_to->pending = NULL;
    scratch->reports_to = NULL;
    bool is_reusable = !is_lost(scratch) && size_of(scratch) <= LARGEST_REUSED;
    memset(scratch->changed, 0, sizeof scratch->changed);
    scratch->has_cleared_memos = false;
    if (is_reusable) db_end_transaction(scratch);
    if (!is_reusable || scratch->failure.code || !keep_idle(pending->store, scratch)) db_close(scratch);
    arena_free(&pending->arena);
    free(pending);
}

void write_rely_on(Write *write, int64_t table, Premise premise) {
    if (!write->scratch) return;
    if (premise != SAME_COLUMNS)
        ids_add(&write->arena, premise == SAME_ROWS ? &write->claims.changed : &write->claims.owned, table);
    FOR_EACH (known, write->reliances)
        if (known->table == table && known->premise == premise) return;
    Reliance reliance = {table, premise, store_state(write->db).serial, mark_committed(write->db, table)};
    PUSH(&write->arena, write->reliances, reliance);
}

static bool still_holds(const Catalog *catalog, const Reliance *reliance) {
    if (!reliance->mark.version || reliance->serial == catalog->write->serial - 1) return true;
    Mark now = mark_committed(catalog->db, reliance->table);
    switch (reliance->premise) {
    case SAME_COLUMNS:
        return now.version && STATE_GET(TableState, catalog, reliance->table, altered) <= reliance->serial;
    case SAME_ROWS:
        return now.last_undo == reliance->mark.last_undo &&
               STATE_GET(TableState, catalog, reliance->table, compacted) <= reliance->serial;
    default: return now.last_row == reliance->mark.last_row;
    }
}

// New rows come after those that the table has by now, and a pending mark counts from the last committed one.
static void number_rows(Db *scratch, int64_t table, Mark last, int64_t version) {
    static const struct {
        RecordKind kind;
        const char *sql;
    } updates[] = {
        {PIECES, "UPDATE pieces SET first = first - ?2 + ?3, last = last - ?2 + ?3 WHERE object = ?1 AND last > ?2"},
        {RECENT_ROWS, "UPDATE recent_rows SET rid = rid - ?2 + ?3 WHERE object = ?1 AND rid > ?2"},
        {LONG_ROWS, "UPDATE long_rows SET rid = rid - ?2 + ?3 WHERE object = ?1 AND rid > ?2"},
        {UNDO_BLOCKS,
         "UPDATE undo_blocks SET first = first - ?2 + ?3, last = last - ?2 + ?3 WHERE object = ?1 AND last > ?2"},
    };
    for (int i = 0; i < COUNT_OF(updates); i++)
        if (scratch->changed[updates[i].kind])
            DB_RUN(scratch, updates[i].sql, INT(table), INT(PROVISIONAL), INT(last.last_row));
    DB_RUN(scratch,
           "UPDATE marks SET version = version - ? + ?, last_row = last_row + ?, last_undo = last_undo + ?,"
           " row_count = row_count + ? WHERE object = ?",
           INT(PROVISIONAL), INT(version), INT(last.last_row), INT(last.last_undo), INT(last.row_count), INT(table));
}

// These are all the places where a transaction keeps its own version or serial.
static void number_versions(Db *scratch, const Write *locked) {
    const DbArgument *numbers = DB_ARGUMENTS(INT(PROVISIONAL), INT(locked->version), INT(locked->serial));
    if (scratch->changed[STREAMS])
        db_run(scratch,
               "UPDATE streams SET offset = iif(offset < ?1, offset, offset - ?1 + ?2), moved = min(moved, ?3)",
               numbers);
    if (scratch->changed[PROPERTIES])
        db_run(scratch,
               "UPDATE properties SET value = CAST(iif(key = 'born', value - ?1 + ?2, ?3) AS TEXT)"
               " WHERE key IN ('born', 'altered', 'compacted') AND value + 0 >= ?1",
               numbers);
}

// A refresh does not lock the tables that it reads, so one that it has linked to or indexed may be gone for good.
static void purge_orphans(const Catalog *catalog, IdList objects) {
    FOR_EACH (id, objects)
        if (*id > 0 && !object_get(catalog, *id)) object_purge(catalog, &(Object){*id});
}

static bool check_name(const Catalog *catalog, int64_t id, Error *error) {
    const Object *object = object_get(catalog, id);
    bool is_taken = object && !object->dropped &&
                    RECORDS_EXIST(catalog->db, OBJECTS,
                                  "parent = ? AND names = ? AND name = ? AND dropped = 0 AND session = ? AND id <> ?",
                                  INT(object->parent), INT(KINDS[object->kind]->names), STR(object->name),
                                  INT(object->session), INT(id));
    return !is_taken || FAIL(error, ESTALE, "conflict: another transaction has made an object named %s",
                             object_bare_name(catalog->arena, object));
}

static bool apply(const Write *pending, Write *locked, Waiter *waiter, Error *error) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {locked->db, &arena, locked};
    Db *scratch = pending->scratch;
    FOR_EACH (reliance, pending->reliances) {
        if (still_holds(&catalog, reliance)) continue;
        const char *name = object_name_of(&catalog, reliance->table);
        return db_check(locked->db, error) &&
               FAIL(error, ESTALE, "conflict: another transaction has changed the table %s",
                    name ? name : "that it wrote");
    }
    FOR_EACH (table, pending->tables) number_rows(scratch, *table, mark_committed(locked->db, *table), locked->version);
    number_versions(scratch, locked);
    if (pending->released.count && scratch->changed[SEGMENTS]) segments_collect_own(scratch);
    FOR_EACH (segment, pending->released) PUSH(&locked->arena, locked->released, *segment);
    for (RecordKind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        // The pages of the segments that were replaced can then take their successors, and are written only once.
        if (kind == SEGMENTS) segments_collect(locked->db, pending->released);
        records_apply(scratch, locked->db, kind);
        TRY(waiter_check(waiter, error));
    }
    if (locked->serial == pending->began + 1) return db_check(locked->db, error);
    // The commits between could not record a position in a sequence or a column that only this transaction had.
    if (scratch->changed[OBJECTS] || scratch->changed[COLUMNS]) sequences_record_again(locked->sequences);
    purge_orphans(&catalog, pending->claims.defined);
    purge_orphans(&catalog, pending->claims.referred);
    FOR_EACH (id, pending->objects) TRY(check_name(&catalog, *id, error));
    return db_check(locked->db, error);
}

bool pending_apply(Write *pending, Write *locked, Waiter *waiter, Error *error) {
    assert(!locked->scratch && !locked->tables.count);
    pending_attach(pending, locked->db);
    locked->db->pending = NULL; // only failures are to be shared
    bool ok = apply(pending, locked, waiter, error);
    FOR_EACH (table, pending->tables) PUSH(&locked->arena, locked->tables, *table);
    FOR_EACH (object, pending->objects) PUSH(&locked->arena, locked->objects, *object);
    FOR_EACH (object, pending->purged) PUSH(&locked->arena, locked->purged, *object);
    locked->version += pending->version - pending->first_version;
    locked->nonce = pending->nonce;
    locked->delivers = pending->delivers;
    locked->defines = pending->defines;
    pending_end(pending);
    return ok;
}
