// Holds URLs against storage integrations. They are compared a whole part of the path at a time, in canonical form.
#include "ingest/stage/bucket.h"

#include "base/syntax/lexer.h"
#include "ingest/stage/url.h"
#include "session/access.h"
#include "session/option.h"
#include "session/owner.h"
#include "session/resolve.h"
#include "store/integration.h"
#include "store/state.h"

#define ANYWHERE "*"

struct Bounds {
    const Object *integration;
    const char *start;
    TextList allowed, blocked;
};

static bool is_administrator(Job *job) {
    return access_reaches_host(job) || access_has(job, object_get(&job->catalog, ACCOUNT_ID), "OWNERSHIP");
}

static bool read_locations(Job *job, const Object *integration, const char *name, TextList *out) {
    const Option *list = option_find(options_of(job, integration), name);
    if (!list) return true;
    FOR_EACH (item, list->items) {
        if (is_file_url(item->text)) continue; // no integration gives or withholds those
        const char *url = same(item->text, ANYWHERE) ? ANYWHERE : url_canonical(job, item->text);
        if (!url) {
            error_prefix(job->error, "%s of integration %s: ", name, integration->name);
            return false;
        }
        PUSH(job->arena, *out, url);
    }
    return true;
}

bool bucket_check_locations(Job *job, const Object *integration) {
    TextList all = {0};
    return read_locations(job, integration, "STORAGE_ALLOWED_LOCATIONS", &all) &&
           read_locations(job, integration, "STORAGE_BLOCKED_LOCATIONS", &all);
}

static bool is_within_any(const char *url, TextList locations) {
    FOR_EACH (location, locations)
        if (same(*location, ANYWHERE) || path_is_within(url, *location)) return true;
    return false;
}

static const char *url_of(Arena *arena, const Bounds *bounds, const char *path) {
    Text url = text_of(arena_printf(arena, "%s/%s", bounds->start, path));
    text_take_end(&url, "/");
    return text_copy(arena, url).data;
}

bool bounds_start_at(Job *job, Bounds *bounds, const char *url) {
    return !bounds || (bounds->start = url_canonical(job, url));
}

bool bounds_admit(const Bounds *bounds, const char *path) {
    if (!bounds) return true;
    SCOPED_ARENA(arena);
    const char *url = url_of(&arena, bounds, path);
    return is_within_any(url, bounds->allowed) && !is_within_any(url, bounds->blocked);
}

bool bounds_require(Job *job, const Bounds *bounds, const char *path) {
    return bounds_admit(bounds, path) || FAIL(job->error, EACCES, "the location '%s' is not allowed by integration %s",
                                              url_of(job->arena, bounds, path), bounds->integration->name);
}

bool bounds_require_whole(Job *job, const Bounds *bounds, const char *path) {
    if (!bounds) return true;
    TRY(bounds_require(job, bounds, path));
    FOR_EACH (location, bounds->blocked)
        if (path_is_within(*location, url_of(job->arena, bounds, path)))
            return FAIL(job->error, EACCES, "the location '%s' is blocked by integration %s", *location,
                        bounds->integration->name);
    return true;
}

static bool require_allowed(Job *job, const Object *integration, const char *url, Bounds **out) {
    const Catalog *catalog = &job->catalog;
    if (integration_subtype(catalog, integration) != INTEGRATION_STORAGE)
        return FAIL(job->error, EINVAL, "%s is not a storage integration", integration->name);
    if (!STATE_OPTION(IntegrationState, catalog, integration, ENABLED))
        return FAIL(job->error, EACCES, "integration %s is not enabled", integration->name);
    Bounds *bounds = NEW(job->arena, Bounds);
    bounds->integration = integration;
    TRY(read_locations(job, integration, "STORAGE_ALLOWED_LOCATIONS", &bounds->allowed) &&
        read_locations(job, integration, "STORAGE_BLOCKED_LOCATIONS", &bounds->blocked));
    TRY(bounds_start_at(job, bounds, url) && bounds_require(job, bounds, ""));
    *out = bounds;
    return true;
}

static const Object *find_integration(Job *job, const char *name) {
    return object_find(&job->catalog, ACCOUNT_ID, KIND_INTEGRATION, name, 0);
}

