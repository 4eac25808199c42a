// Nobody's wait for a lock times out on upkeep, and its commits are not synced.
#include "session/upkeep.h"

#include "session/locking.h"
#include "store/compaction.h"
#include "store/index.h"
#include "store/readiness.h"
#include "store/segment.h"
#include "store/statistics.h"

// NULL if it has gone.
static const Table *load(const Catalog *catalog, int64_t id) {
    const Object *object = object_get(catalog, id);
    return object ? table_load(catalog, object) : NULL;
}

// On the manual clock it hardly waits, since `settle` waits for it.
static bool start_step(Job *job, int64_t table) {
    job->bookkeeping = true;
    job->lock_wait = job->firn->clock.manual ? BRIEF_WAIT : SECOND;
    return job_lock(job, table, TO_CHANGE) && job_catch_up(job) && job_write_rows(job);
}

// Gives the next rows that are to be compacted; and compacts them, if the job is writing.
static Piece compact_next(Job *job, int64_t id, int64_t from, CompactionGoal goal) {
    SCOPED_ARENA(arena);
    const Catalog catalog = {job->catalog.db, &arena, job->catalog.write};
    const Table *table = load(&catalog, id);
    Piece run = table ? compaction_plan(&catalog, table, from, goal) : (Piece){1, 0};
    if (catalog.write && run.first <= run.last) compact(&catalog, table, run.first, run.last);
    return run;
}

// It looks for work before it takes the lock, and again afterwards.
static bool compact_from(Job *job, int64_t id, int64_t from, CompactionGoal goal) {
    for (;;) {
        TRY(job_read(job) && job_check(job));
        Piece run = compact_next(job, id, from, goal);
        if (run.first <= run.last) {
            TRY(start_step(job, id));
            run = compact_next(job, id, run.first, goal);
        }
        TRY(job_settle(job, true));
        if (run.first > run.last) return true;
        from = run.last + 1;
    }
}

static bool extend_index(Job *job, int64_t id, int place) {
    for (bool more = true; more;) {
        TRY(start_step(job, id));
        const Table *table = load(&job->catalog, id);
        more = table && index_extend(&job->catalog, table, place);
        TRY(job_check(job) && job_settle(job, true));
    }
    return true;
}

// It has only come at a bad time.
static bool can_wait(Job *job) {
    bool excused = ONE_OF(job->error->code, EBUSY, EDEADLK, ESTALE, ENOSPC);
    Error error = *job->error;
    job_settle(job, false);
    *job->error = error;
    return excused;
}

bool upkeep_do(Job *job, Upkeep upkeep) {
    if (!store_has_ample_room(job->firn->store, SEGMENT_BYTES)) return true;
    bool ok = upkeep.kind == COMPACT_TABLE ? compact_from(job, upkeep.table, upkeep.place, FOR_SPEED)
                                           : extend_index(job, upkeep.table, (int)upkeep.place);
    return ok || can_wait(job);
}

static bool scrub_statistics(Job *job, int64_t id) {
    TRY(start_step(job, id));
    const Table *table = load(&job->catalog, id);
    if (table) statistics_scrub(&job->catalog, table);
    return job_settle(job, true);
}

// A column that is dropped meanwhile needs it done again.
static bool scrub(Job *job, int64_t table) {
    TRY(job_read(job));
    int64_t serial = job->state.serial;
    int64_t last_undo = mark_at(&job->catalog, table, LATEST).last_undo;
    TRY(compact_from(job, table, 1, FOR_EXPIRY) && scrub_statistics(job, table) && job_write(job));
    if (object_get(&job->catalog, table) && !table_altered_since(&job->catalog, table, serial))
        STATE_SET(TableState, &job->catalog, table, scrubbed, last_undo);
    return job_settle(job, true);
}

bool upkeep_scrub_all(Job *job, bool *changed) {
    TRY(job_read(job));
    IdList due = {0};
    Objects tables = object_list_stored(&job->catalog);
    FOR_EACH (table, tables)
        if (table_needs_scrubbing(&job->catalog, *table)) PUSH(job->arena, due, (*table)->id);
    *changed |= due.count > 0;
    int64_t lock_wait = job->lock_wait;
    FOR_EACH (table, due) TRY(scrub(job, *table) || can_wait(job));
    job->lock_wait = lock_wait;
    return true;
}
