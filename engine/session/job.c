// Gives a job its snapshot or the write lock, and commits or undoes its work.
#include "session/job.h"
#include "store/mark.h"
#include "store/stream_offset.h"

#include <xxhash.h>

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

// From the high bits down: 48 of version, 16 of salt, 32 of nonce, and 32 that check the rest.
const char *query_id_make(Arena *arena, int64_t version, int64_t nonce, uint16_t salt) {
    uint64_t halves[2] = {(uint64_t)version << 16 | salt, (uint64_t)nonce << 32};
    return uuid_text(arena, halves[0], halves[1] | (XXH3_64bits(halves, sizeof halves) >> 32));
}

uint16_t query_id_salt(const Session *session) {
    return (uint16_t)(session->id * 997 + session->statement_count);
}

bool query_id_parse(Arena *arena, Text id, int64_t *version, int64_t *nonce, uint16_t *salt) {
    Uint128 bits = 0;
    for (size_t i = 0; i < id.size; i++)
        if (hex_digit(id.data[i]) >= 0) bits = bits << 4 | (unsigned)hex_digit(id.data[i]);
    *version = (int64_t)(bits >> 80);
    *nonce = (uint32_t)(bits >> 32);
    *salt = (uint16_t)(bits >> 64);
    return text_is(id, query_id_make(arena, *version, *nonce, *salt));
}

bool job_find_variable(Job *job, const Node *node, Type *type, Value *value) {
    if (node->kind == NODE_BIND) {
        const char *word = node->word;
        Name name = {.parts = {&word, 1, 1}};
        if (job->binds && job->binds->find(job->binds, &name, type, value)) return true;
        if (job->binds && job->binds->batch && *job->binds->row < 0)
            return JOB_FAIL(job, node->at, "an array bind is supported only in a VALUES of one row");
        return JOB_FAIL(job, node->at, "the bind variable :%s is not set", word);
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

// The session's own setting comes first, then those of its current schema and database, and then the account's.
static bool ignores_quoted_case(Job *job) {
    static const char name[] = "QUOTED_IDENTIFIERS_IGNORE_CASE";
    Session *session = job->session;
    const int64_t containers[] = {session->current.schema, session->current.database};
    const char *value = map_get(&session->parameters, text_of(name));
    for (int i = 0; !value && i < COUNT_OF(containers); i++) {
        Text key = text_of(arena_printf(job->arena, QUOTED_CASE_IN "%lld", (long long)containers[i]));
        LOCKED(&job->firn->mutex);
        value = arena_text(job->arena, map_get(&job->firn->parameters, key));
    }
    return value ? same(value, "TRUE") : session_parameter_on(session, name);
}

Variables job_variables(Job *job) {
    const char *timestamp = session_parameter(job->session, job->arena, "TIMESTAMP_TYPE_MAPPING");
    return (Variables){variable_text, job, ignores_quoted_case(job),
                       same(timestamp, "TIMESTAMP_NTZ") ? NULL : timestamp};
}

Rows *job_rows(Job *job, Fields fields) {
    Rows *rows = rows_new(store_scratch(job->firn->store), fields);
    rows->zone = job->zone;
    return rows;
}

// Temporary objects hide lasting ones. If code shared them with a caller of another role, either could have its own
// objects stand in for the other's, and so have its text run with the other's rights.
static int64_t temporaries_for(Job *job, const Object *object) {
    if (object->session) return object->session;
    if (object->owner == job->current.role) return job->current.temporaries;
    return session_temporaries_of(job->session, object->owner);
}

Authority authority_of_owner(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    const Object *schema = object_ancestor(catalog, object_get(catalog, object->parent), KIND_SCHEMA);
    return (Authority){.user = job->current.user,
                       .role = object->owner,
                       .secondary = "",
                       .temporaries = temporaries_for(job, object),
                       .database = schema ? schema->parent : 0,
                       .schema = schema ? schema->id : 0,
                       .transplant = STATE_HAS(CloneState, catalog, object->id, home_schema) ? object->id : 0,
                       .borrowed = true,
                       .reaches_host = job->current.reaches_host && object->owner == ROLE_ACCOUNTADMIN};
}

void job_act_as_owner(Job *job, const Object *object) {
    Authority authority = authority_of_owner(job, object);
    authority.user = USER_SYSTEM;
    job->session->current = authority;
    job_take_authority(job);
}

bool job_shares_session(const Job *job) {
    return job->current.temporaries == job->reader.temporaries;
}
