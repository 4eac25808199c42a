// A session's transaction: where its writes go, its locks, and its end.
#include "session/call_scope.h"

#include <errno.h>
#include <unistd.h>

int64_t session_lock_deadline(Session *session) {
    return time_steady() + session_parameter_int(session, "LOCK_TIMEOUT") * SECOND;
}

// All the transaction's work is about to be given up.
static void call_scopes_discard(Transaction *transaction) {
    for (CallScope *scope = transaction->call; scope; scope = scope->enclosing)
        *scope = (CallScope){.enclosing = scope->enclosing, .failure = scope->failure};
}

LockOwner transaction_key(const Session *session) {
    return (LockOwner){session->key, session->transaction.depth};
}

static void release(Session *session) {
    Transaction *transaction = &session->transaction;
    if (transaction->lock_count) locks_release(session->firn->locks, transaction_key(session));
    transaction->write = NULL;
    transaction->lock_count = 0;
    session->reserved_until = NEVER;
}

static void reset(Transaction *transaction) {
    arena_free(&transaction->arena);
    *transaction = (Transaction){0};
}

static void end(Session *session) {
    if (session->transaction.id) session->last_transaction = session->transaction.id;
    assert(!session->transaction.call); // a scope cannot end its caller's transaction
    if (session->transaction.snapshot) store_read_end(session->firn->store, session->transaction.snapshot);
    Transaction *outer = session->transaction.outer;
    reset(&session->transaction);
    if (outer) session->transaction = *outer;
    free(outer);
}

int64_t transaction_nonce(const Transaction *transaction) {
    return transaction->write ? transaction->write->nonce : 0;
}

TransactionMark transaction_mark(const Transaction *transaction, Arena *arena) {
    TransactionMark mark = {.temporary_files = transaction->temporary_files.count};
    FOR_EACH (use, transaction->streams)
        if (use->consumed) PUSH(arena, mark.consumed, use->stream);
    return mark;
}

void transaction_rewind(Transaction *transaction, TransactionMark mark) {
    while (transaction->temporary_files.count > mark.temporary_files)
        unlink(transaction->temporary_files.items[--transaction->temporary_files.count]);
    FOR_EACH (use, transaction->streams) use->consumed = ids_contain(mark.consumed, use->stream);
}

StreamUse *transaction_stream_use(const Transaction *transaction, int64_t stream) {
    FOR_EACH (use, transaction->streams)
        if (use->stream == stream) return use;
    return NULL;
}

bool transaction_set_aside(Session *session, Error *error) {
    if (transaction_has_write_lock(&session->transaction))
        return FAIL(error, EDEADLK,
                    "a procedure cannot begin a transaction of its own here: its caller's has the write lock");
    Transaction *outer = memory_alloc(sizeof *outer);
    *outer = session->transaction;
    session->transaction = (Transaction){.outer = outer, .depth = outer->depth + 1};
    return true;
}

void transaction_discard(Session *session) {
    Transaction *transaction = &session->transaction;
    call_scopes_discard(transaction);
    if (transaction->write) write_rollback(transaction->write);
    transaction->write = NULL;
    FOR_EACH (file, transaction->temporary_files) unlink(*file);
    transaction->temporary_files.count = 0;
}

void transaction_undo(Session *session) {
    transaction_discard(session);
    release(session);
}

bool transaction_lock(Session *session, int64_t object, LockMode mode, Waiter *waiter, int64_t until, Error *error) {
    return transaction_lock_all(session, (IdList){&object, 1}, mode, waiter, until, error);
}

// A dry run commits nothing, and sees nobody's later commits, so it needs no locks.
bool transaction_lock_all(Session *session, IdList objects, LockMode mode, Waiter *waiter, int64_t until,
                          Error *error) {
    Transaction *transaction = &session->transaction;
    Locks *locks = session->firn->locks;
    SCOPED_ARENA(arena);
    IdList lacking = {0};
    FOR_EACH (object, objects)
        if (!transaction->lock_count || !locks_have(locks, (LockRequest){transaction_key(session), *object, mode}))
            PUSH(&arena, lacking, *object);
    if (!lacking.count || session->dry_run) return true;
    TRY(locks_take(locks, transaction_key(session), lacking, mode, waiter, until, error));
    transaction->lock_count += lacking.count;
    return true;
}

