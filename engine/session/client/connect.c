// Signs users in, and reads and sets what a driver knows of its session.
#include "session/access.h"
#include "session/client/client.h"
#include "session/login.h"
#include "session/network_policy.h"
#include "session/option.h"
#include "session/password.h"
#include "session/sequence.h"
#include "session/sign_in.h"
#include "session/system_job.h"

#include <pwd.h>

const char *user_name_of(Arena *arena, unsigned uid) {
    struct passwd entry, *found = NULL;
    char space[4096];
    getpwuid_r(uid, &entry, space, sizeof space, &found);
    return found ? arena_text(arena, found->pw_name) : arena_printf(arena, "%u", uid);
}

static bool use(Session *session, const char *statement, const char *name, Waiter *waiter, Error *error) {
    if (!name) return true;
    CLEANUP(request_finish)
    Request request = {.session = session, .waiter = waiter, .error = error, .source = source_of(statement)};
    request_bind(&request, 1, type_of(TYPE_VARCHAR), value_string(name));
    if (request_execute(&request)) return true;
    error->at = NOWHERE;
    return false;
}

static bool use_namespace(Session *session, const Login *login, const char *fallback, Waiter *waiter, Error *error) {
    bool whole = fallback && strchr(fallback, '.'); // a user's DEFAULT_NAMESPACE names a database, or a schema
    const char *database = login->database ? login->database : whole ? NULL : fallback;
    if (!use(session, "USE DATABASE IDENTIFIER(?)", database, waiter, error) ||
        !use(session, "USE SCHEMA IDENTIFIER(?)", whole && !database ? fallback : NULL, waiter, error)) {
        session->current.database = session->current.schema = 0;
        return login->remote;
    }
    if (use(session, "USE SCHEMA IDENTIFIER(?)", login->schema, waiter, error)) return true;
    session->current.schema = 0;
    return login->remote;
}

Session *client_connect(Firn *firn, const Login *login, Waiter *waiter, Error *error) {
    SCOPED_ARENA(arena);
    Session *session = session_new(firn, login->user, login->is_owner);
    session->remote = login->remote;
    session->user_id = login->user_id;
    const char *default_namespace = NULL;
    Job job;
    job_start(&job, session, waiter, error);
    job.reads_unsynced = true;
    bool ok = job_read(&job);
    if (ok) job_sign_in(&job);
    if (ok && login->user_id)
        default_namespace = arena_text(&arena, STATE_GET(UserState, &job.catalog, login->user_id, DEFAULT_NAMESPACE));
    ok = job_finish(&job, ok);
    session_leave(session);
    if (ok && use(session, "USE ROLE IDENTIFIER(?)", login->role, waiter, error) &&
        use_namespace(session, login, default_namespace, waiter, error) &&
        (use(session, "USE WAREHOUSE IDENTIFIER(?)", login->warehouse, waiter, error) || login->remote))
        return session;
    session_free(session);
    return NULL;
}

void client_close(Session *session) {
    if (session && session->dry_run) sequences_free(session->dry_run);
    session_free(session);
}

static bool refuse_user(const char *name, Error *error) {
    return FAIL(error, EACCES, "user %s has been dropped, renamed or disabled", name);
}

// A token, or the URL of a result or a file, is worth nothing once its user is dropped or disabled.
static bool check_enabled(const Catalog *catalog, int64_t id, Error *error) {
    const Object *user = object_get(catalog, id);
    return user_is_enabled(catalog, user) || refuse_user(user ? user->name : "of this session", error);
}

bool client_admits(Firn *firn, int64_t user, Address from, Error *error) {
    SCOPED_ARENA(arena);
    Db *db = store_read(firn->store, error);
    TRY(db);
    const Catalog catalog = {db, &arena};
    bool ok = network_admits(&catalog, user, from, error) && (!user || check_enabled(&catalog, user, error));
    store_read_end(firn->store, db);
    return ok;
}

