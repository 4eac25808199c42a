// Tasks. pipeline/task/ has the rules of their graphs, and runs them.
#include "base/value/json.h"
#include "commands/kinds/common.h"
#include "pipeline/task/define.h"
#include "pipeline/task/graph.h"
#include "pipeline/task/runner.h"

static const OptionSpec OPTIONS[] = {
    {"SCHEDULE", TAKES_TEXT},
    {"CONFIG", TAKES_TEXT},
    {"FINALIZE", TAKES_TEXT},
    {"OVERLAP_POLICY", TAKES_CHOICE, "NO_OVERLAP", "NO_OVERLAP ALLOW_CHILD_OVERLAP ALLOW_ALL_OVERLAP"},
    {"ALLOW_OVERLAPPING_EXECUTION", TAKES_BOOLEAN, "FALSE"},
    {"SUCCESS_INTEGRATION", TAKES_NAME},
    {"TARGET_COMPLETION_INTERVAL", TAKES_TEXT},
};

static void parse_task(Parser *p, CreateStatement *s) {
    for (;;) {
        parse_options(p, &s->options);
        if (!s->names.count && accept_words(p, "AFTER"))
            s->names = parse_names(p);
        else if (!s->condition && accept_words(p, "WHEN"))
            s->condition = parse_expression_text(p);
        else
            break;
    }
    expect(p, "AS");
    s->body = parse_task_body(p);
}

static bool parse_task_action(Parser *p, AlterStatement *s) {
    if (looking_at(p, "ADD AFTER") || looking_at(p, "REMOVE AFTER")) {
        s->alter = same(take(p).text.data, "ADD") ? ALTER_ADD_AFTER : ALTER_REMOVE_AFTER;
        take(p);
        s->names = parse_names(p);
    } else if (accept_words(p, "MODIFY AS")) {
        s->alter = ALTER_BODY;
        s->body = parse_task_body(p);
    } else if (accept_words(p, "MODIFY WHEN")) {
        s->alter = ALTER_CONDITION;
        s->condition = parse_expression_text(p);
    } else if (accept_words(p, "REMOVE WHEN")) {
        s->alter = ALTER_CONDITION;
    } else {
        return false;
    }
    return true;
}

void suspend_for_new_owner(Job *job, const Object *object) {
    object_suspend(&job->catalog, object->id, job->now, SUSPENDED_BY_NEW_OWNER);
}

void suspend_when_undropped(Job *job, const Object *object) {
    object_suspend(&job->catalog, object->id, job->now, SUSPENDED_BY_DROPPED_SCHEMA);
}

static bool cloned(Job *job, const Object *original, const Object *copy, const Map *copies) {
    (void)original;
    (void)copies;
    task_cloned(job, copy);
    return true;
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
    if (other && access_can_see(job, other)) {
        buffer_printf(&json, ",\"%s\":", finalized.count ? "FinalizedRootTask" : "FinalizerTask");
        json_print_string(&json, text_of(object_full_name(catalog, other)));
    }
    return arena_printf(job->arena, "%s}", buffer_string(&json));
}

static Value task_attribute(Job *job, const Object *task, const char *column) {
    const Catalog *catalog = &job->catalog;
    bool root = task_is_root(catalog, task->id);
    Overlap overlap = task_overlap(catalog, task->id);
    if (same(column, "id")) return value_string(task_uuid(job->arena, task));
    if (same(column, "predecessors")) return value_string(task_predecessors_json(job, task->id));
    if (same(column, "task_relations")) return value_string(task_relations(job, task));
    if (same(column, "state")) return value_string(object_is_started(catalog, task->id) ? "started" : "suspended");
    if (same(column, "last_committed_on")) return value_time(STATE_GET(TaskState, catalog, task->id, committed));
    if (same(column, "last_suspended_on")) return value_time(STATE_GET(StartState, catalog, task->id, suspended));
    if (same(column, "next_run")) return value_time(task_next_run(job->firn->tasks, task->id));
    if (same(column, "overlap_policy") && root) return value_string(OVERLAPS[overlap]);
    if (same(column, "allow_overlapping_execution") && root) return value_flag(overlap != NO_OVERLAP);
    if (same(column, "scheduling_mode") && !STATE_GET(TaskState, catalog, task->id, WAREHOUSE) &&
        STATE_GET(TaskState, catalog, task->id, SCHEDULE))
        return value_string(STATE_GET(TaskState, catalog, task->id, TARGET_COMPLETION_INTERVAL) ? "FLEXIBLE" : "FIXED");
    return NULL_VALUE;
}

static void print_links(Job *job, const Object *task, LinkKind kind, const char *before, Buffer *out) {
    IdList targets = link_targets(&job->catalog, task->id, kind);
    FOR_EACH (id, targets) {
        const Object *target = object_get(&job->catalog, *id);
        if (target)
            buffer_printf(out, "%s%s", id == targets.items ? before : ", ", object_full_name(&job->catalog, target));
    }
}

static void print(Job *job, const Object *task, unsigned style, Buffer *out) {
    (void)style;
    options_print(&job->catalog, task, "\n    ", "", out);
    print_links(job, task, LINK_FINALIZES, "\n    FINALIZE = ", out);
    print_links(job, task, LINK_AFTER, "\n    AFTER ", out);
    print_clause("\n    WHEN ", STATE_GET(TaskState, &job->catalog, task->id, condition), "", out);
    print_clause("\nAS ", STATE_GET(TaskState, &job->catalog, task->id, body), "", out);
}

static void dependencies(Job *job, const Object *task, Dependencies *out) {
    IdList finalized = link_targets(&job->catalog, task->id, LINK_FINALIZES);
    out->objects = link_targets(&job->catalog, task->id, LINK_AFTER);
    FOR_EACH (root, finalized) PUSH(job->arena, out->objects, *root);
}

ExportPlan export_note_started(Export *e, const Object *object) {
    if (object_is_started(&e->job->catalog, object->id))
        export_note(e, object, "it is started here: resume it once the load is checked");
    return (ExportPlan){0};
}

const Kind TASK_KIND = {
    .keyword = "TASK",
    .plural = "TASKS",
    .noun = "task",
    .parent = KIND_SCHEMA,
    .names = KIND_TASK,
    KIND_OPTIONS(OPTIONS),
    .privileges = "MONITOR,OPERATE",
    .show_columns = "created_on:t name id database_name schema_name owner comment warehouse schedule predecessors:a "
                    "state definition condition allow_overlapping_execution error_integration last_committed_on:t "
                    "last_suspended_on:t owner_role_type config task_relations last_suspended_reason "
                    "success_integration scheduling_mode target_completion_interval execute_as_user overlap_policy",
    .traits = MAY_BE_CLONED | RUNS_AS_OWNER,
    .parse_create = parse_task,
    .parse_alter = parse_task_action,
    .define = task_define,
    .alter = task_alter,
    .before_drop = task_prepare_drop,
    .owner_changed = suspend_for_new_owner,
    .undropped = suspend_when_undropped,
    .cloned = cloned,
    .terse_columns = "schedule",
    .attribute = task_attribute,
    .ddl_rank = DDL_TASKS,
    .print = print,
    .dependencies = dependencies,
    .export = export_note_started,
    .folder = "tasks",
    .files = "state history graph graph.dot status ctl schema.sql error",
    .status_columns = "next_run:t",
    .history = task_history,
    .draw_text = graph_print_text,
    .draw_dot = graph_print_dot,
};
