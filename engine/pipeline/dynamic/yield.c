// Keeps a long refresh from holding up other writers.
//
// It starts under the write lock, which is cheapest. If another writer comes, it is undone and runs again on an
// overlay, and takes the lock only to apply its result. Locks on the tables keep other refreshes of them out meanwhile.
// DDL and transactions that keep the write lock take no such locks, so what they did is looked for before applying.
#include "pipeline/dynamic/refresh.h"

#include <errno.h>

#define GRACE (2 * MILLISECOND) // a refresh this short is not worth doing twice

// The tables, and the dynamic tables above them.
static IdList with_sources(Job *job, IdList tables) {
    SCOPED_MAP(seen);
    IdList all = {0};
    FOR_EACH (id, tables)
        if (map_add(&seen, KEY_OF(*id))) PUSH(job->arena, all, *id);
    for (int i = 0; i < all.count; i++) {
        IdList sources =
            scheduler_is_off(&job->catalog, all.items[i]) ? (IdList){0} : dynamic_sources(&job->catalog, all.items[i]);
        FOR_EACH (id, sources)
            if (map_add(&seen, KEY_OF(*id))) PUSH(job->arena, all, *id);
    }
    return all;
}

// It waits for one lock at a time, and holds no other meanwhile, so it is in no deadlock.
static bool choose_and_lock(Job *job, ChooseTables *choose, int64_t id, IdList *chosen, IdList *all) {
    for (;;) {
        TRY(job_write(job));
        *all = with_sources(job, *chosen = choose(job, id));
        int64_t taken = 0;
        FOR_EACH (table, *all)
            if (!taken && !transaction_lock(job->session, *table, TO_CHANGE, NULL, 0, &(Error){0})) taken = *table;
        if (!taken) return true;
        job_settle(job, false);
        TRY(job_lock(job, taken, TO_CHANGE));
    }
}

// Every refresh, and every change to a table's definition, changes its properties.
static const char *state_of(const Catalog *catalog, IdList tables) {
    SCOPED_BUFFER(text);
    FOR_EACH (id, tables) {
        Properties properties = property_list(catalog, *id);
        buffer_printf(&text, "\n%d", object_is_alive(catalog, object_get(catalog, *id)));
        FOR_EACH (property, properties) buffer_printf(&text, " %s=%s", property->key, property->value);
    }
    return text_copy(catalog->arena, text_in(&text)).data;
}

// `again` says that it must be done under the write lock after all.
static bool refresh_privately(Job *job, IdList chosen, IdList all, RunOrigin origin, Outcome *outcome, bool *again) {
    Session *session = job->session;

    TRY(job_write_privately(job));
    const char *before = state_of(&job->catalog, all);
    bool ok = refresh_together(job, chosen, origin, outcome);
    *again = db_wanted_lock(job->catalog.db);
    TRY(ok && !*again && job_park(job));
    bool durable = !job->bookkeeping;
    Write *write = store_write(job->firn->store, job->waiter, session_lock_deadline(session), durable, job->error);
    TRY(write);
    *again = !same(before, state_of(&(Catalog){write->db, job->arena}, all));
    if (*again) {
        write_rollback(write);
        return false;
    }
    ok = transaction_move_to(session, write, job->waiter, job->error);
    *again = !ok && job->error->code == ESTALE;
    return ok && job_write(job);
}

bool refresh_yielding(Job *job, ChooseTables *choose, int64_t id, RunOrigin origin, Outcome *outcome) {
    Store *store = job->firn->store;
    if (job->session->transaction.mode != AUTOCOMMIT)
        return job_write(job) && refresh_together(job, choose(job, id), origin, outcome);
    IdList chosen, all;
    TRY(choose_and_lock(job, choose, id, &chosen, &all));
    store_yield(store, job->waiter, time_steady() + GRACE);
    bool ok = refresh_together(job, chosen, origin, outcome), again = false;
    if (!store_yield(store, job->waiter, NEVER)) return ok;

    job_start_over(job);
    if (refresh_privately(job, chosen, all, origin, outcome, &again)) return true;
    job_start_over(job);
    return again && job_write(job) && refresh_together(job, choose(job, id), origin, outcome);
}