bool transaction_take_write_lock(Session *session, Waiter *waiter, int64_t until, Error *error) {
    Transaction *transaction = &session->transaction;
    if (transaction_has_write_lock(transaction)) return true;
    bool durable = transaction->durable && !(session->run && session->firn->hurried);
    Write *locked = store_write(session->firn->store, waiter, until, durable, error);
    TRY(locked);
    Write *pending = transaction->write;
    transaction->write = locked;
    if (!pending || pending_apply(pending, locked, waiter, error)) return true;
    transaction_doom(session, error->message);
    transaction_undo(session);
    return false;
}

bool transaction_begin(Session *session, TransactionMode mode, Error *error) {
    Transaction *transaction = &session->transaction;
    if (transaction->mode != AUTOCOMMIT) return true;
    if (mode == EXPLICIT) {
        Db *db = store_read(session->firn->store, error);
        if (!db) {
            end(session);
            return false;
        }
        transaction->pin = store_state(db);
        transaction->pinned = true;
        store_read_end(session->firn->store, db);
    }
    transaction->mode = mode;
    transaction->scope = session->scope;
    transaction->began = time_steady();
    transaction->id = MAX(clock_now(&session->firn->clock) + session->id, session->last_transaction + 1);
    return true;
}

static void inherit_losses(Session *session) {
    LOCKED(&session->firn->mutex);
    if (session->losses.last) return;
    session->losses = session->firn->losses;
    session->firn->losses = (Losses){0};
}

bool transaction_begin_fairly(Session *session, Waiter *waiter, Error *error) {
    enum { LOSSES_BORNE = 3 };
    Losses *losses = &session->losses;
    if (session->transaction.mode != AUTOCOMMIT) return true;
    inherit_losses(session);
    if (time_steady() - losses->last > MINUTE) *losses = (Losses){.last = time_steady()};
    int64_t span = SECOND + 2 * losses->longest, until = time_steady() + span;
    if (losses->count >= LOSSES_BORNE &&
        transaction_lock(session, losses->stream, TO_CHANGE, waiter, until, &(Error){0}))
        session->reserved_until = time_steady() + span;
    return transaction_begin(session, EXPLICIT, error);
}

static void note_loss(Session *session) {
    Losses *losses = &session->losses;
    int64_t now = time_steady();
    *losses = (Losses){losses->count + 1, session->transaction.conflict,
                       MAX(losses->longest, now - session->transaction.began), now};
}

static bool commit(Session *session, Waiter *waiter, Error *error) {
    Transaction *transaction = &session->transaction;
    if (transaction->doomed)
        return FAIL(error, EINVAL, "nothing was committed: the transaction was rolled back because %s",
                    transaction->doomed);
    if (!transaction->write) return true;
    // Others have the write lock only for a moment, so a short LOCK_TIMEOUT must not cost the whole transaction.
    int64_t until = MAX(session_lock_deadline(session), time_steady() + MINUTE);
    if (transaction_take_write_lock(session, waiter, until, error)) return write_commit(transaction->write, error);
    transaction_undo(session);
    error_append(error, "; nothing was committed");
    return false;
}

bool transaction_commit(Session *session, Waiter *waiter, Error *error) {
    bool ok = commit(session, waiter, error);
    if (ok && session->transaction.mode == EXPLICIT) session->losses.count = 0;
    release(session);
    end(session);
    return ok;
}

bool transaction_commit_and_chain(Session *session, Waiter *waiter, Error *error) {
    const Transaction *old = &session->transaction;
    Transaction next = {.mode = old->mode, .claimed = old->claimed, .pinned = old->pinned, .pin = old->pin};
    FOR_EACH (use, old->streams) PUSH(&next.arena, next.streams, *use);
    bool ok = transaction_commit(session, waiter, error);
    if (ok)
        session->transaction = next;
    else
        reset(&next);
    return ok;
}

void transaction_rollback(Session *session) {
    transaction_undo(session);
    end(session);
}

void transaction_doom(Session *session, const char *reason) {
    Transaction *transaction = &session->transaction;
    if (transaction->mode == AUTOCOMMIT || transaction->doomed) return;
    transaction->doomed = arena_text(&transaction->arena, reason);
    if (transaction->conflict && transaction->mode == EXPLICIT) note_loss(session);
    transaction_undo(session);
}
