// SHOW.
#include "commands/describe/show.h"

#include "pipeline/task/graph.h"
#include "session/grants.h"
#include "session/object.h"
#include "session/option.h"
#include "session/resolve.h"
#include "session/stream/retention.h"
#include "sql/bind/disclosure.h"
#include "store/feed.h"

#include <stdlib.h>

static Rows *start_rows(Execution *execution, const char *columns) {
    Job *job = execution->job;
    return execution->result = job_rows(job, fields_parse(job->arena, columns));
}

static bool is_wanted(const ShowStatement *s, const Rows *rows, const char *name) {
    return rows->count < s->limit && (!s->pattern || text_like(text_of(name), text_of(s->pattern), '\\', true)) &&
           (!s->prefix || strncmp(name, s->prefix, strlen(s->prefix)) == 0) &&
           (!s->after || strcmp(name, s->after) > 0);
}

// Among tables, a dynamic one has their spellings, and SHOW OBJECTS knows only tables and views.
static Value listed_attribute(Job *job, const ShowStatement *s, const Object *object, const char *column) {
    bool all_kinds = same(s->subject, "OBJECTS");
    if (all_kinds && same(column, "kind")) return value_string(object->kind == KIND_VIEW ? "VIEW" : "TABLE");
    if (all_kinds && object->kind == KIND_VIEW && word_in("rows bytes", column)) return value_int(0);
    if (same(s->subtype, "ICEBERG") && word_in("external_volume_name catalog_name", column))
        return object_attribute(job, object, same(column, "catalog_name") ? "catalog" : "external_volume");
    if ((all_kinds || s->object != object->kind) && object->kind == KIND_DYNAMIC_TABLE && same(column, "is_iceberg"))
        return value_string("N");
    return object_attribute(job, object, column);
}

static bool add_object(Job *job, const ShowStatement *s, Rows *rows, const Object *object) {
    Value *row = NEW_ARRAY(job->arena, Value, rows->fields.count);
    for (int i = 0; i < rows->fields.count; i++) row[i] = listed_attribute(job, s, object, rows->fields.items[i].name);
    return rows_add(rows, row, job->error);
}

// Without IN, it is the current schema, or what holds objects of the kind. That is also what a bare name means first.
static const Object *find_scope(Job *job, const ShowStatement *s, ObjectKind holder) {
    bool bare = s->other_kind == KIND_COUNT;
    ObjectKind kind = bare ? holder : s->other_kind;
    if (s->other.parts.count) {
        const Object *named = kind == KIND_TABLE ? resolve_any(job, kind, s->other) : resolve(job, kind, s->other);
        if (!named && bare && kind == KIND_SCHEMA && s->other.parts.count == 1)
            named = resolve(job, KIND_DATABASE, s->other);
        if (!named && job->error->code == ENOENT && kind_has(kind, IS_CONTAINER))
            error_classify(job->error, SQL_NO_SCOPE);
        return named;
    }
    const Object *current = object_get(&job->catalog, kind == KIND_DATABASE  ? job->current.database
                                                      : kind == KIND_ACCOUNT ? ACCOUNT_ID
                                                                             : job->current.schema);
    return object_is_alive(&job->catalog, current) ? current : object_get(&job->catalog, ACCOUNT_ID);
}

typedef struct {
    const char *path; // its database, schema and name, with a byte between them that sorts first
    Object *object;
} Listed;

static int compare_listed(const void *a, const void *b) {
    const Listed *one = a, *other = b;
    int order = strcmp(one->path, other->path);
    return order ? order : ORDER_OF(other->object->id, one->object->id);
}

// LIMIT ... FROM pages through the list, so it must be in order of name, whatever the kinds.
static void sort_by_name(Job *job, Objects objects) {
    Listed *list = NEW_ARRAY(job->arena, Listed, objects.count);
    for (int i = 0; i < objects.count; i++) {
        list[i] = (Listed){objects.items[i]->name, objects.items[i]};
        for (const Object *above = objects.items[i];
             above->parent > ACCOUNT_ID && (above = object_get(&job->catalog, above->parent));)
            list[i].path = arena_printf(job->arena, "%s\x01%s", above->name, list[i].path);
    }
    qsort(list, (size_t)objects.count, sizeof *list, compare_listed);
    for (int i = 0; i < objects.count; i++) objects.items[i] = list[i].object;
}

