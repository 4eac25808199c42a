// Gives a job its snapshot or the write lock, and commits or undoes its work.
//
// A job is in one of three states, which its `catalog` tells apart:
//
//   detached   It has no `db`. It starts so, and is so again after job_park() and job_settle().
//   reading    It has `db` and no `write`. That is a snapshot from the pool, to which its transaction's pending changes
//              are attached; or the write connection, if its transaction has the write lock. job_read() leads here.
//   writing    It has `write` too, which belongs to the transaction.
//
// A job parks before it waits for a lock, since a snapshot that is held keeps the log from shrinking. So after
// job_lock() or job_write() it may see a later commit, and what it read before may be out of date.
//
// job_settle() ends the work. Outside a transaction it commits or rolls back. Inside one, the job opened a savepoint
// when it started writing, which is now kept or undone. So a statement that fails leaves the earlier ones standing,
// unless it lost a stream to another consumer or cannot be undone, which dooms the transaction.
//
// An UPDATE after BEGIN, for example, reads to bind its names, and locks its table. It then adds to the transaction's
// pending changes, and settles, which frees its snapshot. session/README.md goes on from there.
#include "session/job.h"

// The rules of a job's state, which hold between any two calls.
static inline bool job_is_consistent(const Job *job) {
    const Write *write = job->catalog.write;
    // Only the holder of a session uses it, or two statements would share one transaction.
    if (!turnstile_is_held(&job->session->turn)) return false;
    // A job that writes reads through the same connection, so it sees what it has written.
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

static Db *take_snapshot(Job *job) {
    Transaction *transaction = &job->session->transaction;
    Db *db = transaction->snapshot ? transaction->snapshot : store_read(job->firn->store, job->error);
    if (job->session->dry_run && transaction->mode != AUTOCOMMIT) transaction->snapshot = db;
    return db;
}

bool job_read(Job *job) {
    assert(job_is_consistent(job));
    if (job->catalog.db) return true;
    Write *write = job->session->transaction.write;
    if (transaction_has_write_lock(&job->session->transaction)) {
        job->catalog.db = write->db;
        job->state = (StoreState){write->version - 1, write->serial - 1};
    } else {
        TRY(job->catalog.db = take_snapshot(job));
        job->state = store_state(job->catalog.db);
        if (write) pending_attach(write, job->catalog.db);
        if (!job->reads_unsynced) store_await_durable(job->firn->store, job->state.serial);
    }
    if (!job->verified) job_verify_authority(job);
    return true;
}

// A failure of the connection is the real cause of whatever else went wrong.
static bool detach(Job *job) {
    Db *db = job->catalog.db;
    const Transaction *transaction = &job->session->transaction;
    if (!db) return true;
    bool ok = db_check(db, job->error);
    if (transaction_has_write_lock(transaction) && db == transaction->write->db) {
        if (!job->catalog.write) db_clear_failure(db);
    } else if (db == transaction->snapshot) {
        db_clear_failure(db);
    } else {
        store_read_end(job->firn->store, db);
    }
    job->catalog.db = NULL;
    return ok;
}

bool job_require_alive(Job *job) {
    const char *doomed = job->session->transaction.doomed;
    return !doomed ||
           JOB_FAIL(job, NOWHERE, "the transaction was rolled back because %s; end it with ROLLBACK", doomed);
}

bool job_require_writing(Job *job) {
    return job->catalog.write ||
           JOB_FAIL(job, NOWHERE, "a function that changes the store cannot be used here; use CALL");
}

int64_t job_lock_deadline(Job *job) {
    return job->lock_wait ? time_steady() + job->lock_wait : session_lock_deadline(job->session);
}

static void start_writing(Job *job) {
    Transaction *transaction = &job->session->transaction;
    job->session->reserved_until = NEVER;
    job->catalog.write = transaction->write;
    job->nonce = transaction->write->nonce;
    job->saved = transaction->mode != AUTOCOMMIT;
    if (!job->saved) return;
    job->savepoint = write_save(transaction->write);
    job->mark = transaction_mark(transaction, job->arena);
}

bool job_park(Job *job) {
    if (job->catalog.write && job->saved) write_keep(job->catalog.write, job->savepoint);
    bool ok = detach(job);
    job->catalog.write = NULL;
    return ok;
}

bool job_write_rows(Job *job) {
    assert(job_is_consistent(job));
    Session *session = job->session;
    Transaction *transaction = &session->transaction;
    if (job->catalog.write) return true;
    TRY(job_require_alive(job) && job_read(job));
    transaction->durable |= !job->bookkeeping;
    if (!transaction->write) {
        TRY(transaction->write = pending_begin(job->firn->store, job->catalog.db, job->error));
        pending_attach(transaction->write, job->catalog.db);
        transaction->write->lasts = transaction_may_last(transaction);
        if (session->dry_run) transaction->write->sequences = session->dry_run;
    }
    start_writing(job);
    return true;
}

bool job_write(Job *job) {
    Transaction *transaction = &job->session->transaction;
    if (job->catalog.write || transaction_may_last(transaction)) return job_write_rows(job);
    transaction->durable |= !job->bookkeeping;
    return job_require_alive(job) && job_park(job) &&
           transaction_take_write_lock(job->session, job->waiter, job_lock_deadline(job), job->error) &&
           job_write_rows(job);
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
    if (job->catalog.db) db_clear_failure(job->catalog.db);
    job_forget_streams(job);
    if (transaction_may_last(&job->session->transaction)) {
        job_settle(job, false);
        return;
    }
    detach(job);
    job->catalog.write = NULL;
    transaction_discard(job->session);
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
