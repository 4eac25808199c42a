// How far back history is kept, and the sweep that deletes the rest.
#include "session/stream/retention.h"

#include "base/syntax/lexer.h"
#include "session/option.h"
#include "session/stream/stream.h"
#include "session/upkeep.h"
#include "store/purge.h"
#include "store/undo.h"

#include <inttypes.h>

static int64_t retention_days(Job *job, const Object *object) {
    return STATE_OPTION(ObjectState, &job->catalog, object, DATA_RETENTION_TIME_IN_DAYS);
}

int64_t retention_horizon(Job *job, const Object *table) {
    int64_t oldest = mark_after(&job->catalog, table->id, 0).version;
    int64_t covered = mark_at_time(&job->catalog, table->id, job->now - retention_days(job, table) * DAY).version;
    return MAX(oldest, covered);
}

static bool unavailable(Job *job, const Object *table, const char *what, bool before_creation, Position at) {
    const char *why = before_creation
                          ? "the table did not exist yet"
                          : arena_printf(job->arena, "that is beyond its retention time of %" PRId64 " day(s)",
                                         retention_days(job, table));
    return FAIL_AT(job->error, ESTALE, at, "time travel data is not available for %s at %s: %s",
                   name_text(job->arena, table->name), what, why);
}

bool retention_require_version(Job *job, const Object *table, int64_t version, Position at) {
    if (version > job->state.version)
        return FAIL_AT(job->error, ENOENT, at, "version %" PRId64 " is in the future: the newest is %" PRId64, version,
                       job->state.version);
    if (version >= retention_horizon(job, table)) return true;
    return unavailable(job, table, arena_printf(job->arena, "version %" PRId64, version),
                       version < STATE_GET(TableState, &job->catalog, table->id, born), at);
}

bool retention_version_at(Job *job, const Object *table, Int128 time, Position at, int64_t *version) {
    const char *text = value_to_text(job->arena, type_of(TYPE_TIMESTAMP_LTZ), &(Value){.n = time}, job->zone).data;
    if (time > clock_after_ticks(&job->firn->clock, job->now))
        return FAIL_AT(job->error, ENOENT, at, "the time %s is in the future", text);
    bool covered = time >= job->now - retention_days(job, table) * DAY;
    *version = covered ? mark_at_time(&job->catalog, table->id, (int64_t)time).version : 0;
    *version = MIN(*version, job->state.version);
    return *version || unavailable(job, table, text, covered || time < table->created, at);
}

bool retention_keeps_dropped(Job *job, const Object *object) {
    return job->now < object->dropped + retention_days(job, object) * DAY;
}

// A dynamic table that has waited longer than a stream could is rebuilt instead.
static bool holds_history(Job *job, const Object *reader, const Object *table) {
    const Catalog *catalog = &job->catalog;
    if (reader->kind == KIND_STREAM) return job->now <= stream_stale_after(catalog, stream_load(catalog, reader));
    if (reader->kind == KIND_ALERT) return object_is_alive(catalog, reader) && object_is_started(catalog, reader->id);
    int64_t extension = STATE_OPTION(ObjectState, catalog, table, MAX_DATA_EXTENSION_TIME_IN_DAYS);
    return job->now <=
           STATE_GET(DynamicState, catalog, reader->id, data_time) + MAX(retention_days(job, table), extension) * DAY;
}

static int64_t oldest_needed(Job *job, const Object *table) {
    static const LinkKind links[] = {LINK_FOLLOWS, LINK_READS, LINK_WATCHES};
    int64_t oldest = retention_horizon(job, table);
    for (int i = 0; i < COUNT_OF(links); i++) {
        IdList readers = link_sources(&job->catalog, table->id, links[i]);
        FOR_EACH (id, readers) {
            const Object *reader = object_get(&job->catalog, *id);
            if (!reader || !holds_history(job, reader, table)) continue;
            int64_t version = offset_load(&job->catalog, reader).version;
            oldest = MIN(oldest, version);
        }
    }
    return oldest;
}

// A transaction that has undropped it, and has not ended, has this lock.
static bool lock_if_free(Job *job, const Object *object) {
    return transaction_lock(job->session, definition_of(object->id), TO_OWN, NULL, 0, &(Error){0});
}

// True if it stopped short.
static bool purge_dropped(Job *job, int64_t enough) {
    const Catalog *catalog = &job->catalog;
    Objects dropped = object_list_dropped(catalog);
    FOR_EACH (object, dropped) {
        if (retention_keeps_dropped(job, *object) || !object_get(catalog, (*object)->id)) continue;
        if (!catalog->write || store_free_pages(catalog->db) >= enough) return true;
        if (!lock_if_free(job, *object)) continue;
        object_purge(catalog, *object);
        purges_finish(catalog->write);
    }
    return false;
}

// Deletes as much as suits one transaction, or only looks if the job is not writing. True if there is more to delete.
static bool sweep(Job *job) {
    const Catalog *catalog = &job->catalog;
    int64_t enough = catalog->write ? write_start_deleting(catalog->write) : 0;
    if (purge_dropped(job, enough)) return true;
    Objects tables = object_list_stored(catalog);
    FOR_EACH (table, tables) {
        if (!history_reaches_before(catalog, (*table)->id, LATEST)) continue;
        int64_t oldest = oldest_needed(job, *table);
        if (!history_reaches_before(catalog, (*table)->id, oldest)) continue;
        if (!catalog->write || !history_forget(catalog, (*table)->id, oldest, enough)) return true;
    }
    return false;
}

bool retention_sweep(Job *job, bool *freed) {
    TRY(job_read(job));
    bool more = sweep(job);
    *freed = more || store_is_sparse(job->catalog.db);
    while (more) {
        TRY(job_check(job) && job_write(job));
        more = sweep(job);
        TRY(job_settle(job, true));
    }
    return upkeep_scrub_all(job, freed) && job_settle(job, true);
}