static bool show_objects(Execution *execution, ObjectKind kind, Rows *rows) {
    Job *job = execution->job;
    const ShowStatement *s = &execution->statement->show;
    const Object *scope = find_scope(job, s, KINDS[kind]->parent);
    TRY(scope);
    Objects objects = visible_objects(job, scope->id, kind),
            dropped = s->history ? object_list_dropped(&job->catalog) : (Objects){0};
    FOR_EACH (object, dropped) {
        const Object *above = object_ancestor(&job->catalog, *object, scope->kind);
        if ((*object)->kind == kind && above && above->id == scope->id && retention_keeps_dropped(job, *object) &&
            access_can_see(job, *object))
            PUSH(job->arena, objects, *object);
    }
    bool all_kinds = same(s->subject, "OBJECTS");
    int more_kinds = all_kinds ? 2 : kind == KIND_TABLE;
    for (int i = 0; i < more_kinds; i++) {
        Objects more = visible_objects(job, scope->id, i ? KIND_VIEW : KIND_DYNAMIC_TABLE);
        FOR_EACH (object, more) PUSH(job->arena, objects, *object);
    }
    if (more_kinds || s->history) sort_by_name(job, objects);
    FOR_EACH (object, objects)
        if (is_wanted(s, rows, object_bare_name(job->arena, *object)) &&
            (!s->subtype || same(s->subtype, object_attribute(job, *object, "subtype").text.data)) &&
            (!s->root_only || task_is_root(&job->catalog, (*object)->id)))
            TRY(add_object(job, s, rows, *object));
    return true;
}

static const char *option_type_name(const OptionSpec *spec) {
    return spec->takes == TAKES_BOOLEAN ? "BOOLEAN" : spec->takes == TAKES_INTEGER ? "NUMBER" : "STRING";
}

static bool show_parameters(Execution *execution) {
    Job *job = execution->job;
    const ShowStatement *s = &execution->statement->show;
    Rows *rows = start_rows(execution, "key value default level description type");
    const Object *object = s->other_kind == KIND_COUNT ? NULL : find_scope(job, s, s->other_kind);
    TRY(s->other_kind == KIND_COUNT ||
        (object && (object->kind == KIND_ACCOUNT || access_require(job, object, ANY_PRIVILEGE, s->at))));
    const OptionSpec *spec;
    for (int place = 0; (spec = option_spec_next(object ? (int)object->kind : KIND_SESSION, &place));) {
        if (!spec->fallback || !is_wanted(s, rows, spec->name)) continue;
        bool own = object ? property_get(&job->catalog, object->id, spec->name) != NULL
                          : map_get(&job->session->parameters, text_of(spec->name)) != NULL;
        const char *value = object ? option_of(&job->catalog, object, spec->name)
                                   : session_parameter(job->session, job->arena, spec->name);
        if (own && object && spec->takes == TAKES_ANYTHING)
            value = option_unquoted(&job->catalog, object->id, spec->name);
        const char *level = own ? (object ? KINDS[object->kind]->keyword : "SESSION")
                            : !object && map_get(&job->session->user_parameters, text_of(spec->name)) ? "USER"
                                                                                                      : "";
        for (const Object *above = object ? object : object_get(&job->catalog, ACCOUNT_ID); above && !*level;
             above = object_get(&job->catalog, above->parent))
            if (property_get(&job->catalog, above->id, spec->name)) level = KINDS[above->kind]->keyword;
        const char *type = option_type_name(spec), *fallback = spec->fallback;
        if (spec->takes == TAKES_BOOLEAN) {
            value = text_lower_ascii(job->arena, text_of(value));
            fallback = text_lower_ascii(job->arena, text_of(fallback));
        }
        TRY(rows_add(rows,
                     (Value[]){value_string(spec->name), value_string(value), value_string(fallback),
                               value_string(level), value_string(""), value_string(type)},
                     job->error));
    }
    return true;
}

static bool show_variables(Execution *execution) {
    Job *job = execution->job;
    Rows *rows = start_rows(execution, "session_id:i created_on:t updated_on:t name value type comment");
    TextList names = map_keys(&job->session->variables, job->arena);
    FOR_EACH (name, names) {
        const Variable *variable = map_get(&job->session->variables, text_of(*name));
        Value text = variable->value.null
                         ? NULL_VALUE
                         : value_text(value_to_text(job->arena, variable->type, &variable->value, job->zone));
        const NamedValue row[] = {{"session_id", value_int(job->session->id)},
                                  {"name", value_string(*name)},
                                  {"value", text},
                                  {"type", value_string(type_kind_name(variable->type.kind))}};
        TRY(!is_wanted(&execution->statement->show, rows, *name) || add_named(job, rows, row, COUNT_OF(row)));
    }
    return true;
}

