#include "file/desk.h"

#include "session/access.h"

#include <pwd.h>
#include <unistd.h>

enum { SESSION_LIMIT = 1000 };

struct Desks {
    pthread_mutex_t mutex; // guards the map, and each desk's `holders`
    Map by_key;            // "UID/NAME"; the name is empty for the root
};

static const char *key_of(Arena *arena, unsigned uid, const char *name) {
    return arena_printf(arena, "%u/%s", uid, name ? name : "");
}

static Desk *desk_new(Firn *firn, unsigned uid) {
    SCOPED_ARENA(arena);
    struct passwd entry, *found = NULL;
    char space[4096];
    getpwuid_r(uid, &entry, space, sizeof space, &found);
    Desk *desk = memory_alloc(sizeof *desk);
    *desk = (Desk){.firn = firn,
                   .user = memory_text(found ? found->pw_name : arena_printf(&arena, "%u", uid)),
                   .is_owner = uid == firn->owner_uid,
                   .holders = 1};
    pthread_mutex_init(&desk->mutex, NULL);
    return desk;
}

static void desk_free(void *pointer) {
    Desk *desk = pointer;
    if (!desk->borrowed) session_free(desk->session);
    rows_release(desk->result);
    map_free_with(&desk->errors, free);
    free(desk->user);
    free(desk);
}

static int count_holder(Desk *desk, int change) {
    LOCKED(&desk->firn->desks->mutex);
    return desk->holders += change;
}

void desk_release(Desk *desk) {
    if (desk && !count_holder(desk, -1)) desk_free(desk);
}

Desk *desk_hold(const FirnCall *call) {
    SCOPED_ARENA(arena);
    Desks *desks = call->firn->desks;
    Text key = text_of(key_of(&arena, call->uid, call->session));
    LOCKED(&desks->mutex);
    Desk *desk = map_get(&desks->by_key, key);
    if (!desk && call->session) return FAIL_NULL(call->error, ENOENT, NOWHERE, "the session does not exist");
    if (!desk) desk = *map_slot(&desks->by_key, key) = desk_new(call->firn, call->uid);
    desk->holders++;
    return desk;
}

static Session *sign_in(Desk *desk, Waiter *waiter, Error *error) {
    Session *session = session_new(desk->firn, desk->user, desk->is_owner);
    Job job;
    job_start(&job, session, waiter, error);
    job.glancing = true;
    bool ok = job_read(&job);
    if (ok) job_sign_in(&job);
    if (job_finish(&job, ok)) return session_leave(session), session;
    session_free(session);
    return NULL;
}

Session *desk_session(Desk *desk, Waiter *waiter, Error *error) {
    return desk->session ? desk->session : sign_in(desk, waiter, error);
}

void desk_drop_session(Desk *desk, Session *session) {
    if (session != desk->session) session_free(session);
}

static void set_occupant(Desk *desk, Session *session, Waiter *waiter) {
    LOCKED(&desk->mutex);
    if (session == desk->session) desk->occupant = waiter;
}

bool desk_enter(Desk *desk, Session *session, Waiter *waiter, Error *error) {
    desk->users++;
    bool entered = !desk->ended && session_enter(session, waiter, error);
    if (entered) set_occupant(desk, session, waiter);
    if (entered && !desk->ended) return true;
    if (entered)
        desk_leave(desk, session);
    else
        desk->users--;
    return desk->ended && FAIL(error, ENOENT, "the session has ended");
}

void desk_leave(Desk *desk, Session *session) {
    set_occupant(desk, session, NULL);
    session_leave(session);
    desk->users--;
}

static bool add_desk(Desk *desk, unsigned uid, const char *name, Error *error) {
    SCOPED_ARENA(arena);
    Desks *desks = desk->firn->desks;
    LOCKED(&desks->mutex);
    if (desks->by_key.count > SESSION_LIMIT)
        return FAIL(error, EFBIG, "there are more than the limit of %d sessions", SESSION_LIMIT);
    void **slot = map_slot(&desks->by_key, text_of(key_of(&arena, uid, name)));
    return *slot ? FAIL(error, EEXIST, "the session exists") : (*slot = desk) != NULL;
}

static Desk *remove_desk(Firn *firn, unsigned uid, const char *name) {
    SCOPED_ARENA(arena);
    LOCKED(&firn->desks->mutex);
    return map_remove(&firn->desks->by_key, text_of(key_of(&arena, uid, name)));
}

bool firn_open_session(const FirnCall *call) {
    Desk *desk = desk_new(call->firn, call->uid);
    if ((desk->session = sign_in(desk, call->waiter, call->error)) &&
        add_desk(desk, call->uid, call->session, call->error))
        return true;
    desk_free(desk);
    return false;
}

// Ending a session must not wait for its work: the kernel locks sessions/ during rmdir, and that work may be queued
// behind a session that only another rmdir can end.
static void turn_out(Desk *desk) {
    LOCKED(&desk->mutex);
    desk->ended = true;
    if (desk->occupant) waiter_cancel(desk->occupant, "cancelled: the session was removed");
}

