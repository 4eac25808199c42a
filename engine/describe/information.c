// INFORMATION_SCHEMA's views, and GET_DDL.
#include "describe/show.h"
#include "session/object.h"
#include "session/resolve.h"

// `attributes` names, for each column of the view, the column of SHOW that it is.
static bool add_objects(Job *job, int64_t scope, ObjectKind kind, const char *attributes, Rows *out) {
    Fields names = fields_parse(job->arena, attributes);
    Objects objects = visible_objects(job, scope, kind);
    Value *row = NEW_ARRAY(job->arena, Value, names.count);
    FOR_EACH (object, objects) {
        for (int i = 0; i < names.count; i++) {
            row[i] = object_attribute(job, *object, names.items[i].name);
            if (same(names.items[i].name, "comment") && !row[i].text.size) row[i] = NULL_VALUE;
            if (same(names.items[i].name, "retention_time") && !row[i].null)
                row[i] = value_int(strtoll(row[i].text.data, NULL, 10));
        }
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static int64_t scope_of(const RowSource *source) {
    return ((const Object *)source->data)->id;
}

#define LISTING(function, scope, kind, attributes)                                                                     \
    static bool function(Job *job, const RowSource *source, const Value *args, Rows *out) {                            \
        (void)args, (void)source;                                                                                      \
        return add_objects(job, scope, kind, attributes, out);                                                         \
    }

#define ROUTINE_ATTRIBUTES                                                                                             \
    "database_name schema_name name owner signature returns language definition created_on comment"
LISTING(produce_databases, ACCOUNT_ID, KIND_DATABASE, "name owner comment created_on retention_time")
LISTING(produce_schemata, scope_of(source), KIND_SCHEMA, "database_name name owner retention_time created_on comment")
LISTING(produce_views, scope_of(source), KIND_VIEW, "database_name schema_name name owner text created_on comment")
LISTING(produce_sequences, scope_of(source), KIND_SEQUENCE,
        "database_name schema_name name owner start_value next_value interval created_on comment")
LISTING(produce_functions, scope_of(source), KIND_FUNCTION, ROUTINE_ATTRIBUTES)
LISTING(produce_procedures, scope_of(source), KIND_PROCEDURE, ROUTINE_ATTRIBUTES)

static bool produce_tables(Job *job, const RowSource *source, const Value *args, Rows *out) {
    static const char attributes[] = "database_name schema_name name owner table_type cluster_by rows bytes "
                                     "retention_time created_on last_altered comment";
    (void)args;
    return add_objects(job, scope_of(source), KIND_TABLE, attributes, out) &&
           add_objects(job, scope_of(source), KIND_DYNAMIC_TABLE, attributes, out) &&
           add_objects(job, scope_of(source), KIND_VIEW, attributes, out);
}

static bool add_columns(Job *job, const Object *object, Rows *out) {
    Columns columns = object_columns(job, object)->columns;
    FOR_EACH (column, columns) {
        Type type = column->type;
        bool number = type.kind == TYPE_NUMBER;
        Value row[] = {object_attribute(job, object, "database_name"),
                       object_attribute(job, object, "schema_name"),
                       value_string(object->name),
                       value_string(column->name),
                       value_int(column - columns.items + 1),
                       value_string(column->fallback),
                       value_string(column->not_null ? "NO" : "YES"),
                       value_string(type.kind == TYPE_VARCHAR ? "TEXT" : type_kind_name(type.kind)),
                       value_time(type.length),
                       {.n = type.precision, .null = !number},
                       {.n = type.scale, .null = !number},
                       {.n = type.scale, .null = !type_is_temporal(type) || type.kind == TYPE_DATE},
                       value_string(column->step ? "YES" : "NO"),
                       value_string(column->comment)};
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static bool produce_columns(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)args;
    Objects objects = visible_tables(job, scope_of(source), true);
    FOR_EACH (object, objects) TRY(add_columns(job, *object, out));
    return true;
}

static bool produce_constraints(Job *job, const RowSource *source, const Value *args, Rows *out) {
    (void)args;
    Objects tables = visible_objects(job, scope_of(source), KIND_TABLE);
    FOR_EACH (table, tables) {
        Value database = object_attribute(job, *table, "database_name"),
              schema = object_attribute(job, *table, "schema_name");
        Keys keys = table_keys(&job->catalog, table_load(&job->catalog, *table));
        FOR_EACH (key, keys) {
            Value row[] = {database,
                           schema,
                           value_string(key->name),
                           database,
                           schema,
                           value_string((*table)->name),
                           value_string(key_kind_name(key->kind))};
            TRY(rows_add(out, row, job->error));
        }
    }
    return true;
}

static bool run_get_ddl(Call *c) {
    Job *job = c->job;
    SCOPED_BUFFER(out);
    char *kind = text_upper_ascii(c->arena, c->args[0].text);
    for (char *at = kind; (at = strchr(at, '_'));) *at = ' ';
    const char *text = arena_printf(c->arena, "DESCRIBE %s %s", kind, text_copy(c->arena, c->args[1].text).data);
    const Statement *s = parse_only_statement(c->arena, source_of(text), NULL, job->error);
    bool ok;
    const ObjectName *name = s ? &s->object.target : NULL;
    const Object *object = !s ? NULL
                           : name->kind == KIND_TABLE || name->kind == KIND_VIEW
                               ? resolve_any(job, KIND_TABLE, name->name)
                               : object_named(job, name, &ok);
    if (!object) return job->error->at = NOWHERE, false;
    TRY(access_require(job, object, ANY_PRIVILEGE, NOWHERE));
    if (kind_has(object->kind, IS_CONTAINER))
        definition_print_all(job, object, &out);
    else
        definition_print(job, object, DDL_REPLACING | (call_int(c, 2, false) ? DDL_QUALIFIED : 0), &out);
    out.size -= out.size > 0;
    return give_buffer(c, &out);
}

#define VIEW(name, columns_, produce_)                                                                                 \
    { "INFORMATION_SCHEMA." name, "", .flags = IS_VIEW, .columns = (columns_), .produce = (produce_) }
#define ROUTINE_COLUMNS(kind)                                                                                          \
    kind "_CATALOG " kind "_SCHEMA " kind "_NAME " kind "_OWNER ARGUMENT_SIGNATURE DATA_TYPE " kind "_LANGUAGE " kind  \
         "_DEFINITION CREATED:t COMMENT"

static const Function FUNCTIONS[] = {
    {"GET_DDL", "ss[b>s", run_get_ddl},
    VIEW("DATABASES", "DATABASE_NAME DATABASE_OWNER COMMENT CREATED:t RETENTION_TIME:i", produce_databases),
    VIEW("SCHEMATA", "CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER RETENTION_TIME:i CREATED:t COMMENT", produce_schemata),
    VIEW("TABLES",
         "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER TABLE_TYPE CLUSTERING_KEY ROW_COUNT:i BYTES:i "
         "RETENTION_TIME:i CREATED:t LAST_ALTERED:t COMMENT",
         produce_tables),
    VIEW("COLUMNS",
         "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:i COLUMN_DEFAULT IS_NULLABLE DATA_TYPE "
         "CHARACTER_MAXIMUM_LENGTH:i "
         "NUMERIC_PRECISION:i NUMERIC_SCALE:i DATETIME_PRECISION:i IS_IDENTITY COMMENT",
         produce_columns),
    VIEW("TABLE_CONSTRAINTS",
         "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_CATALOG TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE",
         produce_constraints),
    VIEW("VIEWS", "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER VIEW_DEFINITION CREATED:t COMMENT", produce_views),
    VIEW("SEQUENCES",
         "SEQUENCE_CATALOG SEQUENCE_SCHEMA SEQUENCE_NAME SEQUENCE_OWNER START_VALUE:i NEXT_VALUE:i INCREMENT:i "
         "CREATED:t COMMENT",
         produce_sequences),
    VIEW("FUNCTIONS", ROUTINE_COLUMNS("FUNCTION"), produce_functions),
    VIEW("PROCEDURES", ROUTINE_COLUMNS("PROCEDURE"), produce_procedures),
};

IMPURE_FAMILY(CATALOG_FUNCTIONS, "Catalog", FUNCTIONS);