static const char *type_as_json(Arena *arena, const Column *column) {
    Type type = column->type;
    bool text = type.kind == TYPE_VARCHAR, sized = text || type.kind == TYPE_BINARY;
    SCOPED_BUFFER(out);
    buffer_printf(&out, "{\"type\":\"%s\"",
                  text                       ? "TEXT"
                  : type.kind == TYPE_NUMBER ? "FIXED"
                  : type.kind == TYPE_FLOAT  ? "REAL"
                                             : type_kind_name(type.kind));
    if (type.kind == TYPE_NUMBER || (type_is_temporal(type) && type.kind != TYPE_DATE))
        buffer_printf(&out, ",\"precision\":%d,\"scale\":%d", type.kind == TYPE_NUMBER ? type.precision : 0,
                      type.scale);
    if (sized) buffer_printf(&out, ",\"length\":%u,\"byteLength\":%u", type.length, type_byte_length(type));
    buffer_printf(&out, ",\"nullable\":%s", column->not_null ? "false" : "true");
    if (sized) buffer_printf(&out, ",\"fixed\":%s", text ? "false" : "true");
    buffer_char(&out, '}');
    return text_copy(arena, text_in(&out)).data;
}

const char *column_identity_text(Arena *arena, const Column *column) {
    if (!column->step) return NULL;
    return arena_printf(arena, "IDENTITY START %lld INCREMENT %lld ORDER", (long long)column->start,
                        (long long)column->step);
}

static bool add_table_details(Execution *execution, const Object *object, Rows *rows) {
    Job *job = execution->job;
    const ShowStatement *s = &execution->statement->show;
    const Table *table = object_columns(job, object);
    Value database = object_attribute(job, object, "database_name"),
          schema = object_attribute(job, object, "schema_name"), name = value_string(object->name);
    if (same(s->subject, "COLUMNS")) {
        FOR_EACH (column, table->columns)
            if (is_wanted(s, rows, column->name))
                TRY(rows_add(
                    rows,
                    (Value[]){name, schema, value_string(column->name), value_string(type_as_json(job->arena, column)),
                              value_string(column->not_null ? "NOT_NULL" : "true"), value_string(column->fallback),
                              value_string("COLUMN"), NULL_VALUE, value_string(column->comment), database,
                              value_string(column_identity_text(job->arena, column)), NULL_VALUE},
                    job->error));
        return true;
    }
    Keys keys = table_keys(&job->catalog, table);
    FOR_EACH (key, keys)
        for (int i = 0;
             i < key->columns.count && key->kind == (same(s->subject, "PRIMARY KEYS") ? KEY_PRIMARY : KEY_UNIQUE); i++)
            TRY(rows_add(rows,
                         (Value[]){value_int(object->created), database, schema, name,
                                   value_string(table->columns.items[key->columns.items[i]].name), value_int(i + 1),
                                   value_string(key->name), value_flag(false), NULL_VALUE},
                         job->error));
    return true;
}

static bool show_table_details(Execution *execution) {
    Job *job = execution->job;
    ShowStatement s = execution->statement->show;
    Rows *rows = start_rows(
        execution,
        same(s.subject, "COLUMNS")
            ? "table_name schema_name column_name data_type null? default kind expression comment database_name "
              "autoincrement schema_evolution_record"
            : "created_on:t database_name schema_name table_name column_name key_sequence:i constraint_name rely "
              "comment");
    if (s.other_kind == KIND_VIEW || (s.other_kind == KIND_COUNT && s.other.parts.count)) s.other_kind = KIND_TABLE;
    const Object *scope = find_scope(job, &s, KIND_SCHEMA);
    TRY(scope);
    if (!kind_has(scope->kind, IS_CONTAINER))
        return access_require(job, scope, ANY_PRIVILEGE, s.at) && add_table_details(execution, scope, rows);
    Objects tables = visible_tables(job, scope->id, same(s.subject, "COLUMNS"));
    FOR_EACH (table, tables) TRY(add_table_details(execution, *table, rows));
    return true;
}

