// Scoped transactions, and the undoing of a call that fails.
#include "session/call_scope.h"

#include "session/locking.h"

static bool is_callers(const Session *session) {
    return session->transaction.mode != AUTOCOMMIT && session->transaction.scope < session->scope;
}

// The stream that `consume` has opened this transaction for, or 0.
static int64_t claim_of(const Transaction *transaction) {
    return transaction->mode == ENCLOSED ? transaction->claimed : 0;
}

bool call_scope_prepare(Job *job) {
    int64_t stream = claim_of(&job->session->transaction);
    return (!stream || job_lock(job, stream, TO_CHANGE)) && job_read(job);
}

void call_scope_enter(Job *job, CallScope *scope) {
    Transaction *transaction = &job->session->transaction;
    assert(!job->catalog.db);
    job->session->scope++;
    *scope = (CallScope){.enclosing = transaction->call,
                         .saved = transaction->write != NULL,
                         .mark = transaction_mark(transaction, job->arena)};
    if (transaction->mode == AUTOCOMMIT) return;
    transaction->call = scope;
    if (transaction->write) scope->savepoint = write_save(transaction->write);
}

static bool undo_writes(Transaction *transaction, const CallScope *scope) {
    if (scope->saved) return write_undo(transaction->write, scope->savepoint);
    if (transaction->write) write_rollback(transaction->write);
    transaction->write = NULL;
    return true;
}

// The locks stay, as they do after any statement that fails.
static void undo(Job *job, CallScope *scope) {
    Transaction *transaction = &job->session->transaction;
    transaction_rewind(transaction, scope->mark);
    if (!undo_writes(transaction, scope)) transaction_doom(job->session, job->error->message);
}

void transaction_spoil(Session *session, const char *reason) {
    Transaction *transaction = &session->transaction;
    if (!transaction->call)
        transaction_doom(session, reason);
    else if (!transaction->call->failure)
        transaction->call->failure = arena_text(&transaction->arena, reason);
}

static void hand_over(Session *session, Transaction *from, Transaction *to, int64_t object) {
    int count = locks_hand_over(session->firn->locks, (LockOwner){session->key, from->depth},
                                (LockOwner){session->key, to->depth}, object);
    from->lock_count -= count;
    to->lock_count += count;
}

// Many a procedure consumes its stream in a transaction of its own, and must not deadlock with the `consume` that calls
// it. So until that has consumed the stream itself, the procedure's transaction borrows its lock and its change set.
static void lend_claim(Session *session) {
    Transaction *own = &session->transaction;
    Transaction *outer = own->outer;
    int64_t stream = claim_of(outer);
    const StreamUse *use = transaction_stream_use(outer, stream);
    if (!stream || (use && use->consumed && !outer->claim_met)) return;
    own->borrowed = stream;
    hand_over(session, outer, own, stream);
    if (outer->pinned) own->pin = outer->pin;
}

static void return_claim(Session *session) {
    Transaction *own = &session->transaction;
    if (own->borrowed) hand_over(session, own, own->outer, own->borrowed);
}

// The statements that follow in `consume` see the changes that the procedure saw, so none of them misses any.
static void meet_claim(Transaction *transaction, StreamUse consumed, StoreState pin) {
    if (transaction->claim_met) return;
    transaction->claim_met = true;
    transaction->pinned = true;
    transaction->pin = pin;
    StreamUse *use = transaction_stream_use(transaction, consumed.stream);
    if (use)
        *use = consumed;
    else
        PUSH(&transaction->arena, transaction->streams, consumed);
}

static bool commit(Job *job) {
    Session *session = job->session;
    Transaction *transaction = &session->transaction;
    const StreamUse *use = transaction_stream_use(transaction, transaction->borrowed);
    StreamUse borrowed = use ? *use : (StreamUse){0};
    StoreState pin = transaction->pin;
    return_claim(session);
    TRY(transaction_commit(session, job->waiter, job->error));
    if (borrowed.consumed) meet_claim(transaction, borrowed, pin);
    return true;
}

static void roll_back(Session *session) {
    return_claim(session);
    transaction_rollback(session);
}

bool call_scope_leave(Job *job, CallScope *scope, bool ok) {
    Session *session = job->session;
    Transaction *transaction = &session->transaction;
    if (transaction->mode != AUTOCOMMIT && transaction->scope == session->scope) {
        roll_back(session);
        ok = ok && JOB_FAIL(job, NOWHERE, "it left a transaction open, which was rolled back");
    }
    session->scope--;
    if (transaction->call != scope) return ok;
    transaction->call = scope->enclosing;
    if (ok && scope->failure) ok = JOB_FAIL(job, NOWHERE, "its work was undone because %s", scope->failure);
    if (!ok)
        undo(job, scope);
    else if (scope->saved)
        write_keep(transaction->write, scope->savepoint);
    return ok;
}

bool job_begin(Job *job) {
    Session *session = job->session;
    if (!is_callers(session)) return transaction_begin_fairly(session, job->waiter, job->error);
    TRY(transaction_set_aside(session, job->error) && transaction_begin_fairly(session, job->waiter, job->error));
    lend_claim(session);
    return true;
}

static bool refuse_to_end(Job *job, const char *what, Position at) {
    return JOB_FAIL(job, at, "%s would end a transaction that began in a different scope, which is not allowed", what);
}

// The engine commits what it has opened itself, so there COMMIT does nothing.
bool job_commit(Job *job, Position at) {
    if (is_callers(job->session)) return refuse_to_end(job, "COMMIT", at);
    return job->session->transaction.mode == ENCLOSED || commit(job);
}

bool job_rollback(Job *job, Position at) {
    Session *session = job->session;
    if (is_callers(session)) return refuse_to_end(job, "ROLLBACK", at);
    if (session->transaction.mode == ENCLOSED) {
        transaction_doom(session, "ROLLBACK was run in it");
        return JOB_FAIL(job, NOWHERE, "ROLLBACK undid the whole write: nothing was committed");
    }
    roll_back(session);
    return true;
}

bool job_commit_implicitly(Job *job, Position at) {
    const Transaction *transaction = &job->session->transaction;
    if (transaction->mode != EXPLICIT) return true;
    if (is_callers(job->session) || (transaction->outer && transaction->outer->mode == EXPLICIT))
        return refuse_to_end(job, "DDL", at);
    return commit(job) && job_settle(job, true); // the job goes on in the transaction that was set aside, if any
}