// Someone may have reset the password since it was checked.
static bool replace_password(Job *job, int64_t user, const char *old_hash, const char *password) {
    const char *hash = password_hash(job->arena, password, job->error);
    TRY(hash && job_write(job));
    if (!same(STATE_GET(UserState, &job->catalog, user, PASSWORD), old_hash))
        return FAIL(job->error, EAGAIN, "the password has been changed meanwhile");
    STATE_SET(UserState, &job->catalog, user, PASSWORD, hash);
    property_set(&job->catalog, user, "MUST_CHANGE_PASSWORD", "FALSE");
    object_touch(&job->catalog, user);
    return true;
}

static bool change_password(Firn *firn, int64_t user, const char *old_hash, const char *password, Error *error) {
    CLEANUP(waiter_destroy) Waiter waiter;
    waiter_init(&waiter);
    Job job;
    system_job_start(&job, firn, AS_ADMINISTRATOR, &waiter, error);
    return system_job_finish(&job, replace_password(&job, user, old_hash, password));
}

// The address is judged first, so that a client from outside learns nothing of a password.
Verdict client_authenticate(Firn *firn, Credentials given, Arena *arena, Login *out, Error *error) {
    Db *db = store_read(firn->store, error);
    if (!db) return LOGIN_FAILED;
    const Catalog catalog = {db, arena};
    const Object *user = login_find_user(&catalog, given.name);
    bool admitted = network_admits(&catalog, user ? user->id : 0, given.from, error);
    const char *hash = login_password_hash(&catalog, user);
    bool expired = hash && login_must_change_password(&catalog, user);
    store_read_end(firn->store, db);
    if (!admitted) return LOGIN_BLOCKED;
    bool has_ticket = expired && given.ticket && password_ticket_matches(given.ticket, hash, given.secret);
    if (!has_ticket && (!hash || !password_matches(given.password, hash))) return LOGIN_WRONG;
    if (expired) {
        out->ticket = password_ticket(arena, hash, given.secret);
        if (!given.new_password || !*given.new_password || password_matches(given.new_password, hash))
            return LOGIN_EXPIRED;
        if (!change_password(firn, user->id, hash, given.new_password, error)) return LOGIN_FAILED;
    }
    out->user = user->name;
    out->user_id = user->id;
    return LOGIN_GOOD;
}

bool client_check_user(Session *session, Waiter *waiter, Error *error) {
    Job job;
    if (!session->user_id) return true;
    job_start(&job, session, waiter, error);
    job.reads_unsynced = true;
    TRY(job_read(&job) || job_finish(&job, false));
    const Object *user = object_get(&job.catalog, session->user_id);
    return job_finish(&job, (user_is_enabled(&job.catalog, user) && same(user->name, session->user)) ||
                                refuse_user(session->user, error));
}

bool client_set_parameter(Session *session, const char *name, const char *value, Waiter *waiter, Error *error) {
    Job job;
    job_start(&job, session, waiter, error);
    bool ok = option_check(&job, KIND_SESSION, &(Option){.name = name, .form = OPTION_STRING, .text = value}, &value);
    if (ok) parameters_set(&session->parameters, name, value);
    return job_finish(&job, ok);
}

static const char *name_of(const Catalog *catalog, int64_t id) {
    const Object *object = id ? object_get(catalog, id) : NULL;
    return object_is_alive(catalog, object) ? object->name : NULL;
}

CurrentNames client_current(Session *session, Arena *arena) {
    CurrentNames names = {.warehouse = arena_text(arena, session->warehouse)};
    Db *db = store_read(session->firn->store, &(Error){0});
    if (!db) return names;
    const Catalog catalog = {db, arena};
    names.role = name_of(&catalog, session->current.role);
    names.database = name_of(&catalog, session->current.database);
    names.schema = name_of(&catalog, session->current.schema);
    store_read_end(session->firn->store, db);
    return names;
}
