// Waits for the table's lock, then for the write lock, and then looks at the disk.
#include "frontends/file/look_ahead.h"

#include "store/readiness.h"

#define MOMENT (100 * MILLISECOND)
#define GRACE (400 * MILLISECOND) // for the housekeeper to come round

// In the order in which DML takes them.
static bool lock(const FirnCall *call, Session *session, Needs needs, int64_t until) {
    FOR_EACH (stream, needs.streams)
        TRY(transaction_lock(session, *stream, TO_CHANGE, call->waiter, until, call->error));
    if (!needs.table) return true;
    return transaction_lock(session, needs.table, needs.changes ? TO_CHANGE : TO_SHARE, call->waiter, until,
                            call->error);
}

// The housekeeper takes the locks back after a moment, unless the transaction has others, which it keeps to its end.
static bool reserve(const FirnCall *call, Session *session, Needs needs, int64_t until) {
    bool is_first = !session->transaction.lock_count;
    bool ok = lock(call, session, needs, until);
    if (is_first && session->transaction.lock_count) {
        session->reserved_until = time_steady() + MOMENT;
        locks_promise_release(call->firn->locks, transaction_key(session), session->reserved_until + GRACE);
    }
    return ok;
}

static bool look_from(FirnWriter *writer, Session *session, Needs needs, bool at_locks) {
    const FirnCall *call = &writer->call;
    const Transaction *transaction = &session->transaction;
    Store *store = call->firn->store;
    if (transaction_has_write_lock(transaction) || transaction->doomed || call->firn->read_only) return true;

    int64_t until = call->lock_wait ? time_steady() + call->lock_wait : session_lock_deadline(session);
    TRY(!at_locks || reserve(call, session, needs, until));
    if (transaction_may_last(transaction) && !writer->enclosed) return true; // the rest is for COMMIT to find
    TRY(!at_locks || store_await_turn(store, call->waiter, until, call->error));
    return needs.size == NO_ROWS || store_require_room(store, needs.size, call->waiter, until, call->error);
}

// An append at the root, while all is well, needs no session.
static bool is_clear(const FirnWriter *writer, Needs needs, bool at_locks) {
    Store *store = writer->call.firn->store;
    if (at_locks && (needs.changes || writer->dir->session || writer->session || store_is_busy(store))) return false;
    if (at_locks && locks_are_held(writer->call.firn->locks, needs.table)) return false;
    return needs.size == NO_ROWS || store_has_ample_room(store, needs.size);
}

// Writes that follow closely on each other wait for locks once, so a long load does not queue for each of its pieces.
bool writer_look_ahead(FirnWriter *writer, Needs needs) {
    const FirnCall *call = &writer->call;
    bool at_locks = !writer->looked || time_steady() - writer->looked >= MOMENT;
    if (!is_clear(writer, needs, at_locks)) {
        if (!writer->session) TRY(writer->session = session_dir_session(writer->dir, call->waiter, call->error));
        TRY(session_dir_enter(writer->dir, writer->session, call->waiter, call->error));
        bool ok = look_from(writer, writer->session, needs, at_locks);
        session_dir_leave(writer->dir, writer->session);
        TRY(ok);
    }
    writer->looked = time_steady();
    return true;
}