Objects visible_tables_with_feeds(Job *job, int64_t scope) {
    Objects tables = {0};
    IdList ids = feed_tables(&job->catalog);
    FOR_EACH (id, ids) {
        Object *table = object_get(&job->catalog, *id);
        const Object *above = table;
        while (above && above->id != scope) above = object_get(&job->catalog, above->parent);
        if (above && object_is_alive(&job->catalog, table) && access_can_see(job, table) &&
            may_follow_feeds(job, table))
            PUSH(job->arena, tables, table);
    }
    if (tables.count) sort_by_name(job, tables);
    return tables;
}

static bool add_channel(Job *job, const Object *table, const Feed *feed, Rows *rows) {
    const NamedValue row[] = {
        {"created_on", value_int(feed->created)},
        {"name", value_string(feed->name)},
        {"database_name", object_attribute(job, table, "database_name")},
        {"schema_name", object_attribute(job, table, "schema_name")},
        {"table_name parent_name", value_string(table->name)},
        {"row_sequencer", value_int(feed->place.lines)},
        {"offset_token",
         value_string(feed->committed ? arena_printf(job->arena, "%lld", (long long)feed->place.bytes) : NULL)},
        {"parent_domain", value_string("TABLE")}};
    return add_named(job, rows, row, COUNT_OF(row));
}

static bool show_channels(Execution *execution) {
    Job *job = execution->job;
    const ShowStatement *s = &execution->statement->show;
    Rows *rows = start_rows(execution,
                            "created_on:t name database_name schema_name table_name client_sequencer:i row_sequencer:i "
                            "offset_token parent_name parent_domain");
    const Object *scope = find_scope(job, s, s->other.parts.count ? KIND_SCHEMA : KIND_DATABASE);
    TRY(scope);
    Objects tables = visible_tables_with_feeds(job, scope->id);
    FOR_EACH (table, tables) {
        Feeds feeds = feeds_of(&job->catalog, (*table)->id, NULL);
        FOR_EACH (feed, feeds) TRY(!is_wanted(s, rows, feed->name) || add_channel(job, *table, feed, rows));
    }
    return true;
}

static const char *grant_columns(const ShowStatement *s) {
    if (same(s->subject, "FUTURE GRANTS"))
        return "created_on:t privilege grant_on name grant_to grantee_name grant_option";
    if (same(s->preposition, "OF") || (same(s->preposition, "TO") && s->other_kind == KIND_USER))
        return "created_on:t role granted_to grantee_name granted_by";
    if (same(s->preposition, "ON"))
        return "created_on:t privilege granted_on name granted_to grantee_name grant_option granted_by_role_type "
               "granted_by";
    return "created_on:t privilege granted_on name granted_to grantee_name grant_option granted_by";
}

static const char *domain_name(ObjectKind kind) {
    return kind == KIND_DATABASE_ROLE ? "DATABASE_ROLE" : KINDS[kind]->keyword;
}

static bool show_grants(Execution *execution) {
    Job *job = execution->job;
    const Catalog *catalog = &job->catalog;
    const ShowStatement *s = &execution->statement->show;
    Rows *rows = start_rows(execution, grant_columns(s));
    job->finds_all_names = access_manages_grants(job);
    const Object *subject = s->preposition ? find_scope(job, s,
                                                        same(s->preposition, "ON")   ? KIND_TABLE
                                                        : same(s->preposition, "IN") ? KIND_SCHEMA
                                                                                     : KIND_ROLE)
                                           : object_get(catalog, job->current.role);
    TRY(subject);
    GrantFilter filter = {.subject = subject->id,
                          .is_grantee = !s->preposition || same(s->preposition, "TO"),
                          .future = same(s->subject, "FUTURE GRANTS")};
    filter.with_ownership = !filter.future && !same(s->preposition, "OF");
    GrantRows grants = grant_search(catalog, filter);
    FOR_EACH (grant, grants) {
        const Object *object = object_get(catalog, grant->object), *grantee = object_get(catalog, grant->grantee);
        if (!object || !grantee || !object_is_alive(catalog, object) ||
            (object->kind != KIND_ACCOUNT && !access_can_see(job, object) && !job->finds_all_names))
            continue;
        int64_t future = grant->future;
        char *rest = arena_text(job->arena, grant->privilege), *privilege = strsep(&rest, "\n");
        Value on = value_string(future >= FOREIGN
                                    ? strsep(&rest, "\n")
                                    : domain_name(future ? (ObjectKind)(future % FUTURE_SUBTYPE) : object->kind)),
              to = value_string(domain_name(grantee->kind)),
              name = value_string(future >= FOREIGN ? rest : object_full_name(catalog, object));
        const NamedValue row[] = {{"created_on", value_int(grant->created)},
                                  {"privilege", value_string(privilege)},
                                  {"granted_on grant_on", on},
                                  {"name role", name},
                                  {"granted_to grant_to", to},
                                  {"grantee_name", value_string(grantee->name)},
                                  {"grant_option", value_flag(grant->grantable)},
                                  {"granted_by", value_string(object_name_of(catalog, grant->grantor))},
                                  {"granted_by_role_type", value_string("ROLE")}};
        TRY(add_named(job, rows, row, COUNT_OF(row)));
    }
    return true;
}

