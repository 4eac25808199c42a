// How the members of store/state.h are stored, and the steps that tasks and alerts share.
// The names are part of the store's format, and SQL shows them.
#include "store/state.h"

const char *const SUSPENSIONS[] = {
    [SUSPENDED_BY_USER] = "USER_SUSPENDED",
    [SUSPENDED_BY_ERRORS] = "SUSPENDED_DUE_TO_ERRORS",
    [SUSPENDED_AS_CLONE] = "CLONED_AUTO_SUSPENDED",
    [SUSPENDED_BY_NEW_OWNER] = "GRANT_OWNERSHIP",
    [SUSPENDED_BY_DROPPED_OWNER] = "OWNER_ROLE_DROPPED",
    [SUSPENDED_BY_DROPPED_SCHEMA] = "SCHEMA_OR_DATABASE_DELETED",
    [SUSPENDED_AS_FORMER_CHILD] = "CHILD_BECAME_ROOT",
    [SUSPENDED_AS_FORMER_FINALIZER] = "FINALIZER_BECAME_ROOT",
    NULL,
};
const char *const REFRESH_MODES[] = {NULL, "AUTO", "FULL", "INCREMENTAL", "ADAPTIVE", "CUSTOM_INCREMENTAL", NULL};
const char *const OVERLAPS[] = {NULL, "NO_OVERLAP", "ALLOW_CHILD_OVERLAP", "ALLOW_ALL_OVERLAP", NULL};
const char *const LANGUAGES[] = {NULL, "SQL", "JAVASCRIPT", "PYTHON", "JAVA", "SCALA", "SHELL", NULL};

int64_t state_int(const Catalog *catalog, int64_t id, const char *key) {
    return property_int(catalog, id, key, 0);
}

bool state_flag(const Catalog *catalog, int64_t id, const char *key) {
    return same(property_get(catalog, id, key), "TRUE");
}

void state_set_flag(const Catalog *catalog, int64_t id, const char *key, bool value) {
    property_set(catalog, id, key, value ? "TRUE" : "FALSE");
}

bool object_is_started(const Catalog *catalog, int64_t id) {
    return STATE_GET(StartState, catalog, id, resumed) != 0;
}

void object_suspend(const Catalog *catalog, int64_t id, int64_t now, Suspension reason) {
    if (!object_is_started(catalog, id)) return;
    STATE_CLEAR(StartState, catalog, id, resumed);
    STATE_SET(StartState, catalog, id, suspended, now);
    STATE_SET_ENUM(StartState, catalog, id, reason, reason);
    object_touch(catalog, id);
}

bool object_count_failure(const Catalog *catalog, int64_t id, int64_t now, int64_t limit) {
    int64_t failures = STATE_GET(StartState, catalog, id, failures) + 1;
    STATE_SET(StartState, catalog, id, failures, failures);
    if (!limit || failures < limit) return false;
    object_suspend(catalog, id, now, SUSPENDED_BY_ERRORS);
    return true;
}

void object_clear_start(const Catalog *catalog, int64_t id) {
    STATE_CLEAR(StartState, catalog, id, resumed);
    STATE_CLEAR(StartState, catalog, id, suspended);
    STATE_CLEAR(StartState, catalog, id, reason);
    STATE_CLEAR(StartState, catalog, id, failures);
}
