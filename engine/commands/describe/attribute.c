// The one place that answers what an object's owner, state or size is, under SHOW's names for those.
#include "base/syntax/lexer.h"
#include "commands/describe/show.h"
#include "session/access.h"
#include "session/option.h"
#include "session/stream/stream.h"
#include "sql/bind/disclosure.h"
#include "store/computed.h"

Value value_flag(bool on) {
    return value_string(on ? "true" : "false");
}

bool add_named(Job *job, Rows *rows, const NamedValue *values, int count) {
    SCOPED_ARENA(arena);
    Value *row = NEW_ARRAY(&arena, Value, rows->fields.count);
    for (int column = 0; column < rows->fields.count; column++) {
        int i = 0;
        while (i < count && !word_in(values[i].names, rows->fields.items[column].name)) i++;
        row[column] = i < count ? values[i].value : NULL_VALUE;
    }
    return rows_add(rows, row, job->error);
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
    if (option_spec(name) &&
        (!spec || spec->takes == TAKES_PASSWORD || word_in("OVERLAP_POLICY ALLOW_OVERLAPPING_EXECUTION", name)))
        return NULL_VALUE;
    const char *value =
        spec && spec->fallback ? option_of(&job->catalog, object, name) : property_get(&job->catalog, object->id, name);
    value = option_shown(job, object, name, value);
    if (same(column, "change_tracking"))
        return value_string(same(value, "TRUE") || link_sources(&job->catalog, object->id, LINK_FOLLOWS).count ? "ON"
                                                                                                               : "OFF");
    if (value && spec && spec->takes == TAKES_ANYTHING) value = option_unquoted(&job->catalog, object->id, name);
    if (value && spec && spec->takes == TAKES_INTEGER && !same(column, "retention_time"))
        return value_int(strtoll(value, NULL, 10));
    return value && spec && spec->takes == TAKES_BOOLEAN ? value_flag(same(value, "TRUE"))
                                                         : value_string(value || !same(column, "comment") ? value : "");
}

// Of the features that firnfs lacks.
static const char *constant_attribute(const char *column) {
    static const char *const constants[][2] = {
        {"N", "is_default is_builtin is_aggregate is_ansi valid_for_clustering is_external_function is_memoizable "
              "is_data_metric "
              "is_hybrid is_iceberg is_dynamic is_immutable is_interactive enable_schema_evolution"},
        {"OFF", "automatic_clustering"},
        {"ROLE", "owner_role_type"},
        {"Y", "ordered"}};
    for (int i = 0; i < COUNT_OF(constants); i++)
        if (word_in(constants[i][1], column)) return constants[i][0];
    return NULL;
}

Value object_attribute(Job *job, const Object *object, const char *column) {
    const Catalog *catalog = &job->catalog;
    const Authority *current = &job->reader;
    if (same(column, "name")) return value_string(object_bare_name(job->arena, object));
    if (same(column, "created_on")) return value_int(object->created);
    if (same(column, "dropped_on")) return value_time(object->dropped);
    if (word_in("database_name catalog_name", column))
        return value_string(object_ancestor_name(catalog, object, KIND_DATABASE));
    if (same(column, "schema_name")) return value_string(object_ancestor_name(catalog, object, KIND_SCHEMA));
    if (same(column, "owner")) return value_string(object_name_of(catalog, object->owner));
    if (same(column, "options")) {
        bool transient = STATE_GET(ObjectState, catalog, object->id, transient),
             managed = property_get(catalog, object->id, MANAGED_ACCESS);
        return value_string(!managed    ? (transient ? "TRANSIENT" : "")
                            : transient ? "TRANSIENT, MANAGED ACCESS"
                                        : "MANAGED ACCESS");
    }
    if (same(column, "is_secure")) return value_flag(property_get(catalog, object->id, "SECURE"));
    if (same(column, "search_optimization"))
        return value_string(property_get(catalog, object->id, "SEARCH OPTIMIZATION") ? "ON" : "OFF");
    if (word_in("text definition body condition action", column) && !may_read_definition(job, object))
        return NULL_VALUE;
    if (word_in("rows bytes", column) && !may_count_rows(job, object)) return NULL_VALUE;
    Value value = KINDS[object->kind]->attribute ? KINDS[object->kind]->attribute(job, object, column) : NULL_VALUE;
    if (!value.null && same(column, "last_error")) return value_string(run_error_shown(job, object, value.text.data));
    if (!value.null && same(column, "url")) return value_string(option_shown(job, object, "URL", value.text.data));
    if (value.null && same(column, "is_current"))
        return value_string(
            object->id == current->role || object->id == current->database || object->id == current->schema ? "Y"
                                                                                                            : "N");
    if (value.null) value = value_string(constant_attribute(column));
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
    Objects all = object_list(&job->catalog, scope, kind, job->current.temporaries), visible = {0};
    FOR_EACH (object, all)
        if (access_can_see(job, *object)) PUSH(job->arena, visible, *object);
    return visible;
}

const Table *object_columns(Job *job, const Object *object) {
    const Object *source =
        object->kind == KIND_STREAM ? object_get(&job->catalog, stream_load(&job->catalog, object)->source) : NULL;
    Table *table = table_load(&job->catalog, source ? source : object);
    while (table->columns.count && table->columns.items[table->columns.count - 1].hidden) table->columns.count--;
    table->columns = table_shown_columns(&job->catalog, table);
    return table;
}
