// The one place that answers what an object's owner, state or size is, under SHOW's names for those.
#include "describe/show.h"
#include "dynamic/dynamic.h"
#include "session/access.h"
#include "session/option.h"
#include "session/sequence.h"
#include "source/source.h"
#include "stream/stream.h"
#include "task/define.h"
#include "task/run.h"
#include "task/runner.h"
#include "value/json.h"

const char *show_columns(ObjectKind kind) {
    static const char *const columns[KIND_COUNT] = {
        [KIND_DATABASE] =
            "created_on:t name is_default is_current origin owner comment options retention_time kind owner_role_type",
        [KIND_SCHEMA] = "created_on:t name is_default is_current database_name owner comment options retention_time "
                        "owner_role_type",
        [KIND_TABLE] = "created_on:t name database_name schema_name kind comment cluster_by rows:i bytes:i owner "
                       "retention_time automatic_clustering change_tracking is_external owner_role_type",
        [KIND_STREAM] = "created_on:t name database_name schema_name owner comment table_name source_type base_tables "
                        "type stale mode stale_after:t invalid_reason owner_role_type",
        [KIND_TASK] = "created_on:t name id database_name schema_name owner comment warehouse schedule predecessors:a "
                      "state definition condition allow_overlapping_execution "
                      "error_integration last_committed_on:t last_suspended_on:t owner_role_type config task_relations "
                      "last_suspended_reason success_integration scheduling_mode "
                      "target_completion_interval overlap_policy",
        [KIND_VIEW] = "created_on:t name reserved database_name schema_name owner comment text is_secure "
                      "is_materialized owner_role_type change_tracking",
        [KIND_SEQUENCE] =
            "name database_name schema_name next_value:i interval:i created_on:t owner comment owner_role_type ordered",
        [KIND_FUNCTION] = "created_on:t name schema_name is_builtin min_num_arguments:i max_num_arguments:i arguments "
                          "description catalog_name is_table_function language",
        [KIND_PROCEDURE] = "created_on:t name schema_name is_builtin min_num_arguments:i max_num_arguments:i arguments "
                           "description catalog_name is_table_function language",
        [KIND_WAREHOUSE] =
            "name state type size min_cluster_count:i max_cluster_count:i running:i is_default is_current "
            "auto_suspend:i auto_resume created_on:t owner comment resource_monitor scaling_policy",
        [KIND_ROLE] = "created_on:t name is_default is_current owner comment",
        [KIND_INTEGRATION] = "name type category enabled comment created_on:t",
        [KIND_DYNAMIC_TABLE] =
            "created_on:t name database_name schema_name cluster_by rows:i bytes:i owner target_lag scheduler "
            "refresh_mode refresh_mode_reason warehouse comment text automatic_clustering scheduling_state "
            "last_suspended_on:t is_clone is_replica is_iceberg data_timestamp:t owner_role_type",
        [KIND_STAGE] =
            "created_on:t name database_name schema_name url has_credentials has_encryption_key owner comment region "
            "type cloud notification_channel storage_integration endpoint owner_role_type directory_enabled",
        [KIND_FILE_FORMAT] =
            "created_on:t name database_name schema_name type owner comment format_options owner_role_type",
        [KIND_PIPE] = "created_on:t name database_name schema_name definition owner notification_channel comment "
                      "integration pattern error_integration owner_role_type invalid_reason",
        [KIND_VOLUME] = "name allow_writes comment",
        [KIND_USER] = "name created_on:t login_name default_role owner comment",
    };
    return columns[kind];
}

static Value flag(bool on) {
    return value_string(on ? "true" : "false");
}

static const char *base_tables(Job *job, const Object *stream) {
    IdList tables = link_targets(&job->catalog, stream->id, LINK_FOLLOWS);
    const char *text = "";
    FOR_EACH (id, tables) {
        const Object *table = object_get(&job->catalog, *id);
        if (table)
            text = arena_printf(job->arena, "%s%s%s", text, *text ? ", " : "", object_full_name(&job->catalog, table));
    }
    return text;
}

