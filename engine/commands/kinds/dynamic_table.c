// Dynamic tables. pipeline/dynamic/ defines and refreshes them.
#include "commands/kinds/common.h"
#include "pipeline/dynamic/dynamic.h"
#include "pipeline/dynamic/refresh.h"

static const OptionSpec OPTIONS[] = {
    {"INITIALIZATION_WAREHOUSE", TAKES_NAME},
    {"TARGET_LAG", TAKES_TEXT},
    {"SCHEDULER", TAKES_WORD, NULL, "ENABLE DISABLE"},
    {"REFRESH_MODE", TAKES_WORD, "AUTO", "AUTO FULL INCREMENTAL ADAPTIVE CUSTOM_INCREMENTAL"},
    {"INITIALIZE", TAKES_WORD, "ON_CREATE", "ON_CREATE ON_SCHEDULE"},
};

static const char *parse_frozen(Parser *p) {
    expect(p, "WHERE (");
    const char *condition = parse_expression_text(p);
    expect(p, ")");
    return condition;
}

static bool parse_action(Parser *p, AlterStatement *s) {
    TRY(!looking_at_any(p, "SET UNSET") || token_is(peek_at(p, 2), "WHERE"));
    if (!looking_at_any(p, "SET UNSET")) return parse_table_action(p, s);
    bool sets = same(take(p).text.data, "SET");
    if (!accept_any(p, "FROZEN IMMUTABLE")) parser_expected(p, "FROZEN");
    s->alter = ALTER_CONDITION;
    s->condition = sets ? parse_frozen(p) : NULL;
    if (!sets) take(p); // WHERE
    return true;
}

static void parse_dynamic_clauses(Parser *p, CreateStatement *s) {
    for (;; parse_options(p, &s->options)) {
        parser_refuse(p, "REQUIRE USER");
        if (accept_any(p, "FROZEN IMMUTABLE")) {
            s->frozen = parse_frozen(p);
        } else if (accept_words(p, "BACKFILL FROM")) {
            s->other = parse_name(p);
            s->backfill_point = parse_point(p);
        } else if (!accept_words(p, "START")) {
            return;
        } else if (!(s->point = parse_point(p))) {
            parser_expected(p, "AT (");
        }
    }
}

static void parse(Parser *p, CreateStatement *s) {
    table_parse_create(p, s);
    parse_dynamic_clauses(p, s);
    if (accept_words(p, "REFRESH USING (")) {
        s->condition = parse_task_body(p);
        expect(p, ")");
    } else {
        expect(p, "AS");
        parse_query_body(p, s);
    }
}

static bool create(Execution *execution) {
    return execution->statement->create.clone ? create_table(execution) : create_common(execution);
}

static bool define(Execution *execution, const Creation *made) {
    return dynamic_create(execution, made->object, made->existed);
}

static bool alter(Execution *execution, Object *table) {
    AlterKind action = execution->statement->alter.alter;
    bool own = ONE_OF(action, ALTER_SET, ALTER_RESUME, ALTER_SUSPEND, ALTER_REFRESH, ALTER_CONDITION);
    return own ? dynamic_alter(execution, table) : alter_column_comment(execution, table);
}

static bool before_bequest(Job *job, const Object *table) {
    suspend_because(job, table, SUSPENDED_BY_DROPPED_OWNER);
    return true;
}

static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    (void)copies;
    dynamic_cloned(job, original, copy);
    return true;
}

static Value dynamic_attribute(Job *job, const Object *table, const char *column) {
    const Catalog *catalog = &job->catalog;
    int64_t data_time = STATE_GET(DynamicState, catalog, table->id, data_time);
    if (same(column, "refresh_mode")) return value_string(STATE_GET_NAME(DynamicState, catalog, table->id, mode));
    if (same(column, "refresh_mode_reason"))
        return value_string(STATE_GET(DynamicState, catalog, table->id, mode_reason));
    if (same(column, "immutable_where")) return value_string(STATE_GET(DynamicState, catalog, table->id, frozen));
    if (same(column, "last_error")) return value_string(STATE_GET(DynamicState, catalog, table->id, last_error));
    if (same(column, "scheduling_state"))
        return value_string(dynamic_suspender(catalog, table) ? "SUSPENDED" : "RUNNING");
    if (same(column, "last_suspended_on"))
        return value_time(STATE_GET(DynamicState, catalog, table->id, last_suspended));
    if (same(column, "data_timestamp")) return value_time(data_time);
    if (same(column, "lag_seconds") && data_time) return value_int((job->now - data_time) / SECOND);
    if (same(column, "is_clone")) return value_flag(STATE_GET(DynamicState, catalog, table->id, cloned));
    if (word_in("is_replica is_iceberg", column)) return value_flag(false);
    if (same(column, "is_dynamic")) return value_string("Y");
    return same(column, "text") ? definition_text(job, table) : table_attribute(job, table, column);
}

static void print(Job *job, const Object *table, unsigned style, Buffer *out) {
    (void)style;
    const char *declared = STATE_GET(DynamicState, &job->catalog, table->id, declared);
    if (declared) print_column_list(job, table, declared, out);
    options_print(&job->catalog, table, " ", "", out);
    print_clause(" FROZEN WHERE (", STATE_GET(DynamicState, &job->catalog, table->id, frozen), ")", out);
    print_clause("\nAS ", STATE_GET(DynamicState, &job->catalog, table->id, body), "", out);
    print_clause("\nREFRESH USING (", STATE_GET(DynamicState, &job->catalog, table->id, dml), ")", out);
}

static void dependencies(Job *job, const Object *table, Dependencies *out) {
    (void)out;
    Definition definition;
    definition_start(&definition, job, table, NULL);
    definition_bind(&definition, true);
    definition_finish(&definition);
}

const Kind DYNAMIC_TABLE_KIND = {
    .keyword = "DYNAMIC TABLE",
    .plural = "DYNAMIC TABLES",
    .noun = "dynamic table",
    .parent = KIND_SCHEMA,
    .names = KIND_TABLE,
    KIND_OPTIONS(OPTIONS),
    .privileges = "SELECT,OPERATE,MONITOR",
    .show_columns =
        "created_on:t name database_name schema_name cluster_by rows:i bytes:i owner target_lag scheduler refresh_mode "
        "refresh_mode_reason warehouse comment text automatic_clustering scheduling_state last_suspended_on:t is_clone "
        "is_replica is_iceberg data_timestamp:t owner_role_type immutable_where execute_as_user",
    .traits =
        PASSES_FOR_TABLE | HAS_ROWS | HAS_COLUMNS | IS_RETAINED | MAY_BE_CLONED | RUNS_AS_OWNER | NAMED_IN_QUERIES,
    .parse_create = parse,
    .parse_alter = parse_action,
    .create = create,
    .define = define,
    .alter = alter,
    .before_bequest = before_bequest,
    .cloned = cloned,
    .attribute = dynamic_attribute,
    .ddl_rank = DDL_DYNAMIC_TABLES,
    .print = print,
    .dependencies = dependencies,
    .folder = "dynamic_tables",
    .files = "rows count history graph graph.dot status ctl schema.sql error",
    .status_columns = "lag_seconds:i last_error",
    .history = dynamic_history,
    .draw_text = lineage_print_text,
    .draw_dot = lineage_print_dot,
};
