// Iceberg tables of our own. Each is an ordinary table, and a system job publishes a snapshot after it changes: the new
// rows if it has only grown, and otherwise all of them. The store is the catalog, which names the current metadata.
#include "ingest/source/follow.h"
#include "ingest/stage/arrow.h"
#include "session/locking.h"
#include "session/option.h"
#include "session/resolve.h"

#include "base/value/json.h"
#include "store/table_scan.h"

#include <inttypes.h>
#include <unistd.h>

static const char *location_of(Job *job, const Object *table) {
    const char *root = volume_root(job, table, true);
    return root ? volume_path(job, root, STATE_GET(IcebergState, &job->catalog, table->id, base)) : NULL;
}

// The lock keeps out a table that another transaction is making there.
static bool require_unshared(Job *job, const Object *table, const char *location) {
    TRY(job_lock(job, lock_on_name(text_of(location)), TO_OWN));
    IdList others = object_ids_with_property(&job->catalog, "base");
    FOR_EACH (id, others) {
        if (*id == table->id) continue;
        const Object *other = object_get(&job->catalog, *id);
        if (object_is_alive(&job->catalog, other) && same(location_of(job, other), location))
            return JOB_FAIL(job, NOWHERE, "the Iceberg table %s has that BASE_LOCATION already", other->name);
    }
    return true;
}

// Some readers take the location for a URL, in which # and ? would end the path.
static const char *default_base(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    char *base = arena_printf(job->arena, "%s/%s/%s.%" PRId64, object_ancestor_name(catalog, table, KIND_DATABASE),
                              object_ancestor_name(catalog, table, KIND_SCHEMA), table->name, table->id);
    for (char *at = base; (at = strpbrk(at, "#?"));) *at = '_';
    return base;
}

bool iceberg_define(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    const char *base = STATE_GET(IcebergState, catalog, table->id, BASE_LOCATION);
    Text reply;
    if (STATE_GET(IcebergState, catalog, table->id, METADATA_FILE_PATH))
        return JOB_FAIL(job, NOWHERE, "METADATA_FILE_PATH needs a catalog integration as the CATALOG");
    if (table->session) return JOB_FAIL(job, NOWHERE, "a TEMPORARY Iceberg table is not supported");
    if (!base) base = default_base(job, table);
    STATE_SET(IcebergState, catalog, table->id, base, base);
    STATE_SET(IcebergState, catalog, table->id, EXTERNAL_VOLUME,
              STATE_OPTION(IcebergState, catalog, table, EXTERNAL_VOLUME));
    const char *location = location_of(job, table);
    TRY(location && require_unshared(job, table, location) && arrow_ask(job, "\"do\":\"find_libraries\"", &reply));
    // The metadata of a table that was there before is left as it is.
    int64_t number = 0;
    while (access(arena_printf(job->arena, "%s/metadata/v%" PRId64 ".metadata.json", location, number + 1), F_OK) == 0)
        number++;
    STATE_SET(IcebergState, catalog, table->id, number, number);
    return true;
}

// All that must be the same for new rows to be all that has changed.
static const char *append_stamp(const Catalog *catalog, int64_t table, Mark mark) {
    return arena_printf(catalog->arena, "%" PRId64 " %" PRId64, mark.last_undo,
                        STATE_GET(TableState, catalog, table, altered));
}

static bool is_current(const Catalog *catalog, int64_t table) {
    Mark mark = mark_at(catalog, table, LATEST);
    return same(STATE_GET(IcebergState, catalog, table, published_shape), append_stamp(catalog, table, mark)) &&
           STATE_GET(IcebergState, catalog, table, published_row) == mark.last_row;
}

static bool read_rows_after(Job *job, const Table *table, int64_t rid, Rows *out) {
    Value *row = NEW_ARRAY(job->arena, Value, table->columns.count);
    SCOPED_SCAN(scan, &job->catalog, (ScanRequest){table, table_all_columns(job->arena, table), .after = rid});
    while (table_scan_next_row(scan, row)) TRY(rows_add(out, row, job->error));
    return job_check(job);
}

