// INFORMATION_SCHEMA's views, and GET_DDL.
#include "commands/describe/show.h"
#include "session/object.h"
#include "session/option_table.h"
#include "session/resolve.h"
#include "sql/bind/disclosure.h"

static Value yes_or_no(bool yes) {
    return value_string(yes ? "YES" : "NO");
}

// The columns of the views, by the column of SHOW that each is.
static const char *attribute_for(const char *column) {
    static const char *const attributes[][2] = {
        {"database_name",
         "CATALOG_NAME TABLE_CATALOG SEQUENCE_CATALOG FUNCTION_CATALOG PROCEDURE_CATALOG STAGE_CATALOG PIPE_CATALOG"},
        {"schema_name", "TABLE_SCHEMA SEQUENCE_SCHEMA FUNCTION_SCHEMA PROCEDURE_SCHEMA STAGE_SCHEMA PIPE_SCHEMA"},
        {"name",
         "DATABASE_NAME SCHEMA_NAME TABLE_NAME SEQUENCE_NAME FUNCTION_NAME PROCEDURE_NAME STAGE_NAME PIPE_NAME"},
        {"owner", "DATABASE_OWNER SCHEMA_OWNER TABLE_OWNER SEQUENCE_OWNER FUNCTION_OWNER PROCEDURE_OWNER STAGE_OWNER "
                  "PIPE_OWNER"},
        {"url", "STAGE_URL"},
        {"language", "FUNCTION_LANGUAGE PROCEDURE_LANGUAGE"},
        {"definition", "FUNCTION_DEFINITION PROCEDURE_DEFINITION"},
        {"text", "VIEW_DEFINITION"},
        {"signature", "ARGUMENT_SIGNATURE"},
        {"returns", "DATA_TYPE"},
        {"cluster_by", "CLUSTERING_KEY"},
        {"rows", "ROW_COUNT"},
        {"interval", "INCREMENT"},
        {"kind", "TYPE"},
        {"created_on", "CREATED"}};
    for (int i = 0; i < COUNT_OF(attributes); i++)
        if (word_in(attributes[i][1], column)) return attributes[i][0];
    return NULL;
}

static Value object_value(Job *job, const Object *object, const char *column) {
    const Catalog *catalog = &job->catalog;
    if (same(column, "IS_TRANSIENT")) return yes_or_no(STATE_HAS(ObjectState, catalog, object->id, transient));
    if (same(column, "IS_TEMPORARY")) return yes_or_no(object->session);
    if (same(column, "IS_DYNAMIC")) return yes_or_no(object->kind == KIND_DYNAMIC_TABLE);
    if (same(column, "IS_ICEBERG")) return yes_or_no(table_subtype(catalog, object) == TABLE_ICEBERG);
    if (word_in("IS_MANAGED_ACCESS IS_SECURE", column))
        return yes_or_no(property_get(catalog, object->id, same(column, "IS_SECURE") ? "SECURE" : MANAGED_ACCESS));
    if (word_in("IS_IMMUTABLE IS_HYBRID IS_UPDATABLE INSERTABLE_INTO CYCLE_OPTION "
                "IS_EXTERNAL IS_MEMOIZABLE "
                "IS_DATA_METRIC IS_AGGREGATE AUTO_CLUSTERING_ON",
                column))
        return yes_or_no(false);
    if (word_in("IS_INSERTABLE_INTO IS_TYPED ORDERED", column)) return yes_or_no(true);
    if (object->kind == KIND_SEQUENCE && same(column, "DATA_TYPE")) return value_string("NUMBER");
    if (same(column, "STAGE_TYPE"))
        return value_string(STATE_HAS(StageState, catalog, object->id, URL) ? "External Named" : "Internal Named");
    if (same(column, "IS_AUTOINGEST_ENABLED")) return yes_or_no(STATE_GET(PipeState, catalog, object->id, AUTO_INGEST));
    if (text_take_end(&(Text){column, strlen(column)}, "_ID")) {
        ObjectKind kind = strstr(column, "SCHEMA")    ? KIND_SCHEMA
                          : strstr(column, "CATALOG") ? KIND_DATABASE
                                                      : object->kind;
        while (object->kind != kind && object->parent != ACCOUNT_ID) object = object_get(catalog, object->parent);
        return object->kind == kind ? value_int(object->id) : NULL_VALUE;
    }
    const char *name = attribute_for(column);
    Value value = object_attribute(job, object, name ? name : text_lower_ascii(job->arena, text_of(column)));
    if (same(column, "RETENTION_TIME") && !value.null) return value_int(strtoll(value.text.data, NULL, 10));
    return word_in("COMMENT CLUSTERING_KEY STAGE_URL", column) && !value.text.size ? NULL_VALUE : value;
}

