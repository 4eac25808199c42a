// Gives a job its snapshot or the write lock, and commits or undoes its work.
//
// A job is in one of three states, which its `catalog` tells apart:
//
//   detached   It has no `db`. It starts so, and is so again after job_park() and job_settle().
//   reading    It has `db` and no `write`. That is a snapshot from the pool or, if its transaction has written, the
//              transaction's own connection, so that it sees those writes. job_read() leads here.
//   writing    It has `write` too, which belongs to the transaction. That is either the write lock, from job_write(),
//              or an overlay, from job_write_privately(). job_write_rows() chooses between them.
//
// A job parks before it waits for a lock, since a snapshot that is held keeps the log from shrinking. So after
// job_lock() or job_write() it may see a later commit, and what it read before may be out of date.
//
// job_settle() ends the work. Outside a transaction it commits or rolls back. Inside one, the job opened a savepoint
// when it started writing, which is now kept or undone. So a statement that fails leaves the earlier ones standing,
// unless it lost a stream to another consumer or cannot be undone, which dooms the transaction.
//
// An UPDATE after BEGIN, for example, reads to bind its names, and locks its table. It then writes on an overlay, and
// settles. The overlay stays with the transaction for the next job. session/README.md goes on from there.
#include "session/job.h"
#include "store/mark.h"
#include "store/stream_offset.h"

// The rules of a job's state, which hold between any two calls.
static inline bool job_is_consistent(const Job *job) {
    const Write *write = job->catalog.write;
    // Only the holder of a session uses it, or two statements would share one transaction.
    if (!turnstile_is_held(&job->session->turn)) return false;
    // A job that writes uses the write connection, so it sees what it has written.
    return !write || job->catalog.db == write->db;
}

void job_take_authority(Job *job) {
    job->current = job->session->current;
    if (!job->current.borrowed) job->current.secondary = arena_text(job->arena, job->session->secondary_roles);
    job->reader = job->current;
}

void job_verify_authority(Job *job) {
    job->verified = true;
    if (job->current.borrowed) return;
    authority_verify(&job->current, &job->catalog, session_identity(job->session));
    job->reader = job->current;
}

void job_start(Job *job, Session *session, Waiter *waiter, Error *error) {
    Firn *firn = session->firn;
    *job = (Job){.firn = firn, .session = session, .waiter = waiter, .error = error, .now = clock_now(&firn->clock)};
    job->arena = job->catalog.arena = &job->own_arena;
    job_take_authority(job);
    job->streams_before = session->transaction.streams.count;
    job->pinned_before = session->transaction.pinned;
    Error unused; // the zone was checked when it was set
    zones_find(&firn->zones, text_of(session_parameter(session, job->arena, "TIMEZONE")), &job->zone, &unused);
}

static void use_writer(Job *job, Write *write) {
    job->catalog.db = write->db;
    job->state = (StoreState){write->version - 1, write->serial - 1};
    if (!job->verified) job_verify_authority(job);
}

static bool is_too_old(const Job *job, const Write *overlay) {
    Firn *firn = job->firn;
    bool tolerant = (job->checks_age || job->reads_unsynced) && firn->defined < overlay->serial && !firn->crowded;
    return !tolerant && store_serial(firn->store) >= overlay->serial;
}

static bool start_overlay(Job *job) {
    Session *session = job->session;
    TRY(transaction_move_to(session, store_write_privately(job->firn->store, job->error), job->waiter, job->error));
    store_await_durable(job->firn->store, session->transaction.write->serial - 1);
    return true;
}