// An append gives way to a rewrite if the new rows need other types than the published ones have.
static bool publish(Job *job, int64_t id, bool may_append) {
    const Catalog *catalog = &job->catalog;
    Text reply, path;
    TRY(job_read(job));
    const Object *object = follow_as_owner(job, id);
    if (!object || is_current(catalog, id)) return true;
    const Table *table = table_load(catalog, object);
    Mark mark = mark_at(catalog, id, LATEST);
    const char *stamp = append_stamp(catalog, id, mark), *location = location_of(job, object);
    bool append = may_append && same(stamp, STATE_GET(IcebergState, catalog, id, published_shape));
    int64_t number = STATE_GET(IcebergState, catalog, id, number) + 1;
    const char *request = arena_printf(
        job->arena, "\"do\":\"publish_iceberg\",\"location\":%s,\"metadata\":%s,\"append\":%d,\"number\":%" PRId64,
        arrow_string(job->arena, location), arrow_string(job->arena, STATE_GET(IcebergState, catalog, id, metadata)),
        append, number);
    SCOPED_ROWS(rows, job_rows(job, table_fields(job->arena, table)));
    if (!location ||
        !read_rows_after(job, table, append ? STATE_GET(IcebergState, catalog, id, published_row) : 0, rows) ||
        !job_settle(job, true) || !store_sync(job->firn->store, job->error) ||
        !arrow_write(job, request, rows, true, &reply)) {
        error_prefix(job->error, "publishing %s: ", object->name);
        return false;
    }
    if (!json_member(reply, text_of("metadata"), &path)) {
        assert(append);
        return publish(job, id, false);
    }
    TRY(job_write(job));
    if (!object_get(catalog, id)) return true;
    STATE_SET(IcebergState, catalog, id, metadata, text_copy(job->arena, json_string(job->arena, path)).data);
    STATE_SET(IcebergState, catalog, id, published_shape, stamp);
    STATE_SET(IcebergState, catalog, id, published_row, mark.last_row);
    STATE_SET(IcebergState, catalog, id, number, number);
    return true;
}

bool iceberg_publish(Job *job, int64_t id, const TextList *paths) {
    (void)paths;
    return publish(job, id, true);
}

// It waits for what has been committed to be published, unless its own transaction stands in the way of that.
static bool run_information(Call *c) {
    Job *job = c->job;
    Store *store = job->firn->store;
    const Object *table = resolve_text(job, KIND_TABLE, c->args[0].text);
    TRY(table && access_require(job, table, "SELECT", NOWHERE));
    if (table_subtype(&job->catalog, table) != TABLE_ICEBERG)
        return CALL_FAIL(c, "%s is not an Iceberg table", table->name);
    const char *path = STATE_GET(IcebergState, &job->catalog, table->id, metadata);
    bool done = job->session->transaction.write || job->firn->read_only || object_is_mirror(&job->catalog, table);
    for (int64_t until = time_steady() + MINUTE; !done && time_steady() < until;) {
        Catalog newest = {store_read(store, job->error), c->arena, NULL};
        TRY(newest.db);
        int64_t serial = store_state(newest.db).serial;
        path = STATE_GET(IcebergState, &newest, table->id, metadata);
        done = is_current(&newest, table->id) || mark_at(&newest, table->id, LATEST).version > job->state.version;
        store_read_end(store, newest.db);
        TRY(done || store_await(store, serial, job->waiter, until, job->error));
    }
    if (!path || !done)
        return CALL_FAIL(c, "%s has not been published yet; the mount's log says if that has failed", table->name);
    return give(c, value_string(arena_printf(c->arena, "{\"metadataLocation\":%s,\"status\":\"success\"}",
                                             arrow_string(c->arena, arena_printf(c->arena, "file://%s", path)))));
}

static const Function FUNCTIONS[] = {
    {"SYSTEM$GET_ICEBERG_TABLE_INFORMATION", "s>s", run_information, VOLATILE | HAS_EFFECTS}};

IMPURE_FAMILY(ICEBERG_FUNCTIONS, "Pipes, events and Iceberg", FUNCTIONS);