static Value stream_attribute(Job *job, const Object *object, const char *column) {
    const Catalog *catalog = &job->catalog;
    const Stream *stream = stream_load(catalog, object);
    const Object *source = stream_named_source(catalog, object);
    if (same(column, "source_type") && source && source->kind == KIND_STAGE) return value_string("Stage");
    if (same(column, "source_type") && source && same(object_subtype(catalog, source), "EXTERNAL"))
        return value_string("External Table");
    if (same(column, "base_tables") && source && source->kind == KIND_VIEW)
        return value_string(base_tables(job, object));
    if (word_in("table_name base_tables tableOn", column))
        return value_string(object_is_alive(catalog, source) ? object_full_name(catalog, source)
                                                             : "No privilege or table dropped");
    if (word_in("type kind", column)) return value_string("DELTA");
    if (same(column, "source_type"))
        return value_string(!source                              ? "Table"
                            : source->kind == KIND_VIEW          ? "View"
                            : source->kind == KIND_DYNAMIC_TABLE ? "Dynamic Table"
                                                                 : "Table");
    if (same(column, "stale")) return flag(stream_why_stale(catalog, stream, job->now));
    if (same(column, "mode"))
        return value_string(stream->insert_only ? "INSERT_ONLY" : stream->append_only ? "APPEND_ONLY" : "DEFAULT");
    if (same(column, "stale_after")) return value_int(stream_stale_after(catalog, stream));
    return value_string(same(column, "invalid_reason") ? "N/A" : NULL);
}

static const char *task_relations(Job *job, const Object *task) {
    const Catalog *catalog = &job->catalog;
    IdList finalized = link_targets(catalog, task->id, LINK_FINALIZES),
           finalizers = link_sources(catalog, task->id, LINK_FINALIZES);
    const Object *other = finalized.count    ? object_get(catalog, finalized.items[0])
                          : finalizers.count ? object_get(catalog, finalizers.items[0])
                                             : NULL;
    SCOPED_BUFFER(json);
    buffer_printf(&json, "{\"Predecessors\":%s", task_predecessors_json(job, task->id));
    if (other)
        buffer_printf(&json, ",\"%s\":", finalized.count ? "FinalizedRootTask" : "FinalizerTask"),
            json_print_string(&json, text_of(object_full_name(catalog, other)));
    return arena_printf(job->arena, "%s}", buffer_string(&json));
}

static Value task_attribute(Job *job, const Object *task, const char *column) {
    const Catalog *catalog = &job->catalog;
    bool root = task_is_root(catalog, task->id),
         old_overlap = same(property_get(catalog, task->id, "ALLOW_OVERLAPPING_EXECUTION"), "TRUE");
    const char *policy = old_overlap ? "ALLOW_CHILD_OVERLAP" : option_of(catalog, task, "OVERLAP_POLICY");
    if (same(column, "id")) return value_string(task_uuid(job->arena, task));
    if (same(column, "predecessors")) return value_string(task_predecessors_json(job, task->id));
    if (same(column, "task_relations")) return value_string(task_relations(job, task));
    if (same(column, "state")) return value_string(task_is_started(catalog, task->id) ? "started" : "suspended");
    if (same(column, "last_committed_on")) return value_time(property_int(catalog, task->id, "committed", 0));
    if (same(column, "last_suspended_on")) return value_time(property_int(catalog, task->id, "suspended", 0));
    if (same(column, "next_run")) return value_time(task_next_run(job->firn->tasks, task->id));
    if (same(column, "overlap_policy") && root) return value_string(policy);
    if (same(column, "allow_overlapping_execution") && root) return flag(!same(policy, "NO_OVERLAP"));
    if (same(column, "scheduling_mode") && !property_get(catalog, task->id, "WAREHOUSE") &&
        property_get(catalog, task->id, "SCHEDULE"))
        return value_string(property_get(catalog, task->id, "TARGET_COMPLETION_INTERVAL") ? "FLEXIBLE" : "FIXED");
    return NULL_VALUE;
}

