// Alerts. pipeline/alert/ runs them.
#include "pipeline/alert/alert.h"
#include "commands/kinds/common.h"

static const OptionSpec OPTIONS[] = {
    {"SCHEDULE", TAKES_TEXT}, {"CONFIG", TAKES_TEXT}, {"RUNBOOK", TAKES_TEXT}, {"WAREHOUSE", TAKES_NAME}};

static const char *parse_condition(Parser *p) {
    expect(p, "EXISTS (");
    if (!looking_at_any(p, "SELECT WITH SHOW CALL") && !looking_at(p, "(")) parser_expected(p, "SELECT, SHOW or CALL");
    const char *condition = parse_task_body(p);
    expect(p, ")");
    return condition;
}

static void parse(Parser *p, CreateStatement *s) {
    parser_refuse(p, "FROM TEMPLATE");
    parse_options(p, &s->options);
    expect(p, "IF (");
    s->condition = parse_condition(p);
    expect(p, ") THEN");
    s->body = parse_task_body(p);
}

static bool parse_action(Parser *p, AlterStatement *s) {
    if (accept_words(p, "MODIFY ACTION")) {
        s->alter = ALTER_BODY;
        s->body = parse_task_body(p);
        return true;
    }
    TRY(accept_words(p, "MODIFY CONDITION"));
    s->alter = ALTER_CONDITION;
    s->condition = parse_condition(p);
    return true;
}

// One that is started goes on under its new definition.
static bool redefined(Job *job, const Object *alert) {
    return alert_check(job, alert) && (!object_is_started(&job->catalog, alert->id) || alert_resume(job, alert));
}

static bool define(Execution *execution, const Creation *made) {
    const Catalog *catalog = &execution->job->catalog;
    const CreateStatement *s = &execution->statement->create;
    int64_t id = made->object->id, source = made->source ? made->source->id : 0;
    STATE_SET(AlertState, catalog, id, condition,
              source ? STATE_GET(AlertState, catalog, source, condition) : s->condition);
    STATE_SET(AlertState, catalog, id, body, source ? STATE_GET(AlertState, catalog, source, body) : s->body);
    return redefined(execution->job, made->object);
}

static bool alter(Execution *execution, Object *alert) {
    Job *job = execution->job;
    const AlterStatement *s = &execution->statement->alter;
    if (ONE_OF(s->alter, ALTER_RESUME, ALTER_SUSPEND))
        return (s->alter == ALTER_RESUME ? alert_resume : alert_suspend)(job, alert);
    TRY(s->body || s->condition ? object_require_owner(job, alert, s->at) : alter_common(execution, alert));
    if (s->body) STATE_SET(AlertState, &job->catalog, alert->id, body, s->body);
    if (s->condition) STATE_SET(AlertState, &job->catalog, alert->id, condition, s->condition);
    return redefined(job, alert);
}

// The copy is suspended, and has never run.
static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    (void)original;
    (void)copies;
    const Catalog *catalog = &job->catalog;
    object_clear_start(catalog, copy->id);
    STATE_CLEAR(AlertState, catalog, copy->id, scheduled);
    STATE_CLEAR(AlertState, catalog, copy->id, succeeded);
    return true;
}

static Value attribute(Job *job, const Object *alert, const char *column) {
    int64_t next = same(column, "next_run") ? alert_next_run(job->firn, &job->catalog, alert, job->now) : NEVER;
    if (same(column, "state"))
        return value_string(object_is_started(&job->catalog, alert->id) ? "started" : "suspended");
    if (same(column, "action")) return value_string(STATE_GET(AlertState, &job->catalog, alert->id, body));
    return next == NEVER ? NULL_VALUE : value_time(next);
}

static void print(Job *job, const Object *alert, unsigned style, Buffer *out) {
    (void)style;
    options_print(&job->catalog, alert, "\n    ", "", out);
    print_clause("\n    IF (EXISTS (", STATE_GET(AlertState, &job->catalog, alert->id, condition), "))", out);
    print_clause("\n    THEN ", STATE_GET(AlertState, &job->catalog, alert->id, body), "", out);
}

const Kind ALERT_KIND = {
    .keyword = "ALERT",
    .plural = "ALERTS",
    .noun = "alert",
    .parent = KIND_SCHEMA,
    .names = KIND_ALERT,
    KIND_OPTIONS(OPTIONS),
    .privileges = "MONITOR,OPERATE",
    .show_columns = "created_on:t name database_name schema_name owner comment warehouse schedule state condition "
                    "action owner_role_type runbook config",
    .terse_columns = "schedule state",
    .traits = MAY_BE_CLONED | RUNS_AS_OWNER,
    .parse_create = parse,
    .parse_alter = parse_action,
    .define = define,
    .alter = alter,
    .owner_changed = suspend_for_new_owner,
    .undropped = suspend_when_undropped,
    .cloned = cloned,
    .attribute = attribute,
    .ddl_rank = DDL_TASKS,
    .print = print,
    .export = export_note_started,
    .folder = "alerts",
    .files = "state history status ctl schema.sql error",
    .status_columns = "next_run:t",
    .history = alert_history,
};
