// The table of session directories, and how an operation enters one.
#include "frontends/file/session_dir.h"

#include "frontends/file/failed_close.h"
#include "session/access.h"
#include "session/client/client.h"
#include "session/sign_in.h"

#include <unistd.h>

enum { SESSION_LIMIT = 1000, FOLDERS_REMEMBERED = 10000 };

struct SessionDirs {
    Mutex mutex; // guards the map, and each dir's `holders`
    Map by_key;  // "UID/NAME"; the name is empty for the root
};

static const char *key_of(Arena *arena, unsigned uid, const char *name) {
    return arena_printf(arena, "%u/%s", uid, name ? name : "");
}

static SessionDir *session_dir_new(Firn *firn, unsigned uid) {
    SCOPED_ARENA(arena);
    SessionDir *dir = memory_alloc(sizeof *dir);
    *dir = (SessionDir){
        .firn = firn, .user = memory_text(user_name_of(&arena, uid)), .is_owner = uid == firn->owner_uid, .holders = 1};
    mutex_init(&dir->mutex, LOCK_SESSION_DIR);
    return dir;
}

static void free_outcomes(void *outcomes) {
    outcomes_clear(outcomes);
    free(outcomes);
}

static void session_dir_free(void *pointer) {
    SessionDir *dir = pointer;
    if (!dir->borrowed) client_close(dir->session);
    outcomes_clear(&dir->results);
    outcomes_clear(&dir->errors);
    map_free_with(&dir->folder_errors, free_outcomes);
    free(dir->user);
    free(dir);
}

static int count_holder(SessionDir *dir, int change) {
    LOCKED(&dir->firn->dirs->mutex);
    return dir->holders += change;
}

void session_dir_release(SessionDir *dir) {
    if (dir && !count_holder(dir, -1)) session_dir_free(dir);
}

SessionDir *session_dir_hold(const FirnCall *call) {
    SCOPED_ARENA(arena);
    SessionDirs *dirs = call->firn->dirs;
    Text key = text_of(key_of(&arena, call->uid, call->session));
    LOCKED(&dirs->mutex);
    SessionDir *dir = map_get(&dirs->by_key, key);
    if (!dir && call->session) return FAIL_NULL(call->error, ENOENT, NOWHERE, "the session does not exist");
    if (!dir) dir = *map_slot(&dirs->by_key, key) = session_dir_new(call->firn, call->uid);
    dir->holders++;
    return dir;
}

static Session *sign_in(const SessionDir *dir, Waiter *waiter, Error *error) {
    return client_connect(dir->firn, &(Login){.user = dir->user, .is_owner = dir->is_owner}, waiter, error);
}

Session *session_dir_session(SessionDir *dir, Waiter *waiter, Error *error) {
    return dir->session ? dir->session : sign_in(dir, waiter, error);
}

void session_dir_drop_session(SessionDir *dir, Session *session) {
    if (session != dir->session) client_close(session);
}

static void set_occupant(SessionDir *dir, Session *session, Waiter *waiter) {
    LOCKED(&dir->mutex);
    if (session == dir->session) dir->occupant = waiter;
}

bool session_dir_enter(SessionDir *dir, Session *session, Waiter *waiter, Error *error) {
    dir->users++;
    bool entered = !dir->ended && session_enter(session, waiter, error);
    if (entered) set_occupant(dir, session, waiter);
    if (entered && !dir->ended) return true;
    if (entered)
        session_dir_leave(dir, session);
    else
        dir->users--;
    return dir->ended && FAIL(error, ENOENT, "the session has ended");
}

void session_dir_leave(SessionDir *dir, Session *session) {
    set_occupant(dir, session, NULL);
    session_leave(session);
    dir->users--;
}

static bool add_dir(SessionDir *dir, unsigned uid, const char *name, Error *error) {
    SCOPED_ARENA(arena);
    SessionDirs *dirs = dir->firn->dirs;
    LOCKED(&dirs->mutex);
    if (dirs->by_key.count > SESSION_LIMIT)
        return FAIL(error, EFBIG, "there are more than the limit of %d sessions", SESSION_LIMIT);
    void **slot = map_slot(&dirs->by_key, text_of(key_of(&arena, uid, name)));
    return *slot ? FAIL(error, EEXIST, "the session exists") : (*slot = dir) != NULL;
}

static SessionDir *remove_dir(Firn *firn, unsigned uid, const char *name) {
    SCOPED_ARENA(arena);
    LOCKED(&firn->dirs->mutex);
    SessionDir *dir = map_remove(&firn->dirs->by_key, text_of(key_of(&arena, uid, name)));
    if (dir) failed_closes_leave_session(firn->failed_closes, name);
    return dir;
}

bool firn_open_session(const FirnCall *call) {
    SessionDir *dir = session_dir_new(call->firn, call->uid);
    if ((dir->session = sign_in(dir, call->waiter, call->error)) && add_dir(dir, call->uid, call->session, call->error))
        return true;
    session_dir_free(dir);
    return false;
}

// Ending a session must not wait for its work: the kernel locks sessions/ during rmdir, and that work may be queued
// behind a session that only another rmdir can end.
static void turn_out(SessionDir *dir) {
    LOCKED(&dir->mutex);
    dir->ended = true;
    if (dir->occupant) waiter_cancel(dir->occupant, "cancelled: the session was removed");
}

bool firn_end_session(const FirnCall *call) {
    SessionDir *dir = session_dir_hold(call);
    TRY(dir);
    if (!dir->borrowed) turn_out(dir);
    bool ok = dir->borrowed ? FAIL(call->error, EBUSY, "the session belongs to a running procedure")
                            : session_enter(dir->session, call->waiter, call->error);
    if (ok) {
        transaction_rollback(dir->session);
        session_leave(dir->session);
        session_dir_release(remove_dir(call->firn, call->uid, call->session));
    }
    session_dir_release(dir);
    return ok;
}