static bool add_objects(Job *job, Objects objects, Rows *out) {
    Value *row = NEW_ARRAY(job->arena, Value, out->fields.count);
    FOR_EACH (object, objects) {
        for (int i = 0; i < out->fields.count; i++) row[i] = object_value(job, *object, out->fields.items[i].name);
        TRY(rows_add(out, row, job->error));
    }
    return true;
}

static int64_t scope_of(const RowSource *source) {
    return source->data ? ((const Object *)source->data)->id : ACCOUNT_ID;
}

#define LISTING(function, objects)                                                                                     \
    static bool function(Job *job, const RowSource *source, const Value *args, Rows *out) {                            \
        (void)args, (void)source;                                                                                      \
        return add_objects(job, objects, out);                                                                         \
    }

LISTING(produce_databases, visible_objects(job, ACCOUNT_ID, KIND_DATABASE))
LISTING(produce_schemata, visible_objects(job, scope_of(source), KIND_SCHEMA))
LISTING(produce_tables, visible_tables(job, scope_of(source), true))
LISTING(produce_views, visible_objects(job, scope_of(source), KIND_VIEW))
LISTING(produce_stages, visible_objects(job, scope_of(source), KIND_STAGE))
LISTING(produce_pipes, visible_objects(job, scope_of(source), KIND_PIPE))
LISTING(produce_sequences, visible_objects(job, scope_of(source), KIND_SEQUENCE))
LISTING(produce_functions, visible_objects(job, scope_of(source), KIND_FUNCTION))
LISTING(produce_procedures, visible_objects(job, scope_of(source), KIND_PROCEDURE))