bool job_read(Job *job) {
    assert(job_is_consistent(job));
    if (job->catalog.db) return true;
    Transaction *transaction = &job->session->transaction;
    // Each statement sees what others have committed, so the transaction's work moves to a newer overlay.
    if (transaction_has_overlay(transaction) && is_too_old(job, transaction->write))
        TRY(transaction_park(job->session, job->waiter, job->error));
    TRY(!transaction->parked || start_overlay(job));
    if (transaction->write) {
        use_writer(job, transaction->write);
        return true;
    }
    TRY(job->catalog.db = store_read(job->firn->store, job->error));
    job->state = store_state(job->catalog.db);
    if (!job->verified) job_verify_authority(job);
    if (!job->reads_unsynced) store_await_durable(job->firn->store, job->state.serial);
    return true;
}

// A failure of the connection is the real cause of whatever else went wrong.
static bool detach(Job *job) {
    Db *db = job->catalog.db;
    Write *write = job->session->transaction.write;
    bool ok = !db || db_check(db, job->error);
    if (db && (!write || write->db != db))
        store_read_end(job->firn->store, db);
    else if (db && !job->catalog.write)
        db_clear_failure(db);
    job->catalog.db = NULL;
    return ok;
}

bool job_require_alive(Job *job) {
    const char *doomed = job->session->transaction.doomed;
    return !doomed ||
           JOB_FAIL(job, NOWHERE, "the transaction was rolled back because %s; end it with ROLLBACK", doomed);
}

bool job_require_writing(Job *job, bool defines) {
    return (job->catalog.write && !(defines && job->catalog.write->overlay)) ||
           JOB_FAIL(job, NOWHERE, "a function that changes the store cannot be used here; use CALL");
}

static int64_t lock_deadline(Job *job) {
    return job->lock_wait ? time_steady() + job->lock_wait : session_lock_deadline(job->session);
}

static void start_writing(Job *job) {
    Transaction *transaction = &job->session->transaction;
    job->session->reserved_until = NEVER;
    job->catalog.write = transaction->write;
    job->nonce = transaction->write->nonce;
    use_writer(job, transaction->write);
    job->saved = transaction->mode != AUTOCOMMIT;
    if (!job->saved) return;
    job->savepoint = write_save(transaction->write);
    job->mark = transaction_mark(transaction, job->arena);
}

bool job_park(Job *job) {
    if (job->catalog.write && job->saved) write_keep(job->catalog.write, job->savepoint);
    bool ok = detach(job);
    job->catalog.write = NULL;
    return ok && transaction_park(job->session, job->waiter, job->error);
}

bool job_write_privately(Job *job) {
    TRY(transaction_has_written(&job->session->transaction) ? job_read(job) : detach(job) && start_overlay(job));
    start_writing(job);
    return true;
}

bool job_write(Job *job) {
    assert(job_is_consistent(job));
    Session *session = job->session;
    Transaction *transaction = &session->transaction;
    if (job->catalog.write && !transaction_has_overlay(transaction)) return true;
    TRY(job_require_alive(job) && job_park(job));
    if (!transaction->write) {
        int64_t until = lock_deadline(job);
        bool durable = (!job->bookkeeping || transaction->parked) && !(session->run && job->firn->hurried);
        // It will keep the write lock, so nobody must be left with a lock that it may need and that only a commit
        // frees.
        bool lasts = transaction_may_last(transaction);
        TRY(!lasts || transaction_lock(session, WHOLE_STORE, TO_OWN, job->waiter, until, job->error));
        TRY(transaction_move_to(session, store_write(job->firn->store, job->waiter, until, durable, job->error),
                                job->waiter, job->error));
        transaction->write->defines = transaction->owns_store = lasts;
    }
    start_writing(job);
    return true;
}

bool job_write_rows(Job *job) {
    Transaction *transaction = &job->session->transaction;
    if (job->catalog.write) return true;
    if (!transaction_may_last(transaction) || transaction->owns_store) return job_write(job);
    return job_require_alive(job) && job_lock(job, WHOLE_STORE, TO_SHARE) && job_write_privately(job);
}