static Value routine_attribute(Job *job, const Object *routine, const char *column) {
    const Catalog *catalog = &job->catalog;
    Columns parameters = table_load(catalog, routine)->columns;
    const char *table = property_get(catalog, routine->id, "table"), *types = strstr(routine->name, SIGNATURE_MARK) + 1;
    const char *returns = table ? arena_printf(job->arena, "TABLE %s", table)
                                : type_kind_name(type_unpack(property_int(catalog, routine->id, "returns", 0)).kind);
    int required = 0;
    FOR_EACH (parameter, parameters) required += !parameter->fallback;
    if (same(column, "min_num_arguments")) return value_int(required);
    if (same(column, "max_num_arguments")) return value_int(parameters.count);
    if (same(column, "is_table_function")) return value_string(table ? "Y" : "N");
    if (same(column, "signature")) return value_string(types);
    if (same(column, "returns")) return value_string(returns);
    return same(column, "arguments") ? value_string(arena_printf(job->arena, "%s%s RETURN %s",
                                                                 object_bare_name(job->arena, routine), types, returns))
                                     : NULL_VALUE;
}

static Value table_attribute(Job *job, const Object *table, const char *column) {
    const Catalog *catalog = &job->catalog;
    bool transient = property_get(catalog, table->id, "transient");
    const char *cluster = property_get(catalog, table->id, "CLUSTER BY");
    if (same(column, "rows")) return value_int(mark_at(catalog, table->id, LATEST).row_count);
    if (same(column, "last_altered")) return value_int(mark_at(catalog, table->id, LATEST).time);
    if (same(column, "kind")) return value_string(table->session ? "TEMPORARY" : transient ? "TRANSIENT" : "TABLE");
    const char *subtype = object_subtype(catalog, table);
    if (same(column, "subtype")) return value_string(subtype);
    if (same(column, "is_external")) return value_string(same(subtype, "EXTERNAL") ? "Y" : "N");
    if (same(column, "table_type"))
        return value_string(word_in("EXTERNAL EVENT", subtype) ? arena_printf(job->arena, "%s TABLE", subtype)
                            : table->session                   ? "TEMPORARY TABLE"
                                                               : "BASE TABLE");
    return same(column, "cluster_by") ? value_string(cluster ? arena_printf(job->arena, "LINEAR(%s)", cluster) : "")
                                      : NULL_VALUE;
}

static Value definition_text(Job *job, const Object *object) {
    SCOPED_BUFFER(text);
    definition_print(job, object, 0, &text);
    return value_text(text_copy(job->arena, text_trim(text_in(&text))));
}

static Value dynamic_attribute(Job *job, const Object *table, const char *column) {
    const Catalog *catalog = &job->catalog;
    int64_t data_time = property_int(catalog, table->id, "data_time", 0);
    if (word_in("refresh_mode refresh_mode_reason", column))
        return value_string(property_get(catalog, table->id, column + 8));
    if (same(column, "last_error")) return value_string(property_get(catalog, table->id, column));
    if (same(column, "scheduling_state"))
        return value_string(dynamic_suspender(catalog, table) ? "SUSPENDED" : "RUNNING");
    if (same(column, "last_suspended_on")) return value_time(property_int(catalog, table->id, "last_suspended", 0));
    if (same(column, "data_timestamp")) return value_time(data_time);
    if (same(column, "lag_seconds") && data_time) return value_int((job->now - data_time) / SECOND);
    if (same(column, "is_clone")) return flag(property_get(catalog, table->id, "cloned"));
    if (word_in("is_replica is_iceberg", column)) return flag(false);
    return same(column, "text") ? definition_text(job, table) : table_attribute(job, table, column);
}

static Value warehouse_attribute(Job *job, const Object *warehouse, const char *column) {
    static const char *const sizes[SIZE_COUNT] = {"X-Small",  "Small",    "Medium",   "Large",    "X-Large",
                                                  "2X-Large", "3X-Large", "4X-Large", "5X-Large", "6X-Large"};
    const char *state = property_get(&job->catalog, warehouse->id, "state");
    int running = compute_running(tasks_compute(job->firn->tasks), warehouse->name);
    if (same(column, "size"))
        return value_string(sizes[MAX(size_index(option_of(&job->catalog, warehouse, "WAREHOUSE_SIZE")), 0)]);
    if (same(column, "type")) return value_string(option_of(&job->catalog, warehouse, "WAREHOUSE_TYPE"));
    if (same(column, "running")) return value_int(running);
    if (!state)
        state = same(option_of(&job->catalog, warehouse, "INITIALLY_SUSPENDED"), "TRUE") ? "SUSPENDED" : "STARTED";
    return same(column, "state") ? value_string(running ? "STARTED" : state) : NULL_VALUE;
}