static bool add_columns(Job *job, const Object *object, Rows *out) {
    Columns columns = object_columns(job, object)->columns;
    Value database = object_attribute(job, object, "database_name"),
          schema = object_attribute(job, object, "schema_name");
    bool mirror = object_is_mirror(&job->catalog, object);
    FOR_EACH (column, columns) {
        Type type = column->type;
        bool number = type.kind == TYPE_NUMBER;
        const char *computed = mirror ? column->fallback : column->computed;
        const NamedValue row[] = {
            {"TABLE_CATALOG", database},
            {"TABLE_ID", value_int(object->id)},
            {"TABLE_SCHEMA", schema},
            {"TABLE_NAME", value_string(object->name)},
            {"COLUMN_NAME", value_string(column->name)},
            {"ORDINAL_POSITION", value_int(column - columns.items + 1)},
            {"COLUMN_DEFAULT", value_string(column->fallback)},
            {"IS_NULLABLE", yes_or_no(!column->not_null)},
            {"DATA_TYPE", value_string(type.kind == TYPE_VARCHAR ? "TEXT" : type_kind_name(type.kind))},
            {"CHARACTER_MAXIMUM_LENGTH", value_time(type.length)},
            {"CHARACTER_OCTET_LENGTH", value_time(type_byte_length(type))},
            {"NUMERIC_PRECISION", {.n = type.precision, .null = !number}},
            {"NUMERIC_PRECISION_RADIX", {.n = 10, .null = !number}},
            {"NUMERIC_SCALE", {.n = type.scale, .null = !number}},
            {"DATETIME_PRECISION", {.n = type.scale, .null = !type_is_temporal(type) || type.kind == TYPE_DATE}},
            {"IS_SELF_REFERENCING", yes_or_no(false)},
            {"IS_IDENTITY", yes_or_no(column->step)},
            {"IDENTITY_GENERATION", value_string(column->step ? "BY DEFAULT" : NULL)},
            {"IDENTITY_START",
             value_string(column->step ? arena_printf(job->arena, "%lld", (long long)column->start) : NULL)},
            {"IDENTITY_INCREMENT",
             value_string(column->step ? arena_printf(job->arena, "%lld", (long long)column->step) : NULL)},
            {"IDENTITY_CYCLE", value_string(column->step ? "NO" : NULL)},
            {"IDENTITY_ORDERED", value_string(column->step ? "YES" : NULL)},
            {"COMMENT", value_string(column->comment)},
            {"EXPRESSION", value_string(computed)},
            {"COLLATION_NAME", value_string(type_collation(type) ? type.detail->text : NULL)},
            {"KIND", value_string(computed ? "VIRTUAL_COLUMN" : "COLUMN")}};
        TRY(add_named(job, out, row, COUNT_OF(row)));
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
        Keys keys = table_keys(&job->catalog, table_load(&job->catalog, *table));
        FOR_EACH (key, keys) {
            const NamedValue row[] = {
                {"CONSTRAINT_CATALOG TABLE_CATALOG", object_attribute(job, *table, "database_name")},
                {"CONSTRAINT_SCHEMA TABLE_SCHEMA", object_attribute(job, *table, "schema_name")},
                {"CONSTRAINT_NAME", value_string(key->name)},
                {"TABLE_NAME", value_string((*table)->name)},
                {"CONSTRAINT_TYPE", value_string(key_kind_name(key->kind))},
                {"IS_DEFERRABLE ENFORCED RELY", yes_or_no(false)},
                {"INITIALLY_DEFERRED", yes_or_no(true)}};
            TRY(add_named(job, out, row, COUNT_OF(row)));
        }
    }
    return true;
}

static bool run_get_ddl(Call *c) {
    Job *job = c->job;
    SCOPED_BUFFER(out);
    const Object *object = object_in_domain(job, c->args[0].text, c->args[1].text, NULL);
    TRY(object && access_require(job, object, may_read_definition(job, object) ? ANY_PRIVILEGE : "OWNERSHIP", NOWHERE));
    if (kind_has(object->kind, IS_CONTAINER))
        definition_print_all(job, object, &out);
    else
        definition_print(job, object, DDL_REPLACING | (call_int(c, 2, false) ? DDL_QUALIFIED : 0), &out);
    out.size -= out.size > 0;
    return give_buffer(c, &out);
}

#define VIEW(name, produce_, columns_)                                                                                 \
    { "INFORMATION_SCHEMA." name, "", .flags = IS_VIEW, .columns = (columns_), .produce = (produce_) }
// It has the objects of all databases. None has been DELETED, since those that were dropped are left out.
#define USAGE_VIEW(name, produce_, columns_)                                                                           \
    {                                                                                                                  \
        "SNOWFLAKE.ACCOUNT_USAGE." name, "", .flags = IS_VIEW, .columns = columns_ " DELETED:t COMMENT",               \
                                             .produce = (produce_)                                                     \
    }
#define TABLE_NAMES "TABLE_ID:i TABLE_NAME TABLE_SCHEMA_ID:i TABLE_SCHEMA TABLE_CATALOG_ID:i TABLE_CATALOG TABLE_OWNER "
#define ROUTINE_NAMES(kind) kind "_CATALOG " kind "_SCHEMA " kind "_NAME " kind "_OWNER ARGUMENT_SIGNATURE DATA_TYPE "
#define ROUTINE_BODY(kind) kind "_LANGUAGE " kind "_DEFINITION "
#define NUMERIC_COLUMNS "NUMERIC_PRECISION:i NUMERIC_PRECISION_RADIX:i NUMERIC_SCALE:i "
#define SIZE_COLUMNS "CHARACTER_MAXIMUM_LENGTH:i CHARACTER_OCTET_LENGTH:i " NUMERIC_COLUMNS

