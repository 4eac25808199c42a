// When tables are refreshed by themselves, and when they are not.
#include "base/scheduler.h"
#include "base/syntax/lexer.h"
#include "pipeline/dynamic/refresh.h"
#include "session/access.h"
#include "session/system_job.h"

bool dynamic_suspend(Job *job, const Object *table) {
    TRY(access_require(job, table, "OPERATE", NOWHERE));
    suspend_because(job, table, SUSPENDED_BY_USER);
    return true;
}

bool dynamic_resume(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    TRY(access_require(job, table, "OPERATE", NOWHERE));
    bool suspended = STATE_HAS(DynamicState, catalog, table->id, suspended);
    STATE_CLEAR(DynamicState, catalog, table->id, suspended);
    const Object *above = dynamic_suspender(catalog, table);
    if (above)
        return JOB_FAIL(job, NOWHERE, "%s reads %s, which is suspended: resume that first",
                        name_text(job->arena, table->name), name_text(job->arena, above->name));
    if (!suspended) return true;
    STATE_CLEAR(DynamicState, catalog, table->id, reason);
    STATE_SET(DynamicState, catalog, table->id, failures, 0);
    STATE_SET(DynamicState, catalog, table->id, resumed_on, job->now);
    history_add_description(job, table, "RESUME");
    object_touch(catalog, table->id);
    return true;
}

// On the real clock a refresh starts early enough to end within the lag.
static int64_t next_refresh(Firn *firn, const Catalog *catalog, const Object *table, int64_t not_before) {
    int64_t lag = object_is_alive(catalog, table) ? dynamic_lag(catalog, table->id) : 0;
    if (!lag || STATE_HAS(DynamicState, catalog, table->id, suspended)) return NEVER;
    int64_t margin = MIN(lag / 2, MAX(lag / 10, 2 * STATE_GET(DynamicState, catalog, table->id, elapsed)));
    int64_t last = STATE_GET_OR(DynamicState, catalog, table->id, attempted, table->created);
    return MAX(last, not_before) + lag - (firn->clock.manual ? 0 : margin);
}

static void on_due(void *firn, int64_t id, int64_t due);

// Whether a source's timer is still to fire, and no later than `due`. Only older sources count, so that no two tables
// can wait for each other.
static bool source_comes_first(Firn *firn, const Catalog *catalog, const Object *table, int64_t not_before,
                               int64_t due) {
    IdList sources = dynamic_sources(catalog, table->id);
    FOR_EACH (id, sources) {
        int64_t its = next_refresh(firn, catalog, object_get(catalog, *id), not_before);
        if (*id < table->id && its > clock_now(&firn->clock) && its <= due) return true;
    }
    return false;
}

// A source's timer refreshes the tables downstream that are due, and plans them all again. So a pipeline needs one
// timer. One for each table would start as many workers, all after the same locks.
static void plan(Firn *firn, const Catalog *catalog, const Object *table, int64_t not_before) {
    int64_t due = next_refresh(firn, catalog, table, not_before);
    if (due != NEVER && source_comes_first(firn, catalog, table, not_before, due)) due = NEVER;
    scheduler_set(firn->scheduler, (TimerKey){on_due, table->id}, due);
}

// The tables, and those that read them at any remove.
static Objects with_downstream(const Catalog *catalog, IdList tables) {
    SCOPED_MAP(seen);
    IdList reached = {0};
    Objects found = {0};
    FOR_EACH (id, tables) PUSH(catalog->arena, reached, *id);
    for (int i = 0; i < reached.count; i++) {
        if (!map_add(&seen, KEY_OF(reached.items[i]))) continue;
        Object *table = object_get(catalog, reached.items[i]);
        if (!table || table->kind != KIND_DYNAMIC_TABLE) continue;
        PUSH(catalog->arena, found, table);
        IdList readers = link_sources(catalog, table->id, LINK_READS);
        FOR_EACH (reader, readers) PUSH(catalog->arena, reached, *reader);
    }
    return found;
}

static bool is_due(Job *job, const Object *table) {
    return next_refresh(job->firn, &job->catalog, table, 0) <= job->now;
}

// The table, and the tables downstream of it that are due as well. One by one, each would refresh all its sources
// again.
static IdList due_with(Job *job, int64_t id) {
    const Catalog *catalog = &job->catalog;
    SCOPED_MAP(clear);
    IdList due = {0};
    // A refresh for another table may have made this one unnecessary.
    if (!is_due(job, object_get(catalog, id))) return due;
    Objects tables = with_downstream(catalog, (IdList){&id, 1});
    FOR_EACH (table, tables)
        if (is_due(job, *table) && !find_suspender(catalog, *table, &clear)) PUSH(job->arena, due, (*table)->id);
    return due;
}

static bool refresh_if_due(Job *job, int64_t id) {
    const Catalog *catalog = &job->catalog;
    SCOPED_MAP(clear);
    job->bookkeeping = true;
    TRY(refresh_chosen(job, due_with, id, BY_SCHEDULE, &(Outcome){0}));
    Objects tables = with_downstream(catalog, (IdList){&id, 1});
    FOR_EACH (table, tables) {
        bool passed_over = is_due(job, *table) && find_suspender(catalog, *table, &clear);
        plan(job->firn, catalog, *table, passed_over ? job->now : 0);
    }
    return system_job_commit(job);
}

static void on_due(void *context, int64_t id, int64_t due) {
    (void)due;
    Firn *firn = context;
    if (!system_job_run_logged(firn, refresh_if_due, id, "refreshing a dynamic table"))
        scheduler_set(firn->scheduler, (TimerKey){on_due, id}, clock_now(&firn->clock) + RETRY_DELAY);
}

bool dynamics_start(Job *job, bool jumped) {
    TRY(job_read(job));
    Objects tables = object_list(&job->catalog, ACCOUNT_ID, KIND_DYNAMIC_TABLE, 0);
    FOR_EACH (table, tables) plan(job->firn, &job->catalog, *table, jumped ? job->now : 0);
    if (!jumped) materializations_plan_all(job->firn, &job->catalog);
    return true;
}

void dynamics_committed(Firn *firn, const Write *write) {
    SCOPED_ARENA(arena);
    const Catalog *catalog = &(Catalog){write->db, &arena, NULL};
    materializations_committed(firn, catalog, write);
    IdList changed = {0};
    FOR_EACH (id, write->objects) {
        const Object *object = object_get(catalog, *id);
        if (object && object->kind == KIND_DYNAMIC_TABLE) PUSH(&arena, changed, *id);
        if (!object || !ONE_OF(object->kind, KIND_DATABASE, KIND_SCHEMA)) continue;
        Objects within = object_list(catalog, *id, KIND_DYNAMIC_TABLE, 0);
        FOR_EACH (table, within) PUSH(&arena, changed, (*table)->id);
    }
    Objects tables = with_downstream(catalog, changed);
    FOR_EACH (table, tables) plan(firn, catalog, *table, 0);
}