static Value stage_attribute(Job *job, const Object *stage, const char *column) {
    const char *url = property_get(&job->catalog, stage->id, "URL");
    if (same(column, "url")) return value_string(url ? url : "");
    if (word_in("has_credentials has_encryption_key", column)) return value_string("N");
    if (same(column, "type"))
        return value_string(
            arena_printf(job->arena, "%s%s", url ? "EXTERNAL" : "INTERNAL", stage->session ? " TEMPORARY" : ""));
    return value_string(!same(column, "directory_enabled")                                     ? NULL
                        : object_find(&job->catalog, stage->id, KIND_TABLE, DIRECTORY_NAME, 0) ? "Y"
                                                                                               : "N");
}

static Value format_attribute(Job *job, const Object *format, const char *column) {
    const char *type = property_get(&job->catalog, format->id, "TYPE");
    if (same(column, "type")) return value_string(type ? type : "CSV");
    if (!same(column, "format_options")) return NULL_VALUE;
    SCOPED_BUFFER(json);
    Options options = options_of(job, format);
    FOR_EACH (option, options)
        buffer_printf(&json, "%s\"%s\":", json.size ? "," : "", option->name),
            json_print_string(&json, text_of(option->text));
    return value_string(arena_printf(job->arena, "{%s}", buffer_string(&json)));
}

static Value pipe_attribute(Job *job, const Object *pipe, const char *column) {
    int64_t pending;
    const char *problem;
    if (!word_in("state pending_files invalid_reason", column)) return NULL_VALUE;
    const char *state = pipe_state(job, pipe, &pending, &problem);
    return same(column, "pending_files") ? value_int(pending) : value_string(same(column, "state") ? state : problem);
}

static Value own_attribute(Job *job, const Object *object, const char *column) {
    switch (object->kind) {
    case KIND_STAGE: return stage_attribute(job, object, column);
    case KIND_FILE_FORMAT: return format_attribute(job, object, column);
    case KIND_PIPE: return pipe_attribute(job, object, column);
    case KIND_INTEGRATION: {
        const char *subtype = property_get(&job->catalog, object->id, SUBTYPE);
        return value_string(!same(column, "category") ? NULL : subtype ? subtype : "NOTIFICATION");
    }
    case KIND_DYNAMIC_TABLE: return dynamic_attribute(job, object, column);
    case KIND_TABLE: return table_attribute(job, object, column);
    case KIND_STREAM: return stream_attribute(job, object, column);
    case KIND_TASK: return task_attribute(job, object, column);
    case KIND_FUNCTION:
    case KIND_PROCEDURE: return routine_attribute(job, object, column);
    case KIND_WAREHOUSE: return warehouse_attribute(job, object, column);
    case KIND_SEQUENCE: return same(column, "next_value") ? value_int(sequence_peek(job, object->id)) : NULL_VALUE;
    case KIND_DATABASE: return value_string(same(column, "kind") ? "STANDARD" : NULL);
    case KIND_VIEW:
        return same(column, "text") ? definition_text(job, object)
                                    : value_string(word_in("kind table_type", column) ? "VIEW" : NULL);
    default: return NULL_VALUE;
    }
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
    return value && spec && spec->takes == TAKES_BOOLEAN ? flag(same(value, "TRUE"))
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
    if (same(column, "options")) return value_string(property_get(catalog, object->id, "transient") ? "TRANSIENT" : "");
    if (same(column, "is_current"))
        return value_string(object->id == current->role || object->id == current->database ||
                                    object->id == current->schema ||
                                    (object->kind == KIND_WAREHOUSE && same(object->name, job->session->warehouse))
                                ? "Y"
                                : "N");
    Value value = own_attribute(job, object, column);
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
