// A session: who is asking, their settings, and their transaction.
//
// Whoever uses a session holds it, from session_new() or session_enter() to session_leave(). The housekeeper, and
// unmounting, roll back the transaction of one that nobody holds.
// Only the thread that holds a session may use it.
#pragma once

#include "base/value/rows.h"
#include "session/authority.h"
#include "session/firn.h"
#include "session/lock.h"
#include "store/pending.h"

// How a transaction sees a stream: from where its offset was when the transaction first looked.
typedef struct {
    int64_t stream, offset;
    bool initial, consumed;
} StreamUse;

typedef enum {
    AUTOCOMMIT,
    EXPLICIT, // after BEGIN
    ENCLOSED, // opened by the engine around a `consume` write or a task's statement; SQL cannot end it
} TransactionMode;

typedef struct Transaction {
    TransactionMode mode;
    int scope;                 // the session's, when it began
    struct Transaction *outer; // that a procedure's own transaction has set aside
    int depth;                 // how many are set aside
    struct CallScope *call;    // the innermost that runs in it and did not begin it
    Arena arena;
    const char *doomed; // why it can only roll back
    bool brief;         // it is one statement of a task, and commits straight after it
    int64_t
        conflict; // the stream that the running job lost to another consumer, which dooms the transaction when it ends
    int64_t claimed;  // the stream of `consume`, which a CALL locks before it starts
    bool claim_met;   // a procedure has consumed that, in a transaction of its own
    int64_t borrowed; // the stream that `outer` has claimed, while this one has its lock
    bool pinned;
    StoreState pin; // where its change sets end
    Write *write;   // from its first write on: pending, or else under the write lock
    bool durable;   // it has written more than bookkeeping
    Db *snapshot;   // of a dry run, which sees only this one
    int lock_count;
    LIST(StreamUse) streams;
    int64_t began;            // on time_steady()
    int64_t id;               // for CURRENT_TRANSACTION; 0 for a single statement
    TextList temporary_files; // files to delete if it rolls back
} Transaction;

// What a savepoint must put back besides the store's own.
typedef struct {
    IdList consumed; // streams
    int temporary_files;
} TransactionMark;

typedef struct {
    Arena arena;
    Type type;
    Value value;
} Variable;

enum { QUERY_ID_SIZE = 37 };

// What the operators of a statement did. sql/execute/profile.c fills it.
typedef struct {
    Rows *rows; // NULL if it ran none
    int64_t steps, nanoseconds;
    bool concealed; // its figures would tell of hidden rows
} Profile;

typedef struct {
    char id[QUERY_ID_SIZE];
    Rows *rows;
    Profile profile;
} PastResult;

enum { RESULTS_KEPT = 16 };

// The result of a statement before a ->>.
typedef struct PipedResult {
    Rows *rows;
    const struct PipedResult *earlier;
} PipedResult;

struct Session {
    Firn *firn;
    int64_t id;  // which its temporary objects have
    int64_t key; // by which the engine knows it; only in a fork is it another number
    char *user;
    bool is_owner; // the user who mounted the store
    bool remote;   // it came over the network
    // If set, gives a held result of any of its user's sessions, or NULL.
    Rows *(*find_result)(const Session *session, Text query_id);
    int64_t user_id; // of the user whose password it gave, or 0
    Turnstile turn;

    Authority current;     // as it was chosen, and before a job has verified it; in an owner's procedure, the owner's
    char *secondary_roles; // for `current`
    Map role_temporaries;  // by role: the `session` of the temporary objects that its code has made for this one
    char *warehouse;
    char *directory; // the user's working directory, for PUT and GET; NULL if it is not known
    Map parameters, user_parameters, variables; // the user's are as they were when the session began
    Transaction transaction;
    int64_t last_transaction; // the id of the last that had one
    bool has_temporaries;
    // Set for `firnfs sql --check`, whose statements are rolled back at the end, and skipped if they cannot be.
    // A dry run counts on these sequences of its own, so that it uses up no values.
    struct Sequences *dry_run;
    const char *staged_script; // the location of the file that EXECUTE IMMEDIATE FROM is running
    PastResult results[RESULTS_KEPT];
    int64_t result_count;
    int64_t statement_count; // those of procedures too
    const PipedResult *piped;
    int64_t last_copy; // ingest/stage/copy.h's key; -1 if it loaded no file, and 0 if there has been none

    struct TaskRun *run;          // that this session executes
    const struct AlertRun *alert; // likewise
    const struct Span *new_rows;  // while the condition of an alert on new data runs
    struct NameTrace *trace;      // while it is asked what a definition refers to: session/resolve.h
    int call_depth;
    int scope;                // how many procedures and anonymous blocks are running
    int64_t routine;          // the procedure that is running, or 0
    bool hides_literals;      // a statement that is running has a credential, of which those within it may handle parts
    int64_t credentials_seen; // how many of its statements had one
    int64_t secret_of;        // the role that owns the secure procedure that it is in, or 0
    bool has_events;          // that it has logged, and that are not stored yet

    Losses losses;
    _Atomic int64_t reserved_until; // it has locked a stream and has not written, and loses the lock then; else NEVER
    _Atomic int64_t idle_until, idle_until_steady; // NEVER unless a transaction is open and the session is not held
};

