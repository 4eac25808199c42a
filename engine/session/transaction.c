// A session's transaction: where its writes go, its locks, and its end.
#include "session/call_scope.h"

#include <errno.h>
#include <unistd.h>

int64_t session_lock_deadline(Session *session) {
    return time_steady() + session_parameter_int(session, "LOCK_TIMEOUT") * SECOND;
}

LockOwner transaction_key(const Session *session) {
    return (LockOwner){session->key, session->transaction.depth};
}

static void release(Session *session) {
    Transaction *transaction = &session->transaction;
    if (transaction->lock_count) locks_release(session->firn->locks, transaction_key(session));
    transaction->write = NULL;
    transaction->lock_count = 0;
    transaction->owns_store = false;
    session->reserved_until = NEVER;
}

static void reset(Transaction *transaction) {
    arena_free(&transaction->arena);
    *transaction = (Transaction){0};
}

static void end(Session *session) {
    if (session->transaction.id) session->last_transaction = session->transaction.id;
    assert(!session->transaction.call); // a scope cannot end its caller's transaction
    Transaction *outer = session->transaction.outer;
    reset(&session->transaction);
    if (outer) session->transaction = *outer;
    free(outer);
}

int64_t transaction_nonce(const Transaction *transaction) {
    if (transaction->parked) return write_set_nonce(transaction->parked);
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

bool transaction_set_aside(Session *session, Waiter *waiter, Error *error) {
    TRY(transaction_park(session, waiter, error));
    if (session->transaction.write || session->transaction.owns_store)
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
    write_set_free(transaction->parked);
    transaction->write = NULL;
    transaction->parked = NULL;
    FOR_EACH (file, transaction->temporary_files) unlink(*file);
    transaction->temporary_files.count = 0;
}

void transaction_undo(Session *session) {
    transaction_discard(session);
    release(session);
}

bool transaction_lock(Session *session, int64_t object, LockMode mode, Waiter *waiter, int64_t until, Error *error) {
    Transaction *transaction = &session->transaction;
    LockRequest request = {transaction_key(session), object, mode};
    if (transaction->lock_count && locks_have(session->firn->locks, request)) return true;
    if (object != WHOLE_STORE && transaction_may_last(transaction))
        TRY(transaction_lock(session, WHOLE_STORE, TO_SHARE, waiter, until, error));
    return transaction_lock_all(session, (IdList){&object, 1}, mode, waiter, until, error);
}

bool transaction_lock_all(Session *session, IdList objects, LockMode mode, Waiter *waiter, int64_t until,
                          Error *error) {
    TRY(locks_take(session->firn->locks, transaction_key(session), objects, mode, waiter, until, error));
    session->transaction.lock_count += objects.count;
    return true;
}

bool transaction_park(Session *session, Waiter *waiter, Error *error) {
    Transaction *transaction = &session->transaction;
    if (!transaction_has_overlay(transaction)) return true;
    TRY(transaction->parked = write_set_capture(transaction->write, waiter, error));
    call_scopes_park(transaction, waiter);
    write_rollback(transaction->write);
    transaction->write = NULL;
    return true;
}

// Only a conflict dooms it. After any other failure its work is still parked.
bool transaction_move_to(Session *session, Write *write, Waiter *waiter, Error *error) {
    Transaction *transaction = &session->transaction;
    assert(!transaction->write);
    TRY(write);
    if (transaction->parked && !write_set_apply(transaction->parked, write, waiter, error)) {
        write_rollback(write);
        if (error->code == ESTALE) transaction_doom(session, error->message);
        return false;
    }
    write_set_free(transaction->parked);
    transaction->parked = NULL;
    transaction->write = write;
    write->lasts = transaction_may_last(transaction);
    if (session->dry_run) write->sequences = session->dry_run;
    return true;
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
    if (losses->count >= LOSSES_BORNE && transaction_lock(session, WHOLE_STORE, TO_SHARE, waiter, until, &(Error){0})) {
        transaction_lock(session, losses->stream, TO_CHANGE, waiter, until, &(Error){0});
        session->reserved_until = time_steady() + span;
    }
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
    if (transaction_has_overlay(transaction) || transaction->parked) {
        bool durable = !(session->run && session->firn->hurried);
        bool moved =
            transaction_park(session, waiter, error) &&
            transaction_move_to(
                session, store_write(session->firn->store, waiter, session_lock_deadline(session), durable, error),
                waiter, error);
        if (!moved) {
            transaction_undo(session);
            error_append(error, "; nothing was committed");
            return false;
        }
    }
    return !transaction->write || write_commit(transaction->write, error);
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
