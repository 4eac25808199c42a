// Takes locks, turns claims into locks, and runs work again that could not have them.
#include "session/locking.h"

#include "store/table.h"

#include <inttypes.h>

typedef struct Claimant {
    bool has_claimed; // the last of its definitions
    bool must_retry;
    IdList awaited; // locks that others have
    LockMode awaited_mode;
} Claimant;

typedef struct {
    Job *job;
    Map seen, created;
    IdList locks[TO_OWN + 1];
} Needs;

// False if it is known to be needed already.
static bool need(Needs *needs, int64_t lock, LockMode mode) {
    int64_t key[] = {lock, mode};
    if (!map_add(&needs->seen, KEY_OF(key))) return false;
    PUSH(needs->job->arena, needs->locks[mode], lock);
    return true;
}

// Nobody else knows of an object that the work has made.
static void need_object(Needs *needs, int64_t id, LockMode mode) {
    if (id && !map_get(&needs->created, KEY_OF(id))) need(needs, id, mode);
}

static void need_contents(Needs *needs, int64_t container) {
    Objects children = object_children(&needs->job->catalog, container);
    FOR_EACH (child, children) {
        need_object(needs, (*child)->id, TO_OWN);
        if (kind_has((*child)->kind, IS_CONTAINER)) need_contents(needs, (*child)->id);
    }
}

static void need_name(Needs *needs, const Object *object) {
    if (!object || object->dropped || object->session || map_get(&needs->created, KEY_OF(object->parent))) return;
    const char *name =
        arena_printf(needs->job->arena, "%" PRId64 " %d %s", object->parent, KINDS[object->kind]->names, object->name);
    need(needs, lock_on_name(text_of(name)), TO_OWN);
}

// To drop an object, or to change a table's columns, it must be the only one to use it.
static void need_definitions(Needs *needs, const Claims *claims) {
    Job *job = needs->job;
    const Catalog *catalog = &job->catalog;
    FOR_EACH (id, claims->named) need_name(needs, object_get(catalog, *id));
    FOR_EACH (id, claims->referred) need_object(needs, *id, TO_SHARE);
    FOR_EACH (id, claims->defined) {
        if (map_get(&needs->created, KEY_OF(*id)) || !need(needs, definition_of(*id), TO_OWN)) continue;
        const Object *object = object_get(catalog, *id);
        bool dropped = *id > 0 && (!object || object->dropped);
        if (dropped || table_altered_since(catalog, *id, job->state.serial)) need_object(needs, *id, TO_OWN);
        if (dropped) need_contents(needs, *id);
    }
}

bool job_is_behind(const Job *job, LockMode mode) {
    if (!job->catalog.db) return true;
    if (job->session->transaction.snapshot) return false;
    return (mode == TO_SHARE ? job->firn->defined : store_serial(job->firn->store)) > job->state.serial;
}

static bool retry(Job *job) {
    job->claimant->must_retry = true;
    return FAIL(job->error, EAGAIN, "the statement must run again");
}

// It also tells whether any of them is new to the transaction.
static bool take(Job *job, IdList locks, LockMode mode, bool *gained) {
    int held = job->session->transaction.lock_count;
    if (transaction_lock_all(job->session, locks, mode, NULL, 0, &(Error){0})) {
        *gained |= job->session->transaction.lock_count > held;
        return true;
    }
    job->claimant->awaited = locks;
    job->claimant->awaited_mode = mode;
    return false;
}

static bool take_all(Needs *needs, LockMode strictness) {
    bool ok = true;
    bool gained = false;
    for (LockMode mode = 0; mode <= TO_OWN; mode++) {
        ok = ok && take(needs->job, needs->locks[mode], mode, &gained);
        needs->locks[mode] = (IdList){0};
    }
    return ok && !(gained && job_is_behind(needs->job, strictness));
}

bool job_claim(Job *job) {
    Claimant *claimant = job->claimant;
    if (!claimant || !job->catalog.write) return true;
    const Claims *claims = &job->catalog.write->claims;
    Needs needs = {job};
    FOR_EACH (id, claims->created) *map_slot(&needs.created, KEY_OF(*id)) = &needs;
    if (!claimant->has_claimed) need_definitions(&needs, claims);
    bool ok = take_all(&needs, TO_SHARE);
    FOR_EACH (table, claims->changed) need_object(&needs, *table, TO_CHANGE);
    FOR_EACH (table, claims->owned) need_object(&needs, *table, TO_OWN);
    ok = ok && take_all(&needs, TO_CHANGE);
    // This tells the folder of a stage that is not committed yet from that of one that has gone.
    FOR_EACH (id, claims->created)
        if (transaction_may_last(&job->session->transaction)) need(&needs, creation_of(*id), TO_OWN);
    ok = ok && take(job, needs.locks[TO_OWN], TO_OWN, &(bool){false});
    map_free(&needs.seen);
    map_free(&needs.created);
    return ok || retry(job);
}

bool job_claim_last(Job *job) {
    TRY(job_claim(job));
    if (job->claimant && job->catalog.write) job->claimant->has_claimed = true;
    return true;
}

// A job within another has a session of its own, and the outer one's transaction.
static bool lock_while_writing(Job *job, IdList objects, LockMode mode) {
    while (job->outer) job = job->outer;
    if (!job->claimant || !job->catalog.write) return true;
    Needs needs = {job};
    FOR_EACH (id, objects)
        if (!ids_contain(job->catalog.write->claims.created, *id)) PUSH(job->arena, needs.locks[mode], *id);
    return take_all(&needs, mode) || retry(job);
}

bool job_lock_all(Job *job, IdList objects, LockMode mode) {
    Session *session = job->session;
    if (job->catalog.write) return lock_while_writing(job, objects, mode);
    if (transaction_has_write_lock(&session->transaction) || job->firn->read_only) return true;
    TRY(job_require_alive(job));
    session->reserved_until = NEVER;
    // Only its waiter tells a chore's locks from others, on which a wait may time out.
    if (!job->waiter->chore && transaction_lock_all(session, objects, mode, NULL, 0, &(Error){0})) return true;
    return job_park(job) &&
           transaction_lock_all(session, objects, mode, job->waiter, job_lock_deadline(job), job->error);
}

bool job_lock(Job *job, int64_t object, LockMode mode) {
    return job_lock_all(job, (IdList){&object, 1}, mode);
}

bool job_catch_up(Job *job) {
    job_forget_streams(job);
    return job_park(job) && job_read(job);
}

bool job_lock_latest(Job *job, int64_t object, LockMode mode) {
    TRY(job_lock(job, object, mode));
    return job->catalog.write || !job_is_behind(job, mode) || job_catch_up(job);
}

// A statement by itself holds no lock while it waits, so it brings nobody into a deadlock.
static bool prepare_retry(Job *job, const Claimant *claimant) {
    Session *session = job->session;
    job_start_over(job);
    if (!claimant->awaited.count) return true;
    if (!transaction_may_last(&session->transaction)) transaction_undo(session);
    return transaction_lock_all(session, claimant->awaited, claimant->awaited_mode, job->waiter, job_lock_deadline(job),
                                job->error);
}

bool job_run_claiming(Job *job, bool (*work)(void *context), void *context) {
    if (job->claimant) return work(context) && job_claim(job);
    for (;;) {
        Claimant claimant = {0};
        Write *write = job->session->transaction.write;
        if (write) write->claims = (Claims){0};
        job->claimant = &claimant;
        bool ok = work(context) && job_claim(job);
        job->claimant = NULL;
        if (!claimant.must_retry) return ok;
        TRY(prepare_retry(job, &claimant));
    }
}
