// The one place that answers what an object's owner, state or size is, under SHOW's names for those.
#include "describe/show.h"
#include "session/access.h"
#include "session/option.h"
#include "stream/stream.h"

Value value_flag(bool on) {
    return value_string(on ? "true" : "false");
}

Value definition_text(Job *job, const Object *object) {
    SCOPED_BUFFER(text);
    definition_print(job, object, 0, &text);
    return value_text(text_copy(job->arena, text_trim(text_in(&text))));
}

// A column that shows an option has that option's name, or one listed here.
static Value option_attribute(Job *job, const Object *object, const char *column) {
    static const char *const renamed[][2] = {{"retention_time", "DATA_RETENTION_TIME_IN_DAYS"},
                                             {"interval", "INCREMENT"},
                                             {"start_value", "START"},
                                             {"description", "COMMENT"},
                                             {"definition", "body"},
                                             {"condition", "condition"},
                                             {"language", "language"},
                                             {"last_suspended_reason", "reason"}};
    const char *name = text_upper_ascii(job->arena, text_of(column));
    for (int i = 0; i < COUNT_OF(renamed); i++)
        if (same(column, renamed[i][0])) name = renamed[i][1];
    const OptionSpec *spec = option_spec_for((int)object->kind, name);
    if (option_spec(name) && (!spec || word_in("OVERLAP_POLICY ALLOW_OVERLAPPING_EXECUTION", name))) return NULL_VALUE;
    const char *value =
        spec && spec->fallback ? option_of(&job->catalog, object, name) : property_get(&job->catalog, object->id, name);
    if (same(column, "change_tracking"))
        return value_string(same(value, "TRUE") || link_sources(&job->catalog, object->id, LINK_FOLLOWS).count ? "ON"
                                                                                                               : "OFF");
    if (value && spec && spec->takes == TAKES_INTEGER && !same(column, "retention_time"))
        return value_int(strtoll(value, NULL, 10));
    return value && spec && spec->takes == TAKES_BOOLEAN ? value_flag(same(value, "TRUE"))
                                                         : value_string(value || !same(column, "comment") ? value : "");
}

Value object_attribute(Job *job, const Object *object, const char *column) {
    static const char *const fixed[][2] = {
        {"owner_role_type", "ROLE"}, {"is_default", "N"},          {"is_builtin", "N"}, {"automatic_clustering", "OFF"},
        {"is_secure", "false"},      {"is_materialized", "false"}, {"ordered", "Y"}};
    const Catalog *catalog = &job->catalog;
    const Current *current = &job->session->current;
    for (int i = 0; i < COUNT_OF(fixed); i++)
        if (same(column, fixed[i][0])) return value_string(fixed[i][1]);
    if (word_in("name login_name", column)) return value_string(object_bare_name(job->arena, object));
    if (same(column, "created_on")) return value_int(object->created);
    if (same(column, "dropped_on")) return value_time(object->dropped);
    if (word_in("database_name catalog_name", column))
        return value_string(object_ancestor_name(catalog, object, KIND_DATABASE));
    if (same(column, "schema_name")) return value_string(object_ancestor_name(catalog, object, KIND_SCHEMA));
    if (same(column, "owner")) return value_string(object_name_of(catalog, object->owner));
    if (same(column, "options"))
        return value_string(STATE_GET(ObjectState, catalog, object->id, transient) ? "TRANSIENT" : "");
    Value value = KINDS[object->kind]->attribute ? KINDS[object->kind]->attribute(job, object, column) : NULL_VALUE;
    if (value.null && same(column, "is_current"))
        return value_string(
            object->id == current->role || object->id == current->database || object->id == current->schema ? "Y"
                                                                                                            : "N");
    return value.null ? option_attribute(job, object, column) : value;
}

Objects visible_tables(Job *job, int64_t scope, bool views) {
    Objects all = visible_objects(job, scope, KIND_TABLE), dynamic = visible_objects(job, scope, KIND_DYNAMIC_TABLE),
            others = views ? visible_objects(job, scope, KIND_VIEW) : (Objects){0};
    FOR_EACH (table, dynamic) PUSH(job->arena, all, *table);
    FOR_EACH (view, others) PUSH(job->arena, all, *view);
    return all;
}

Objects visible_objects(Job *job, int64_t scope, ObjectKind kind) {
    Objects all = object_list(&job->catalog, scope, kind, job->session->id), visible = {0};
    FOR_EACH (object, all)
        if (access_can_see(job, *object)) PUSH(job->arena, visible, *object);
    return visible;
}

const Table *object_columns(Job *job, const Object *object) {
    const Object *source =
        object->kind == KIND_STREAM ? object_get(&job->catalog, stream_load(&job->catalog, object)->source) : NULL;
    Table *table = table_load(&job->catalog, source ? source : object);
    while (table->columns.count && table->columns.items[table->columns.count - 1].hidden) table->columns.count--;
    return table;
}