#define TERSE_COLUMNS "created_on:t name kind database_name schema_name"

static const char OBJECT_COLUMNS[] =
    "created_on:t name database_name schema_name kind comment cluster_by rows:i bytes:i owner retention_time "
    "owner_role_type is_hybrid is_dynamic is_iceberg is_interactive";

// The subtypes that have other columns than the rest of their kind.
static const struct {
    const char *subtype, *columns;
} SUBTYPES[] = {
    {"MATERIALIZED", "created_on:t name reserved database_name schema_name cluster_by rows:i bytes:i "
                     "source_database_name source_schema_name source_table_name refreshed_on:t compacted_on:t owner "
                     "invalid invalid_reason behind_by comment text is_secure automatic_clustering owner_role_type"},
    {"EXTERNAL", "created_on:t name database_name schema_name invalid invalid_reason owner comment stage location "
                 "file_format_name file_format_type cloud region notification_channel last_refreshed_on:t table_format "
                 "last_refresh_details owner_role_type"},
    {"ICEBERG",
     "created_on:t name database_name schema_name owner external_volume_name catalog_name iceberg_table_type "
     "catalog_table_name catalog_namespace base_location can_write_metadata comment name_mapping owner_role_type "
     "catalog_sync_name auto_refresh_status partition_specs current_partition_spec_id:i"},
    {"EVENT", "created_on:t name database_name schema_name owner comment owner_role_type"},
};

static const char *kind_columns(Arena *arena, const ShowStatement *s) {
    const Kind *kind = KINDS[s->object];
    if (s->terse)
        return kind->terse_columns ? arena_printf(arena, TERSE_COLUMNS " %s", kind->terse_columns) : TERSE_COLUMNS;
    for (int i = 0; i < COUNT_OF(SUBTYPES); i++)
        if (same(s->subtype, SUBTYPES[i].subtype)) return SUBTYPES[i].columns;
    return kind->show_columns;
}

// HISTORY adds a column after the retention time, or else at the end.
static const char *with_dropped_on(Arena *arena, const char *columns) {
    const char *retention = strstr(columns, "retention_time");
    const char *rest = retention ? retention + strlen("retention_time") : columns + strlen(columns);
    return arena_printf(arena, "%.*s dropped_on:t%s", (int)(rest - columns), columns, rest);
}

bool run_show(Execution *execution) {
    Job *job = execution->job;
    const ShowStatement *s = &execution->statement->show;
    TRY(job_read(job));
    if (same(s->subject, "PARAMETERS")) return show_parameters(execution);
    if (same(s->subject, "CHANNELS")) return show_channels(execution);
    if (same(s->subject, "VARIABLES")) return show_variables(execution);
    if (same(s->subject, "OBJECTS"))
        return show_objects(execution, KIND_TABLE, start_rows(execution, s->terse ? TERSE_COLUMNS : OBJECT_COLUMNS));
    if (s->subject) return (strstr(s->subject, "GRANTS") ? show_grants : show_table_details)(execution);
    if (!KINDS[s->object]->show_columns)
        return JOB_FAIL(job, s->at, "SHOW %s is not supported", KINDS[s->object]->plural);
    const char *columns = kind_columns(job->arena, s);
    if (s->history) columns = with_dropped_on(job->arena, columns);
    return show_objects(execution, s->object, start_rows(execution, columns));
}