bool session_dir_lend(Session *session, const char *name, bool (*work)(void *), void *context, Error *error) {
    Firn *firn = session->firn;
    SessionDir *dir = session_dir_new(firn, firn->owner_uid);
    dir->session = session;
    dir->borrowed = true;
    if (!add_dir(dir, firn->owner_uid, name, error)) {
        session_dir_free(dir);
        return false;
    }
    bool ok = work(context);

    // Files that were left open go on holding the directory, but they can no longer reach the session.
    dir = remove_dir(firn, firn->owner_uid, name);
    if (!dir) return ok;
    turn_out(dir);
    while (dir->users) usleep(1000);
    session_dir_release(dir);
    return ok;
}

void session_dirs_start(Firn *firn) {
    firn->dirs = memory_alloc(sizeof *firn->dirs);
    mutex_init(&firn->dirs->mutex, LOCK_SESSION_DIRS);
}

void session_dirs_free(SessionDirs *dirs) {
    map_free_with(&dirs->by_key, session_dir_free);
    free(dirs);
}

bool firn_find_session(const FirnCall *call) {
    SessionDir *dir = session_dir_hold(call);
    session_dir_release(dir);
    return dir != NULL;
}

bool firn_list_sessions(const FirnCall *call, FirnVisit visit, void *context) {
    SCOPED_ARENA(arena);
    LOCKED(&call->firn->dirs->mutex);
    TextList keys = map_keys(&call->firn->dirs->by_key, &arena);
    FOR_EACH (key, keys) {
        Text name = text_of(*key);
        if (text_take(&name, key_of(&arena, call->uid, NULL)) && name.size) visit(context, name.data);
    }
    return true;
}

void session_dir_set_result(SessionDir *dir, const FirnLineage *writer, Rows *rows) {
    LOCKED(&dir->mutex);
    outcomes_add(&dir->results, writer, rows, NULL);
}

bool session_dir_result(SessionDir *dir, const FirnLineage *reader, Rows **out, Error *error) {
    LOCKED(&dir->mutex);
    const Outcome *outcome = outcomes_find(&dir->results, reader);
    if (outcome && outcome->evicted)
        return FAIL(error, ESTALE, "the result was dropped to make room for those of other processes; query again");
    *out = outcome ? rows_hold(outcome->rows) : NULL;
    return true;
}

const char *error_directory(Arena *arena, const FirnCall *call) {
    if (!call->object) return "";
    const char *folder = arena_printf(arena, "%s/%s", KINDS[path_kind(call->kind)]->folder, call->object);
    return call->feed ? arena_printf(arena, "%s/feeds/%s", folder, call->feed) : folder;
}

void session_dir_report(SessionDir *dir, const FirnLineage *writer, const char *directory, const Error *error) {
    SCOPED_BUFFER(text);
    if (error) {
        error_print(error, &text);
        buffer_char(&text, '\n');
        dir->firn->journal.counters[COUNT_FAILED_WRITES]++;
    }
    const char *reason = error ? buffer_string(&text) : NULL;
    LOCKED(&dir->mutex);
    outcomes_add(&dir->errors, writer, NULL, reason);
    if (!*directory) return;
    if (dir->folder_errors.count > FOLDERS_REMEMBERED) map_free_with(&dir->folder_errors, free_outcomes);
    Outcomes **folder = (Outcomes **)map_slot(&dir->folder_errors, text_of(directory));
    if (!*folder) *folder = memory_alloc(sizeof **folder);
    outcomes_add(*folder, writer, NULL, reason);
}

static void print_error(SessionDir *dir, const FirnLineage *reader, const char *directory, Buffer *out) {
    LOCKED(&dir->mutex);
    const Outcomes *outcomes = *directory ? map_get(&dir->folder_errors, text_of(directory)) : &dir->errors;
    const Outcome *outcome = outcomes ? outcomes_find(outcomes, reader) : NULL;
    if (outcome && outcome->error) buffer_text(out, outcome->error);
}

bool firn_error(const FirnCall *call, Buffer *out) {
    SCOPED_ARENA(arena);
    SessionDir *dir = session_dir_hold(call);
    TRY(dir);
    print_error(dir, call->lineage, error_directory(&arena, call), out);
    session_dir_release(dir);
    return true;
}

static void let_go(Operation *op, Session *session) {
    if (op->own_session) client_close(session);
    session_dir_release(op->dir);
}

bool operation_begin_in(Operation *op, const FirnCall *call, Session *session) {
    SessionDir *dir = op->dir = session_dir_hold(call);
    TRY(dir);
    if (dir->session) session = dir->session;
    op->own_session = !session;
    if (op->own_session) {
        session = session_new(call->firn, dir->user, dir->is_owner);
        session_leave(session);
    }
    if (!session_dir_enter(dir, session, call->waiter, call->error)) {
        let_go(op, session);
        return false;
    }
    job_start(&op->job, session, call->waiter, call->error);
    op->job.reads_unsynced = call->reads_unsynced;
    op->job.lock_wait = call->lock_wait;
    bool ok = job_read(&op->job);
    if (ok && op->own_session) job_sign_in(&op->job);
    op->object = ok && call->object ? path_find(&op->job, call->kind, call->object) : NULL;
    return (ok && (op->object || !call->object)) || operation_end(op, false);
}

bool operation_begin(Operation *op, const FirnCall *call) {
    return operation_begin_in(op, call, NULL);
}

bool operation_end(Operation *op, bool ok) {
    Session *session = op->job.session;
    ok = job_finish(&op->job, ok);
    session_dir_leave(op->dir, session);
    let_go(op, session);
    return ok;
}
