// Sessions, their variables and past results.
#include "session/session.h"

#include "session/housekeeper.h"
#include "session/option_table.h"

#include <stdio.h>
#include <unistd.h>

Session *session_new(Firn *firn, const char *user, bool is_owner) {
    Session *session = memory_alloc(sizeof *session);
    session->firn = firn;
    session->user = memory_text(user);
    session->is_owner = is_owner;
    session->idle_until = session->idle_until_steady = session->reserved_until = NEVER;
    turnstile_init(&session->turn);
    turnstile_try(&session->turn);
    LOCKED(&firn->mutex);
    session->id = session->key = ++firn->last_session;
    session->current = (Authority){.user = USER_SYSTEM, .temporaries = session->id};
    if (is_owner) {
        session->current.user = USER_OWNER;
        session->current.role = ROLE_ACCOUNTADMIN;
        session->current.reaches_host = true;
    }
    *map_slot(&firn->sessions, KEY_OF(session->key)) = session;
    return session;
}

static void copy_parameters(Map *to, const Map *from) {
    SCOPED_ARENA(arena);
    TextList names = map_keys(from, &arena);
    FOR_EACH (name, names) parameters_set(to, *name, map_get(from, text_of(*name)));
}

void session_copy_parameters(Session *to, const Session *from) {
    copy_parameters(&to->parameters, &from->parameters);
    copy_parameters(&to->user_parameters, &from->user_parameters);
}

void session_free_parameters(Session *session) {
    map_free_with(&session->parameters, free);
    map_free_with(&session->user_parameters, free);
}

Session *session_fork(Session *parent) {
    SCOPED_ARENA(arena);
    Session *fork = session_new(parent->firn, parent->user, parent->is_owner);
    fork->id = parent->id;
    fork->remote = parent->remote;
    fork->find_result = parent->find_result;
    fork->user_id = parent->user_id;
    fork->current = parent->current;
    if (parent->secondary_roles) session_use_secondary_roles(fork, parent->secondary_roles);
    parent->has_temporaries = true; // it is to drop any that the fork makes
    if (parent->warehouse) session_use_warehouse(fork, parent->warehouse);
    session_copy_parameters(fork, parent);
    TextList names = map_keys(&parent->variables, &arena);
    FOR_EACH (name, names) {
        const Variable *variable = map_get(&parent->variables, text_of(*name));
        session_set_variable(fork, *name, variable->type, variable->value);
    }
    fork->result_count = parent->result_count;
    fork->statement_count = parent->statement_count;
    for (int i = 0; i < RESULTS_KEPT; i++) {
        fork->results[i] = parent->results[i];
        rows_hold(fork->results[i].rows);
        rows_hold(fork->results[i].profile.rows);
    }
    return fork;
}

static void variable_free(void *pointer) {
    Variable *variable = pointer;
    if (variable) arena_free(&variable->arena);
    free(variable);
}

// All that CallerState holds.
static void free_state(Session *session) {
    for (int i = 0; i < RESULTS_KEPT; i++) {
        rows_release(session->results[i].rows);
        rows_release(session->results[i].profile.rows);
    }
    session_free_parameters(session);
    map_free_with(&session->variables, variable_free);
    free(session->warehouse);
}