// The session starts held by its maker, with no role, database or schema; job_sign_in() gives it a user's.
Session *session_new(Firn *firn, const char *user, bool is_owner);
void session_free(Session *session); // held or not; rolls back, and drops its temporary objects

// A session with the same settings and temporary objects, for one statement that runs beside the parent's. It starts
// held, and must be freed before its parent.
Session *session_fork(Session *parent);
// For a bare struct that stands in for a session, and has nothing but its `firn` and these.
void session_copy_parameters(Session *to, const Session *from);
void session_free_parameters(Session *session);

// What a procedure with its owner's rights must not share with its caller.
typedef struct {
    Authority current;
    char *warehouse;
    Map parameters, user_parameters, variables;
    PastResult results[RESULTS_KEPT];
    int64_t result_count, last_copy;
    const PipedResult *piped;
    const char *staged_script;
} CallerState;

// Sets the caller's state aside. The procedure starts with its warehouse, and with the parameters that Snowflake hands
// on, and whatever it sets is gone once it has ended.
void session_enter_owners_code(Session *session, Authority owner, CallerState *saved);
void session_leave_owners_code(Session *session, const CallerState *saved);
int64_t session_temporaries_of(Session *session, int64_t role); // see Authority

// Dooms the transaction if nobody holds the session and another waits for its locks. Any thread may call.
void session_give_way(Session *session, const char *reason);

bool session_enter(Session *session, Waiter *waiter, Error *error);
void session_leave(Session *session);

bool transaction_begin(Session *session, TransactionMode mode, Error *error); // does nothing inside one
// BEGIN. A consumer that reads first and writes later would always lose to busy ones that do both at once. So after a
// few losses in a row it locks the stream from the start, for about twice as long as it has needed.
bool transaction_begin_fairly(Session *session, Waiter *waiter, Error *error);
bool transaction_set_aside(Session *session, Error *error);              // until the next one has ended
LockOwner transaction_key(const Session *session);                       // by which the locks know it
bool transaction_commit(Session *session, Waiter *waiter, Error *error); // a doomed one rolls back and fails
void transaction_rollback(Session *session);
// Commits, and starts another transaction of the same mode that sees the same change sets.
bool transaction_commit_and_chain(Session *session, Waiter *waiter, Error *error);

// Undoes an open transaction's work. It stays open, refusing all but ROLLBACK, so that what follows does not commit
// by itself.
void transaction_doom(Session *session, const char *reason);

// A transaction that may last takes the write lock only to commit.
static inline bool transaction_may_last(const Transaction *transaction) {
    return transaction->mode != AUTOCOMMIT && !transaction->brief;
}
static inline bool transaction_has_write_lock(const Transaction *transaction) {
    return transaction->write && !transaction->write->scratch;
}
StreamUse *transaction_stream_use(const Transaction *transaction, int64_t stream); // NULL until it has looked
int64_t transaction_nonce(const Transaction *transaction);                         // 0 until it has written
TransactionMark transaction_mark(const Transaction *transaction, Arena *arena);
void transaction_rewind(Transaction *transaction, TransactionMark mark);
// Applies what it has written so far, and goes on under the lock. If the first fails, it is doomed.
bool transaction_take_write_lock(Session *session, Waiter *waiter, int64_t until, Error *error);
bool transaction_lock(Session *session, int64_t object, LockMode mode, Waiter *waiter, int64_t until, Error *error);
bool transaction_lock_all(Session *session, IdList objects, LockMode mode, Waiter *waiter, int64_t until, Error *error);
void transaction_discard(Session *session);      // its work; it stays open
void transaction_undo(Session *session);         // and its locks too
int64_t session_lock_deadline(Session *session); // on time_steady()

// Dooms the transactions that have been idle too long, and returns when the next is due on time_steady().
int64_t sessions_expire(Firn *firn);

void sessions_abandon(Firn *firn); // dooms all that are idle, so that none holds a lock at shutdown

// A session's parameter, else its user's, else the account's, else the default.
const char *session_parameter(Session *session, Arena *arena, const char *name);
int64_t session_parameter_int(Session *session, const char *name);
bool session_parameter_on(Session *session, const char *name);
const char *session_output_format(Session *session, Arena *arena, Type type); // NULL unless one has been set
void parameters_set(Map *parameters, const char *name, const char *value);    // NULL unsets

void session_use_warehouse(Session *session, const char *name);
void session_use_secondary_roles(Session *session, const char *roles); // as Authority has them
void session_set_variable(Session *session, const char *name, Type type, Value value);
bool session_unset_variable(Session *session, const char *name);
void session_remember(Session *session, const char *query_id, Rows *rows, Profile profile);
const PastResult *session_result_of(const Session *session, Text query_id); // NULL if it is not among those kept

// Negative counts back from the newest, positive forward from the first. NULL if it is not among those kept.
const PastResult *session_result(const Session *session, int64_t index);

static inline Identity session_identity(const Session *session) {
    return (Identity){.name = session->user, .user = session->user_id, .remote = session->remote};
}