static const Function FUNCTIONS[] = {
    {"GET_DDL", "ss[b>s", run_get_ddl},
    VIEW("DATABASES", produce_databases,
         "DATABASE_NAME DATABASE_OWNER IS_TRANSIENT COMMENT CREATED:t LAST_ALTERED:t RETENTION_TIME:i TYPE "
         "OWNER_ROLE_TYPE"),
    VIEW("SCHEMATA", produce_schemata,
         "CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER IS_TRANSIENT IS_MANAGED_ACCESS RETENTION_TIME:i "
         "DEFAULT_CHARACTER_SET_CATALOG DEFAULT_CHARACTER_SET_SCHEMA DEFAULT_CHARACTER_SET_NAME SQL_PATH CREATED:t "
         "LAST_ALTERED:t COMMENT"),
    VIEW("TABLES", produce_tables,
         "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER TABLE_TYPE IS_TRANSIENT CLUSTERING_KEY ROW_COUNT:i BYTES:i "
         "RETENTION_TIME:i SELF_REFERENCING_COLUMN_NAME REFERENCE_GENERATION USER_DEFINED_TYPE_CATALOG "
         "USER_DEFINED_TYPE_SCHEMA USER_DEFINED_TYPE_NAME IS_INSERTABLE_INTO IS_TYPED COMMIT_ACTION CREATED:t "
         "LAST_ALTERED:t LAST_DDL:t LAST_DDL_BY AUTO_CLUSTERING_ON COMMENT IS_TEMPORARY IS_ICEBERG IS_DYNAMIC "
         "IS_IMMUTABLE IS_HYBRID"),
    VIEW("COLUMNS", produce_columns,
         "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:i COLUMN_DEFAULT IS_NULLABLE "
         "DATA_TYPE " SIZE_COLUMNS
         "DATETIME_PRECISION:i INTERVAL_TYPE INTERVAL_PRECISION:i CHARACTER_SET_CATALOG CHARACTER_SET_SCHEMA "
         "CHARACTER_SET_NAME COLLATION_CATALOG COLLATION_SCHEMA COLLATION_NAME DOMAIN_CATALOG DOMAIN_SCHEMA "
         "DOMAIN_NAME UDT_CATALOG UDT_SCHEMA UDT_NAME SCOPE_CATALOG SCOPE_SCHEMA SCOPE_NAME MAXIMUM_CARDINALITY:i "
         "DTD_IDENTIFIER IS_SELF_REFERENCING IS_IDENTITY IDENTITY_GENERATION IDENTITY_START IDENTITY_INCREMENT "
         "IDENTITY_MAXIMUM IDENTITY_MINIMUM IDENTITY_CYCLE IDENTITY_ORDERED SCHEMA_EVOLUTION_RECORD COMMENT "
         "DATA_TYPE_ALIAS EXPRESSION KIND"),
    VIEW("TABLE_CONSTRAINTS", produce_constraints,
         "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_CATALOG TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE "
         "IS_DEFERRABLE INITIALLY_DEFERRED ENFORCED COMMENT CREATED:t LAST_ALTERED:t RELY"),
    VIEW("VIEWS", produce_views,
         "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_OWNER VIEW_DEFINITION CHECK_OPTION IS_UPDATABLE INSERTABLE_INTO "
         "IS_SECURE CREATED:t LAST_ALTERED:t LAST_DDL:t LAST_DDL_BY COMMENT"),
    VIEW("SEQUENCES", produce_sequences,
         "SEQUENCE_CATALOG SEQUENCE_SCHEMA SEQUENCE_NAME SEQUENCE_OWNER DATA_TYPE " NUMERIC_COLUMNS
         "START_VALUE:i MINIMUM_VALUE MAXIMUM_VALUE NEXT_VALUE:i INCREMENT:i CYCLE_OPTION CREATED:t LAST_ALTERED:t "
         "ORDERED COMMENT"),
    VIEW("FUNCTIONS", produce_functions,
         ROUTINE_NAMES("FUNCTION") SIZE_COLUMNS ROUTINE_BODY(
             "FUNCTION") "VOLATILITY IS_NULL_CALL IS_SECURE CREATED:t LAST_ALTERED:t COMMENT IS_EXTERNAL "
                         "API_INTEGRATION "
                         "CONTEXT_HEADERS MAX_BATCH_ROWS:i REQUEST_TRANSLATOR RESPONSE_TRANSLATOR COMPRESSION IMPORTS "
                         "HANDLER TARGET_PATH RUNTIME_VERSION PACKAGES INSTALLED_PACKAGES IS_MEMOIZABLE "
                         "EXTERNAL_ACCESS_INTEGRATIONS SECRETS IS_DATA_METRIC IS_AGGREGATE ARTIFACT_REPOSITORY"),
    VIEW("PROCEDURES", produce_procedures,
         ROUTINE_NAMES("PROCEDURE") SIZE_COLUMNS ROUTINE_BODY(
             "PROCEDURE") "CREATED:t LAST_ALTERED:t COMMENT EXTERNAL_ACCESS_INTEGRATIONS SECRETS RUNTIME_VERSION "
                          "PACKAGES INSTALLED_PACKAGES ARTIFACT_REPOSITORY OWNER_ROLE_TYPE"),
    VIEW("STAGES", produce_stages,
         "STAGE_CATALOG STAGE_SCHEMA STAGE_NAME STAGE_URL STAGE_REGION STAGE_TYPE STAGE_OWNER COMMENT CREATED:t "
         "LAST_ALTERED:t"),
    VIEW("PIPES", produce_pipes,
         "PIPE_CATALOG PIPE_SCHEMA PIPE_NAME PIPE_OWNER DEFINITION IS_AUTOINGEST_ENABLED NOTIFICATION_CHANNEL_NAME "
         "CREATED:t LAST_ALTERED:t COMMENT"),
    USAGE_VIEW(
        "DATABASES", produce_databases,
        "DATABASE_ID:i DATABASE_NAME DATABASE_OWNER IS_TRANSIENT RETENTION_TIME:i TYPE CREATED:t LAST_ALTERED:t"),
    USAGE_VIEW("SCHEMATA", produce_schemata,
               "SCHEMA_ID:i SCHEMA_NAME CATALOG_ID:i CATALOG_NAME SCHEMA_OWNER RETENTION_TIME:i IS_TRANSIENT "
               "IS_MANAGED_ACCESS CREATED:t LAST_ALTERED:t"),
    USAGE_VIEW("TABLES", produce_tables,
               TABLE_NAMES "TABLE_TYPE IS_TRANSIENT IS_ICEBERG IS_DYNAMIC CLUSTERING_KEY ROW_COUNT:i BYTES:i "
                           "RETENTION_TIME:i CREATED:t LAST_ALTERED:t"),
    USAGE_VIEW("VIEWS", produce_views, TABLE_NAMES "VIEW_DEFINITION IS_SECURE CREATED:t LAST_ALTERED:t"),
    USAGE_VIEW("COLUMNS", produce_columns,
               "COLUMN_NAME TABLE_ID:i TABLE_NAME TABLE_SCHEMA TABLE_CATALOG ORDINAL_POSITION:i COLUMN_DEFAULT "
               "IS_NULLABLE DATA_TYPE " SIZE_COLUMNS "DATETIME_PRECISION:i IS_IDENTITY"),
    USAGE_VIEW("FUNCTIONS", produce_functions,
               "FUNCTION_ID:i " ROUTINE_NAMES("FUNCTION") ROUTINE_BODY("FUNCTION") "CREATED:t"),
    USAGE_VIEW("PROCEDURES", produce_procedures, ROUTINE_NAMES("PROCEDURE") ROUTINE_BODY("PROCEDURE") "CREATED:t"),
};

IMPURE_FAMILY(CATALOG_FUNCTIONS, "Catalog", FUNCTIONS);
