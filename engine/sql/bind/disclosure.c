// The rules for what is shown about an object.
#include "sql/bind/disclosure.h"

#include "base/credential.h"
#include "session/access.h"
#include "sql/bind/policy.h"

static bool owns(Job *job, const Object *object) {
    return access_has(job, object, "OWNERSHIP");
}

static bool is_credential(const char *name, const char *value) {
    return (name_is_credential(text_of(name)) && !word_in("TRUE FALSE", value)) || text_has_credential(text_of(value));
}

// In its options or its SQL. The other properties are the engine's own.
static bool holds_credential(const Catalog *catalog, const Object *object) {
    Properties properties = property_list(catalog, object->id);
    FOR_EACH (property, properties) {
        bool is_written = property->key[0] < 'a' || word_in("body condition dml", property->key);
        if (is_written && is_credential(property->key, property->value)) return true;
    }
    return false;
}

bool may_read_definition(Job *job, const Object *object) {
    const Catalog *catalog = &job->catalog;
    if (owns(job, object)) return true;
    if (object->kind == KIND_PROCEDURE && !STATE_GET(RoutineState, catalog, object->id, as_caller)) return false;
    return !object_is_secure(catalog, object) && !holds_credential(catalog, object);
}

const char *option_shown(Job *job, const Object *object, const char *name, const char *value) {
    return value && is_credential(name, value) && !owns(job, object) ? NULL : value;
}

bool may_be_shaped_by_rows(const Catalog *catalog, const Object *object) {
    if (!ONE_OF(object->kind, KIND_VIEW, KIND_FUNCTION) || object->owner == ROLE_ACCOUNTADMIN) return false;
    const char *body = STATE_GET(ObjectState, catalog, object->id, body);
    if (!body ||
        (object->kind == KIND_FUNCTION && STATE_GET_ENUM(RoutineState, catalog, object->id, language) != LANGUAGE_SQL))
        return false;
    SCOPED_ARENA(arena);
    SqlOutline outline;
    return !parse_outline(&arena, body, &outline) || outline.pivots_by_rows;
}

bool may_count_rows(Job *job, const Object *table) {
    if (!access_has(job, table, "SELECT")) return false;
    if (!store_has_policies(&job->catalog)) return true;
    Attachments policies = attachments_of(&job->catalog, table->id);
    FOR_EACH (use, policies) {
        if (use->kind != KIND_ROW_ACCESS_POLICY) continue;
        const Object *policy = object_get(&job->catalog, use->target);
        return policy && owns(job, policy);
    }
    return true;
}

bool require_rows_countable(Job *job, const Object *table) {
    return access_require(job, table, "SELECT", NOWHERE) &&
           (may_count_rows(job, table) ||
            require_no_policy(job, table, "a count of its changes", "the policy's owner can read that"));
}

bool may_follow_feeds(Job *job, const Object *table) {
    return may_count_rows(job, table) || access_has(job, table, "INSERT");
}

bool may_read_rejects(Job *job, const Object *table) {
    return owns(job, table) || (access_has(job, table, "SELECT") && !object_has_policy(job, table));
}

bool require_rejects_readable(Job *job, const Object *table) {
    return may_read_rejects(job, table) ||
           (access_require(job, table, "SELECT", NOWHERE) &&
            require_no_policy(job, table, "a list of rejected records", "its owner can read that"));
}

bool may_monitor(Job *job, const Object *object) {
    return access_has(job, object, "MONITOR") || access_has(job, object, "OPERATE") ||
           (ONE_OF(object->kind, KIND_TASK, KIND_ALERT) && access_monitors_all(job));
}

const char *run_error_shown(Job *job, const Object *object, const char *message) {
    if (!message || owns(job, object)) return message;
    if (!may_monitor(job, object)) return "only its owner, or a role that monitors it, can see why";
    return arena_bytes(job->arena, message, message_public_size(message));
}

bool may_read_all_errors(Job *job) {
    return owns(job, &(Object){.id = ACCOUNT_ID, .kind = KIND_ACCOUNT, .owner = ROLE_ACCOUNTADMIN});
}
