// The scope of a procedure or an anonymous block, and what it means for transactions. These are Snowflake's rules:
//
// - What it does outside a transaction of its own belongs to its caller's, and is undone if it fails.
// - A BEGIN in it starts a separate transaction. The caller's is set aside until that one has ended.
// - A transaction ends in the scope in which it began.
//
// Only the thread that holds the session may call.
#pragma once

#include "session/job.h"

// It lies on the stack of the statement that opened it.
typedef struct CallScope {
    struct CallScope *enclosing; // the next scope that shares the same transaction

    // The caller's transaction as it was at the start.
    bool saved; // it had written, and `savepoint` is open on that
    Savepoint savepoint;
    TransactionMark mark;

    const char *failure; // why it must fail, whatever it returns
} CallScope;

// Whoever is about to enter a scope calls this before it reads. In `consume` it locks the stream, so that no other
// consumer slips in between the scope's statements.
bool call_scope_prepare(Job *job);
// The job must have settled since. `ok` says how the scope's statements went, and the result how the whole did.
void call_scope_enter(Job *job, CallScope *scope);
bool call_scope_leave(Job *job, CallScope *scope, bool ok);

// BEGIN, COMMIT and ROLLBACK.
bool job_begin(Job *job);
bool job_commit(Job *job, Position at);
bool job_rollback(Job *job, Position at);
// Before DDL. It commits what BEGIN opened; a transaction that the engine opened takes the DDL in.
bool job_commit_implicitly(Job *job, Position at);

// After a write to a file has failed midway: the scope that is running must fail, or else the transaction is doomed.
void transaction_spoil(Session *session, const char *reason);