// The holder of the write lock needs no other. Whoever else has one is a single statement, which will find out.
bool job_lock(Job *job, int64_t object, LockMode mode) {
    Session *session = job->session;
    Transaction *transaction = &session->transaction;
    if (job->catalog.write || transaction->owns_store || job->firn->read_only ||
        (mode == TO_SHARE && !transaction_may_last(transaction)))
        return true;
    TRY(job_require_alive(job));
    session->reserved_until = NEVER;
    return transaction_lock(session, object, mode, NULL, 0, &(Error){0}) ||
           (job_park(job) && transaction_lock(session, object, mode, job->waiter, lock_deadline(job), job->error));
}

bool job_is_behind(Job *job, const IdList *objects) {
    Store *store = job->firn->store;
    if (!job->catalog.db) return true;
    if (store_serial(store) <= job->state.serial) return false;
    Db *db = objects && job->firn->defined <= job->state.serial ? store_read(store, &(Error){0}) : NULL;
    if (!db) return true;
    bool behind = false;
    FOR_EACH (id, *objects)
        behind = behind || mark_after(&(Catalog){db, job->arena}, *id, job->state.version).version ||
                 stream_last_moved(db, *id) > job->state.serial;
    behind |= db_failure_code(db) != 0;
    store_read_end(store, db);
    return behind;
}

bool job_catch_up(Job *job) {
    job_forget_streams(job);
    return job_park(job) && job_read(job);
}

bool job_lock_latest(Job *job, int64_t object, LockMode mode) {
    TRY(job_lock(job, object, mode));
    return job->catalog.write || !job_is_behind(job, &(IdList){&object, 1}) || job_catch_up(job);
}

bool job_settle(Job *job, bool ok) {
    Session *session = job->session;
    assert(job_is_consistent(job));
    Write *write = job->catalog.write;
    ok = detach(job) && ok;
    job->catalog.write = NULL;
    if (session->transaction.mode == AUTOCOMMIT) {
        if (ok) return transaction_commit(session, job->waiter, job->error);
        transaction_rollback(session);
    } else if (write && write == session->transaction.write && job->saved) {
        if (ok)
            write_keep(write, job->savepoint);
        else if (session->transaction.conflict || !write_undo(write, job->savepoint))
            transaction_doom(session, job->error->message);
        else
            transaction_rewind(&session->transaction, job->mark);
    }
    job->streams_before = session->transaction.streams.count;
    job->pinned_before = session->transaction.pinned;
    return ok;
}

void job_start_over(Job *job) {
    assert(!transaction_may_last(&job->session->transaction));
    if (job->catalog.db) db_clear_failure(job->catalog.db);
    detach(job);
    job->catalog.write = NULL;
    transaction_discard(job->session);
    job_forget_streams(job);
}

bool job_finish(Job *job, bool ok) {
    ok = job_settle(job, ok);
    FOR_EACH (item, job->deferred) item->release(item->thing);
    arena_free(&job->own_arena);
    return ok;
}

void job_defer(Job *job, void (*release)(void *), void *thing) {
    PUSH(job->arena, job->deferred, (Deferred){release, thing});
}

static void release_rows(void *rows) {
    rows_release(rows);
}

Rows *job_keep_rows(Job *job, Rows *rows) {
    job_defer(job, release_rows, rows);
    return rows;
}

void job_forget_streams(Job *job) {
    Transaction *transaction = &job->session->transaction;
    transaction->streams.count = MIN(transaction->streams.count, job->streams_before);
    transaction->pinned &= job->pinned_before;
}

// A refresh reads the clock as its data time.
void job_show_time(Job *job) {
    if (job->shows_time) return;
    int64_t shown = clock_show(&job->firn->clock, job->now);
    job->ticks = job->refreshing ? 0 : shown - job->now;
    job->shows_time = true;
}

bool job_check(Job *job) {
    return waiter_check(job->waiter, job->error) && (!job->catalog.db || db_check(job->catalog.db, job->error));
}

Rows *job_rows(Job *job, Fields fields) {
    Rows *rows = rows_new(store_scratch(job->firn->store), fields);
    rows->zone = job->zone;
    return rows;
}
