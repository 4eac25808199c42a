// Gives a job its snapshot or the write lock, and commits or undoes its work.
#include "session/job.h"

#include <xxhash.h>

// The rules of a job's state, which hold between any two calls.
static inline bool job_is_consistent(const Job *job) {
    const Write *write = job->catalog.write;
    // Only the holder of a session uses it, or two statements would share one transaction.
    TRY(turnstile_is_held(&job->session->turn));
    // A job that writes uses the write connection, so it sees what it has written.
    return !write || job->catalog.db == write->db;
}

void job_start(Job *job, Session *session, Waiter *waiter, Error *error) {
    Firn *firn = session->firn;
    *job = (Job){.firn = firn,
                 .session = session,
                 .waiter = waiter,
                 .error = error,
                 .current = session->current,
                 .now = clock_now(&firn->clock)};
    job->arena = job->catalog.arena = &job->own_arena;
    job->streams_before = session->transaction.streams.count;
    job->pinned_before = session->transaction.pinned;
    Error unused; // the zone was checked when it was set
    zones_find(&firn->zones, text_of(session_parameter(session, job->arena, "TIMEZONE")), &job->zone, &unused);
}

static void use_writer(Job *job, Write *write) {
    job->catalog.db = write->db;
    job->state = (StoreState){write->version - 1, write->serial - 1};
}

bool job_read(Job *job) {
    assert(job_is_consistent(job));
    if (job->catalog.db) return true;
    if (job->session->transaction.write) {
        use_writer(job, job->session->transaction.write);
        return true;
    }
    TRY(job->catalog.db = store_read(job->firn->store, job->error));
    job->state = store_state(job->catalog.db);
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
        db->failure.code = 0;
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

bool job_write(Job *job) {
    assert(job_is_consistent(job));
    if (job->catalog.write) return true;
    Session *session = job->session;
    Transaction *transaction = &session->transaction;
    TRY(job_require_alive(job) && detach(job));
    if (!transaction->write) {
        int64_t until =
            time_steady() + (job->lock_wait ? job->lock_wait : session_parameter_int(session, "LOCK_TIMEOUT") * SECOND);
        bool durable = !job->bookkeeping && !(session->run && job->firn->hurried);
        TRY(transaction->write = store_write(job->firn->store, job->waiter, until, durable, job->error));
    }
    session->reserved_until = NEVER;
    job->catalog.write = transaction->write;
    job->nonce = transaction->write->nonce;
    use_writer(job, transaction->write);
    job->saved = transaction->mode != AUTOCOMMIT;
    if (job->saved) job->savepoint = write_save(transaction->write);
    return true;
}

bool job_settle(Job *job, bool ok) {
    Session *session = job->session;
    assert(job_is_consistent(job));
    Write *write = job->catalog.write;
    ok = detach(job) && ok;
    job->catalog.write = NULL;
    if (session->transaction.mode == AUTOCOMMIT) {
        if (ok) return transaction_commit(session, job->error);
        transaction_rollback(session);
    } else if (write && write == session->transaction.write && job->saved) {
        if (ok)
            write_keep(write, job->savepoint);
        else if (session->transaction.conflicted || !write_undo(write, job->savepoint))
            transaction_doom(session, job->error->message);
    }
    job->streams_before = session->transaction.streams.count;
    job->pinned_before = session->transaction.pinned;
    return ok;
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

bool job_check(Job *job) {
    return waiter_check(job->waiter, job->error) && (!job->catalog.db || db_check(job->catalog.db, job->error));
}

// From the high bits down: 48 of version, 16 of salt, 32 of nonce, and 32 that check the rest.
const char *query_id_make(Arena *arena, int64_t version, int64_t nonce, uint16_t salt) {
    uint64_t halves[2] = {(uint64_t)version << 16 | salt, (uint64_t)nonce << 32};
    return uuid_text(arena, halves[0], halves[1] | (XXH3_64bits(halves, sizeof halves) >> 32));
}

bool query_id_parse(Arena *arena, Text id, int64_t *version, int64_t *nonce) {
    Uint128 bits = 0;
    for (size_t i = 0; i < id.size; i++)
        if (hex_digit(id.data[i]) >= 0) bits = bits << 4 | (unsigned)hex_digit(id.data[i]);
    *version = (int64_t)(bits >> 80);
    *nonce = (uint32_t)(bits >> 32);
    return text_is(id, query_id_make(arena, *version, *nonce, (uint16_t)(bits >> 64)));
}

bool job_find_variable(Job *job, const Node *node, Type *type, Value *value) {
    if (node->kind == NODE_BIND) {
        const char *word = node->word;
        Name name = {.parts = {&word, 1, 1}};
        return (job->binds && job->binds->find(job->binds, &name, type, value)) ||
               JOB_FAIL(job, node->at, "the bind variable :%s is not set", word);
    }
    const Variable *variable = map_get(&job->session->variables, text_of(node->word));
    if (!variable) return JOB_FAIL(job, node->at, "the session variable $%s does not exist", node->word);
    *type = variable->type;
    *value = value_copy(job->arena, variable->type, variable->value);
    return true;
}

static const char *variable_text(void *context, Arena *arena, const Node *node, Error *error) {
    Job *job = context;
    Type type;
    Value value;
    TRY(job_find_variable(job, node, &type, &value));
    if (value.null) return FAIL_NULL(error, EINVAL, node->at, "the variable %s is NULL", node->word);
    return value_to_text(arena, type, &value, job->zone).data;
}

Variables job_variables(Job *job) {
    return (Variables){variable_text, job};
}

Rows *job_rows(Job *job, Fields fields) {
    Rows *rows = rows_new(store_scratch(job->firn->store), fields);
    rows->zone = job->zone;
    return rows;
}