bool firn_end_session(const FirnCall *call) {
    Desk *desk = desk_hold(call);
    TRY(desk);
    if (!desk->borrowed) turn_out(desk);
    bool ok = desk->borrowed ? FAIL(call->error, EBUSY, "the session belongs to a running procedure")
                             : session_enter(desk->session, call->waiter, call->error);
    if (ok) {
        transaction_rollback(desk->session);
        session_leave(desk->session);
        desk_release(remove_desk(call->firn, call->uid, call->session));
    }
    desk_release(desk);
    return ok;
}

static bool lend(Session *session, const char *name, Error *error) {
    Desk *desk = desk_new(session->firn, session->firn->owner_uid);
    desk->session = session;
    desk->borrowed = true;
    return add_desk(desk, session->firn->owner_uid, name, error) || (desk_free(desk), false);
}

// Files that were left open go on holding the desk, but they can no longer reach the session.
static void take_back(Session *session, const char *name) {
    Desk *desk = remove_desk(session->firn, session->firn->owner_uid, name);
    if (!desk) return;
    turn_out(desk);
    while (desk->users) usleep(1000);
    desk_release(desk);
}

void desks_start(Firn *firn) {
    firn->desks = memory_alloc(sizeof *firn->desks);
    pthread_mutex_init(&firn->desks->mutex, NULL);
    firn->lend_session = lend;
    firn->take_back_session = take_back;
}

void desks_free(Desks *desks) {
    map_free_with(&desks->by_key, desk_free);
    free(desks);
}

bool firn_find_session(const FirnCall *call) {
    Desk *desk = desk_hold(call);
    desk_release(desk);
    return desk != NULL;
}

bool firn_list_sessions(const FirnCall *call, FirnVisit visit, void *context) {
    SCOPED_ARENA(arena);
    LOCKED(&call->firn->desks->mutex);
    TextList keys = map_keys(&call->firn->desks->by_key, &arena);
    FOR_EACH (key, keys) {
        Text name = text_of(*key);
        if (text_take(&name, key_of(&arena, call->uid, NULL)) && name.size) visit(context, name.data);
    }
    return true;
}

void desk_set_result(Desk *desk, Rows *rows) {
    LOCKED(&desk->mutex);
    rows_hold(rows);
    rows_release(desk->result);
    desk->result = rows;
}

Rows *desk_result(Desk *desk) {
    LOCKED(&desk->mutex);
    return rows_hold(desk->result);
}

const char *desk_directory(Arena *arena, const FirnCall *call) {
    const char *noun = call->kind == FIRN_DYNAMIC_TABLE ? "dynamic_table" : KINDS[path_kind(call->kind)].noun;
    return call->object ? arena_printf(arena, "%ss/%s", noun, call->object) : "";
}

void desk_report(Desk *desk, const char *directory, const Error *error) {
    SCOPED_BUFFER(text);
    if (error) {
        error_print(error, &text);
        buffer_char(&text, '\n');
        desk->firn->journal.counters[COUNT_FAILED_WRITES]++;
    }
    LOCKED(&desk->mutex);
    parameters_set(&desk->errors, directory, error ? buffer_string(&text) : NULL);
    parameters_set(&desk->errors, "", error ? buffer_string(&text) : NULL);
}

bool firn_error(const FirnCall *call, Buffer *out) {
    SCOPED_ARENA(arena);
    Desk *desk = desk_hold(call);
    TRY(desk);
    pthread_mutex_lock(&desk->mutex);
    const char *text = map_get(&desk->errors, text_of(desk_directory(&arena, call)));
    if (text) buffer_text(out, text);
    pthread_mutex_unlock(&desk->mutex);
    desk_release(desk);
    return true;
}

static Object *find_object(Job *job, const FirnCall *call) {
    static const ObjectKind levels[] = {KIND_DATABASE, KIND_SCHEMA};
    Name name;
    TRY(path_name_parse(job->arena, call->object, &name, job->error));
    Object *object = &(Object){.id = ACCOUNT_ID};
    for (int i = 0; object && i < 3; i++)
        object = object_find(&job->catalog, object->id, i < 2 ? levels[i] : path_kind(call->kind), name.parts.items[i],
                             job->session->id);
    if (object && object->kind == path_kind(call->kind) && access_can_see(job, object)) return object;
    return FAIL_NULL(job->error, ENOENT, NOWHERE, "%s %s does not exist", KINDS[path_kind(call->kind)].noun,
                     call->object);
}

bool visit_begin(Visit *visit, const FirnCall *call) {
    Desk *desk = visit->desk = desk_hold(call);
    TRY(desk);
    Session *session = desk->session ? desk->session : session_new(call->firn, desk->user, desk->is_owner);
    if (!desk->session) session_leave(session);
    if (!desk_enter(desk, session, call->waiter, call->error))
        return desk_drop_session(desk, session), desk_release(desk), false;
    job_start(&visit->job, session, call->waiter, call->error);
    visit->job.glancing = call->glancing;
    visit->job.lock_wait = call->lock_wait;
    bool ok = job_read(&visit->job);
    if (ok && !desk->session) job_sign_in(&visit->job);
    visit->object = ok && call->object ? find_object(&visit->job, call) : NULL;
    return (ok && (visit->object || !call->object)) || visit_end(visit, false);
}

bool visit_end(Visit *visit, bool ok) {
    Session *session = visit->job.session;
    ok = job_finish(&visit->job, ok);
    desk_leave(visit->desk, session);
    desk_drop_session(visit->desk, session);
    desk_release(visit->desk);
    return ok;
}
