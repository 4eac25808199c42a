// The account, databases and schemas.
#include "commands/kinds/common.h"
#include "pipeline/event/event.h"
#include "session/grants.h"

static bool settle_event_table(Job *job, const Object *object, const Options *given) {
    return !option_find(*given, "EVENT_TABLE") || event_table_settle(job, object);
}

static bool account_options_changed(Job *job, const Object *account, const Options *given) {
    return settle_event_table(job, account, given) && network_policy_settle(job, account, given);
}

// A new database or schema becomes the current one.
static bool define_database(Execution *execution, const Creation *made) {
    Job *job = execution->job;
    const Object *database = made->object;
    if (made->source) TRY(clone_container(execution, made));
    const Object *schema = object_find(&job->catalog, database->id, KIND_SCHEMA, DEFAULT_SCHEMA, 0);
    if (!schema && !made->source && !made->existed)
        schema = object_insert(&job->catalog, (Object){.parent = database->id,
                                                       .kind = KIND_SCHEMA,
                                                       .name = DEFAULT_SCHEMA,
                                                       .owner = database->owner,
                                                       .created = job->now});
    job->session->current.database = database->id;
    job->session->current.schema = schema ? schema->id : 0;
    return true;
}

static bool define_schema(Execution *execution, const Creation *made) {
    Authority *current = &execution->job->session->current;
    if (made->source) TRY(clone_container(execution, made));
    current->database = made->object->parent;
    current->schema = made->object->id;
    return true;
}

// Managed access lets a schema's owner grant what other roles own in it. `schema` has or will lend such objects.
static bool may_manage_access(Job *job, const Object *schema, Options options) {
    const Option *managed = option_find(options, MANAGED_ACCESS);
    if (!schema || !managed || !managed->text) return true;
    if (schema_is_managed(&job->catalog, schema) && access_has(job, schema, "OWNERSHIP")) return true;
    return access_require_on_account(job, "MANAGE GRANTS", managed->at);
}

static bool create_schema(Execution *execution) {
    Job *job = execution->job;
    const CreateStatement *s = &execution->statement->create;
    Creation creation;
    TRY(object_check_creation(job, s, name_last(s->name), &creation));
    const Object *model = s->or_alter ? creation.object : NULL;
    if (s->clone) TRY(model = resolve(job, KIND_SCHEMA, s->other));
    return may_manage_access(job, model, s->options) && create_common(execution);
}

static bool alter_schema(Execution *execution, Object *schema) {
    return may_manage_access(execution->job, schema, execution->statement->alter.options) &&
           alter_common(execution, schema);
}

static bool use_database(Job *job, const Object *database, Position at) {
    TRY(access_require(job, database, "USAGE", at));
    const Object *schema = object_find(&job->catalog, database->id, KIND_SCHEMA, DEFAULT_SCHEMA, 0);
    job->session->current.database = database->id;
    job->session->current.schema = schema ? schema->id : 0;
    return true;
}

static bool use_schema(Job *job, const Object *schema, Position at) {
    TRY(access_require(job, schema, "USAGE", at));
    job->session->current.database = schema->parent;
    job->session->current.schema = schema->id;
    return true;
}

static bool parse_access_mode(Parser *p, AlterStatement *s) {
    Option option = {.name = MANAGED_ACCESS, .at = peek(p)->at, .text = looking_at(p, "ENABLE") ? "" : NULL};
    TRY(accept_words(p, "ENABLE MANAGED ACCESS") || accept_words(p, "DISABLE MANAGED ACCESS"));
    PUSH(p->arena, s->options, option);
    return true;
}

static bool refuse_drop(Job *job, const Object *account, Position at) {
    (void)account;
    return JOB_FAIL(job, at, "DROP ACCOUNT is not supported");
}

static Value database_attribute(Job *job, const Object *database, const char *column) {
    (void)job;
    (void)database;
    return value_string(same(column, "kind") ? "STANDARD" : NULL);
}

const Kind ACCOUNT_KIND = {
    .keyword = "ACCOUNT",
    .plural = "ACCOUNTS",
    .noun = "account",
    .parent = KIND_ACCOUNT,
    .names = KIND_ACCOUNT,
    .privileges =
        "MANAGE GRANTS,EXECUTE TASK,EXECUTE MANAGED TASK,MONITOR EXECUTION,EXECUTE ALERT,EXECUTE MANAGED ALERT,"
        "APPLY MASKING POLICY,APPLY ROW ACCESS POLICY,APPLY TAG",
    .traits = IS_CONTAINER,
    .options_changed = account_options_changed,
    .before_drop = refuse_drop,
};

const Kind DATABASE_KIND = {
    .keyword = "DATABASE",
    .plural = "DATABASES",
    .noun = "database",
    .parent = KIND_ACCOUNT,
    .names = KIND_DATABASE,
    .privileges = "USAGE,MONITOR,MODIFY",
    .show_columns = "created_on:t name is_default is_current origin owner comment options retention_time kind "
                    "owner_role_type object_visibility data_quality_monitoring_settings",
    .description = "created_on:t name kind",
    .described_by = BY_CONTENTS,
    .traits = IS_CONTAINER | IS_RETAINED | MAY_BE_CLONED,
    .define = define_database,
    .use = use_database,
    .options_changed = settle_event_table,
    .attribute = database_attribute,
    .ddl_rank = DDL_DATABASES,
};

const Kind SCHEMA_KIND = {
    .keyword = "SCHEMA",
    .plural = "SCHEMAS",
    .noun = "schema",
    .parent = KIND_DATABASE,
    .names = KIND_SCHEMA,
    .privileges =
        "USAGE,MONITOR,MODIFY,CREATE EXTERNAL TABLE,CREATE EVENT TABLE,CREATE ICEBERG TABLE,CREATE MATERIALIZED VIEW",
    .show_columns = "created_on:t name is_default is_current database_name owner comment options retention_time "
                    "owner_role_type object_visibility",
    .description = "created_on:t name kind",
    .described_by = BY_CONTENTS,
    .traits = IS_CONTAINER | IS_RETAINED | MAY_BE_CLONED,
    .parse_alter = parse_access_mode,
    .create = create_schema,
    .define = define_schema,
    .alter = alter_schema,
    .use = use_schema,
    .ddl_rank = DDL_SCHEMAS,
};
