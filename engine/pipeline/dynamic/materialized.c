// Keeps the rows of materialized views up to date, soon after each commit to their tables.
#include "sql/bind/materialized.h"
#include "base/scheduler.h"
#include "pipeline/dynamic/refresh.h"
#include "session/system_job.h"
#include "store/purge.h"
#include "store/storage.h"

bool materialization_create(Job *job, const Object *view) {
    const Catalog *catalog = &job->catalog;
    const Object *old = materialization_of(catalog, view);
    if (old) object_purge(catalog, old);
    const Object *table = object_insert(catalog, (Object){.parent = view->id,
                                                          .kind = KIND_DYNAMIC_TABLE,
                                                          .name = MATERIALIZATION,
                                                          .owner = view->owner,
                                                          .created = job->now});
    table_create(catalog, table, (Columns){0});
    STATE_SET(ObjectState, catalog, table->id, DATA_RETENTION_TIME_IN_DAYS, 0);
    scheduler_switch(catalog, table->id, false); // so that it refreshes nothing but itself
    STATE_SET_ENUM(DynamicState, catalog, table->id, mode, MODE_ADAPTIVE);
    return job_check(job);
}

static IdList unless_suspended(Job *job, int64_t id) {
    IdList tables = {0};
    if (!STATE_HAS(DynamicState, &job->catalog, id, suspended)) PUSH(job->arena, tables, id);
    return tables;
}

bool materialization_fill(Job *job, const Object *view) {
    Outcome outcome = {0};
    const Object *table = materialization_of(&job->catalog, view);
    TRY(job_check(job) && refresh_together(job, unless_suspended(job, table->id), BY_CREATION, &outcome));
    if (outcome.error.code) *job->error = outcome.error;
    return !outcome.error.code;
}

static bool catch_up(Job *job, int64_t id) {
    job->bookkeeping = true;
    return refresh_chosen(job, unless_suspended, id, BY_TRIGGER, &(Outcome){0}) && job_settle(job, true);
}

// A failure needs no retry: readers run the query meanwhile.
static void on_change(void *firn, int64_t id, int64_t due) {
    (void)due;
    system_job_run_logged(firn, catch_up, id, "maintaining a materialized view");
}

static void plan(Firn *firn, const Catalog *catalog, const Object *table) {
    const int64_t rest = firn->clock.manual ? 0 : SECOND; // between two refreshes
    if (table)
        scheduler_set(firn->scheduler, (TimerKey){on_change, table->id},
                      MAX(STATE_GET(DynamicState, catalog, table->id, attempted) + rest, clock_now(&firn->clock)));
}

void materializations_committed(Firn *firn, const Catalog *catalog, const Write *write) {
    if (write->defines) return materializations_plan_all(firn, catalog);
    FOR_EACH (changed, write->tables) {
        IdList readers = link_sources(catalog, *changed, LINK_READS);
        FOR_EACH (reader, readers)
            if (materialized_view_of(catalog, object_get(catalog, *reader)))
                plan(firn, catalog, object_get(catalog, *reader));
    }
}

// DDL may have replaced a table, or a view or function beneath one.
void materializations_plan_all(Firn *firn, const Catalog *catalog) {
    IdList ids = object_ids_of_materializations(catalog);
    FOR_EACH (id, ids) {
        const Object *table = object_get(catalog, *id);
        if (materialized_view_of(catalog, table)) plan(firn, catalog, table);
    }
}