static bool require_named(Job *job, const Object *integration, const char *url, Bounds **out) {
    return access_require(job, integration, "USAGE", NOWHERE) && require_allowed(job, integration, url, out);
}

static bool require_any(Job *job, const char *url, Bounds **out) {
    Objects all = object_list(&job->catalog, ACCOUNT_ID, KIND_INTEGRATION, 0);
    FOR_EACH (integration, all)
        if (require_named(job, *integration, url, out)) return true;
    error_set(job->error, EACCES, NOWHERE,
              "insufficient privileges: role %s needs USAGE on an enabled storage integration that allows '%s'",
              job->current.role ? object_name_of(&job->catalog, job->current.role) : "(none)", url);
    job->error->sql_code = SQL_NO_PRIVILEGE;
    return false;
}

bool bucket_require(Job *job, const char *url, const char *integration, Bounds **out) {
    *out = NULL;
    if (is_file_url(url)) return url_check(job, url, NOWHERE);
    if (!integration) return is_administrator(job) || require_any(job, url, out);
    const Object *named = resolve_text(job, KIND_INTEGRATION, text_of(integration));
    return named && require_named(job, named, url, out);
}

bool bucket_settle_volume(Job *job, const Object *volume, const char *url) {
    Bounds *bounds;
    TRY(bucket_require(job, url, NULL, &bounds) && bounds_require_whole(job, bounds, ""));
    property_set_int(&job->catalog, volume->id, STAGE_VOUCHED, !bounds);
    return true;
}

// One from an earlier format lacks the property, and counts as vouched for.
bool bucket_require_for_volume(Job *job, const Object *volume, const char *url) {
    if (property_int(&job->catalog, volume->id, STAGE_VOUCHED, 1)) return true;
    Bounds *bounds;
    Authority user = job->current;
    job->current = authority_of_owner(job, volume);
    bool ok = bucket_require(job, url, NULL, &bounds) && bounds_require_whole(job, bounds, "");
    job->current = user;
    return ok;
}

static const char *integration_of(Job *job, const Object *stage) {
    return property_get(&job->catalog, stage->id, "STORAGE_INTEGRATION");
}

bool bucket_require_for_stage(Job *job, const Object *stage, Bounds **out) {
    const char *url = STATE_GET(StageState, &job->catalog, stage->id, URL);
    const char *name = is_file_url(url) ? NULL : integration_of(job, stage);
    const Object *integration = name ? find_integration(job, name) : NULL;
    *out = NULL;
    // Only one from an earlier format is vouched for and names an integration, which then did not have to exist.
    if (property_int(&job->catalog, stage->id, STAGE_VOUCHED, 0))
        return !integration || require_allowed(job, integration, url, out);
    if (!name)
        return FAIL(
            job->error, EACCES,
            "stage %s has no right to its URL: set its STORAGE_INTEGRATION, or have an administrator set its URL",
            stage->name);
    if (!integration) return FAIL(job->error, EACCES, "integration %s of stage %s does not exist", name, stage->name);
    Authority user = job->current;
    job->current = authority_of_owner(job, stage);
    bool ok = require_named(job, integration, url, out);
    job->current = user;
    return ok;
}

// A stage that names no integration, and needs one, is given the one that was found.
bool bucket_settle_stage(Job *job, const Object *stage) {
    const char *url = STATE_GET(StageState, &job->catalog, stage->id, URL);
    const char *name = integration_of(job, stage);
    Bounds *bounds;
    TRY(bucket_require(job, url, name ? name_text(job->arena, name) : NULL, &bounds));
    if (bounds) property_set(&job->catalog, stage->id, "STORAGE_INTEGRATION", bounds->integration->name);
    property_set_int(&job->catalog, stage->id, STAGE_VOUCHED, !bounds);
    return true;
}

bool bucket_integration_is_missing(Job *job, const Object *stage) {
    const char *name = integration_of(job, stage);
    return name && !find_integration(job, name);
}

// A copy would outlast the grant that let its maker use the original.
void bucket_stage_cloned(Job *job, const Object *copy) {
    if (!is_administrator(job)) property_set_int(&job->catalog, copy->id, STAGE_VOUCHED, 0);
}