void session_enter_owners_code(Session *session, Authority owner, CallerState *saved) {
    static const char handed_on[] =
        "AUTOCOMMIT BINARY_INPUT_FORMAT BINARY_OUTPUT_FORMAT DATE_INPUT_FORMAT DATE_OUTPUT_FORMAT "
        "ERROR_ON_NONDETERMINISTIC_MERGE ERROR_ON_NONDETERMINISTIC_UPDATE LOCK_TIMEOUT LOG_LEVEL QUERY_MEMORY_IN_KB "
        "QUERY_TAG QUERY_THREADS STATEMENT_TIMEOUT_IN_SECONDS TIMESTAMP_INPUT_FORMAT TIMESTAMP_LTZ_OUTPUT_FORMAT "
        "TIMESTAMP_NTZ_OUTPUT_FORMAT TIMESTAMP_OUTPUT_FORMAT TIMESTAMP_TYPE_MAPPING TIMESTAMP_TZ_OUTPUT_FORMAT "
        "TIMEZONE TIME_INPUT_FORMAT TIME_OUTPUT_FORMAT TWO_DIGIT_CENTURY_START WEEK_OF_YEAR_POLICY WEEK_START";
    *saved = (CallerState){.current = session->current,
                           .warehouse = session->warehouse,
                           .parameters = session->parameters,
                           .user_parameters = session->user_parameters,
                           .variables = session->variables,
                           .result_count = session->result_count,
                           .last_copy = session->last_copy,
                           .piped = session->piped,
                           .staged_script = session->staged_script};
    memcpy(saved->results, session->results, sizeof saved->results);

    session->current = owner;
    session->warehouse = saved->warehouse ? memory_text(saved->warehouse) : NULL;
    session->parameters = session->user_parameters = session->variables = (Map){0};
    memset(session->results, 0, sizeof session->results);
    session->result_count = session->last_copy = 0;
    session->piped = NULL;
    session->staged_script = NULL;
    for (Text rest = text_of(handed_on); rest.size;) {
        Text name = text_take_word(&rest);
        const char *value = map_get(&saved->parameters, name);
        if (!value) value = map_get(&saved->user_parameters, name);
        if (value) *map_slot(&session->user_parameters, name) = memory_text(value);
    }
}

void session_leave_owners_code(Session *session, const CallerState *saved) {
    free_state(session);
    session->current = saved->current;
    session->warehouse = saved->warehouse;
    session->parameters = saved->parameters;
    session->user_parameters = saved->user_parameters;
    session->variables = saved->variables;
    memcpy(session->results, saved->results, sizeof session->results);
    session->result_count = saved->result_count;
    session->last_copy = saved->last_copy;
    session->piped = saved->piped;
    session->staged_script = saved->staged_script;
}

int64_t session_temporaries_of(Session *session, int64_t role) {
    int64_t **key = (int64_t **)map_slot(&session->role_temporaries, KEY_OF(role));
    if (*key) return **key;
    *key = memory_alloc(sizeof **key);
    LOCKED(&session->firn->mutex);
    return **key = ++session->firn->last_session;
}

static void drop_temporaries(void *key, void *housekeeper) {
    housekeeper_drop_temporaries(housekeeper, *(int64_t *)key);
}

static void forget(Session *session) {
    LOCKED(&session->firn->mutex);
    map_remove(&session->firn->sessions, KEY_OF(session->key));
    if (session->losses.count >= session->firn->losses.count && session->losses.count)
        session->firn->losses = session->losses;
}

void session_free(Session *session) {
    if (!session) return;
    forget(session); // the housekeeper takes sessions only under the engine's mutex, so none can start to have this one
    transaction_rollback(session);
    if (session->has_temporaries && session->id == session->key)
        housekeeper_drop_temporaries(session->firn->housekeeper, session->id);
    if (session->has_temporaries) map_each(&session->role_temporaries, drop_temporaries, session->firn->housekeeper);
    map_free_with(&session->role_temporaries, free);
    free_state(session);
    free(session->secondary_roles);
    free(session->user);
    free(session->directory);
    free(session);
}

bool session_enter(Session *session, Waiter *waiter, Error *error) {
    TRY(turnstile_enter(&session->turn, waiter, NEVER, error));
    session->idle_until = session->idle_until_steady = NEVER;
    return true;
}

// The rules of a transaction, which hold whenever its session is not running a statement.
static inline bool transaction_is_consistent(const Session *session) {
    const Transaction *transaction = &session->transaction;
    // A doomed transaction has given up its locks, or it would hold up other writers until its ROLLBACK.
    if (transaction->doomed && (transaction->write || transaction->lock_count)) return false;
    // Outside a transaction, each statement has committed or rolled back by its end.
    return transaction->mode != AUTOCOMMIT || !transaction->write;
}

void session_leave(Session *session) {
    Firn *firn = session->firn;
    assert(transaction_is_consistent(session));
    bool open = session->transaction.mode != AUTOCOMMIT && !session->transaction.doomed && !session->call_depth;
    int64_t limit = open ? session_parameter_int(session, "TRANSACTION_IDLE_TIMEOUT_IN_SECONDS") * SECOND : 0;
    if (limit) {
        session->idle_until = clock_now(&firn->clock) + limit;
        session->idle_until_steady = time_steady() + limit;
    }
    int64_t due = MIN(session->idle_until_steady, session->reserved_until);
    turnstile_leave(&session->turn);
    if (due != NEVER) housekeeper_call_at(firn->housekeeper, due);
}

typedef struct {
    int64_t now, steady, next;
} Expiry;

static int64_t next_due(const Session *session) {
    return MIN(session->idle_until_steady, session->reserved_until);
}

static void expire(void *value, void *context) {
    Session *session = value;
    Expiry *expiry = context;
    if (session->idle_until > expiry->now && next_due(session) > expiry->steady) {
        expiry->next = MIN(expiry->next, next_due(session));
    } else if (turnstile_try(&session->turn)) {
        if (session->reserved_until <= expiry->steady) transaction_undo(session);
        if (session->idle_until <= expiry->now || session->idle_until_steady <= expiry->steady) {
            transaction_doom(session, "it was left idle past its timeout, TRANSACTION_IDLE_TIMEOUT_IN_SECONDS");
            journal_add(&session->firn->journal, expiry->now, "an idle transaction was rolled back");
            session->idle_until = session->idle_until_steady = NEVER;
        }
        expiry->next = MIN(expiry->next, next_due(session));
        turnstile_leave(&session->turn);
    } else {
        expiry->next = MIN(expiry->next, expiry->steady + 10 * MILLISECOND);
    }
}

int64_t sessions_expire(Firn *firn) {
    Expiry expiry = {clock_now(&firn->clock), time_steady(), NEVER};
    LOCKED(&firn->mutex);
    map_each(&firn->sessions, expire, &expiry);
    return expiry.next;
}

static void abandon(void *value, void *context) {
    (void)context;
    Session *session = value;
    if (!turnstile_try(&session->turn)) return;
    transaction_doom(session, "the store is being unmounted");
    turnstile_leave(&session->turn);
}

void session_give_way(Session *session, const char *reason) {
    if (!locks_are_awaited(session->firn->locks, session->key) || !turnstile_try(&session->turn)) return;
    transaction_doom(session, reason);
    session_leave(session);
}

void sessions_abandon(Firn *firn) {
    LOCKED(&firn->mutex);
    map_each(&firn->sessions, abandon, NULL);
}

void session_use_warehouse(Session *session, const char *name) {
    free(session->warehouse);
    session->warehouse = memory_text(name);
}

void session_use_secondary_roles(Session *session, const char *roles) {
    free(session->secondary_roles);
    session->secondary_roles = memory_text(roles);
}

void session_set_variable(Session *session, const char *name, Type type, Value value) {
    Variable *variable = memory_alloc(sizeof *variable);
    variable->type = type;
    variable->value = value_copy(&variable->arena, type, value);
    session_unset_variable(session, name);
    *map_slot(&session->variables, text_of(name)) = variable;
}

bool session_unset_variable(Session *session, const char *name) {
    Variable *variable = map_remove(&session->variables, text_of(name));
    bool found = variable != NULL;
    variable_free(variable);
    return found;
}

void session_remember(Session *session, const char *query_id, Rows *rows, Profile profile) {
    PastResult *result = &session->results[session->result_count++ % RESULTS_KEPT];
    session->statement_count++;
    rows_hold(rows);
    rows_release(result->rows);
    rows_release(result->profile.rows);
    result->rows = rows;
    result->profile = profile;
    snprintf(result->id, sizeof result->id, "%s", query_id);
}

const PastResult *session_result_of(const Session *session, Text query_id) {
    for (int i = 0; i < RESULTS_KEPT; i++)
        if (session->results[i].rows && text_is(query_id, session->results[i].id)) return &session->results[i];
    return NULL;
}

const PastResult *session_result(const Session *session, int64_t index) {
    index += index < 0 ? session->result_count : -1;
    bool kept = index >= 0 && index < session->result_count && index >= session->result_count - RESULTS_KEPT;
    return kept ? &session->results[index % RESULTS_KEPT] : NULL;
}
