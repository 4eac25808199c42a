// The system functions of tasks.
#include "base/value/json.h"
#include "pipeline/task/define.h"
#include "pipeline/task/run.h"
#include "pipeline/task/runner.h"
#include "session/option.h"
#include "session/resolve.h"

static TaskRun *current_run(Call *c) {
    TaskRun *run = c->job->session->run;
    return run ? run
               : JOB_NULL(c->job, NOWHERE, "%s can only be called from a task",
                          function_name(c->arena, c->expr->function));
}

static bool give_string(Call *c, const char *text) {
    return give(c, value_string(arena_text(c->arena, text)));
}

static bool run_set_return_value(Call *c) {
    enum { LONGEST = 10240 };
    TaskRun *run = current_run(c);
    TRY(run);
    if (c->args[0].text.size > LONGEST) return CALL_FAIL(c, "a task's return value can have at most %d bytes", LONGEST);
    free(run->return_value);
    run->return_value = memory_text(text_copy(c->arena, c->args[0].text).data);
    return give(c, c->args[0]);
}

static bool is_named(Call *c, const TaskRun *run) {
    Name name;
    const char *own = run->task->object->name;
    return text_equal(c->args[0].text, text_of(own)) ||
           (parse_only_name(c->arena, c->args[0].text, &name, &(Error){0}) && same(name_last(name), own));
}

// Parents come before their children, so one pass towards the root finds every ancestor.
static const TaskRun *find_ancestor(Call *c, const TaskRun *run) {
    const TaskRun *runs = run->graph->runs;
    bool *is_ancestor = NEW_ARRAY(c->arena, bool, run->graph->graph.tasks.count);
    for (const TaskRun *at = run; at > runs;) {
        if (at == run || is_ancestor[at - runs])
            FOR_EACH (index, at->task->parents) is_ancestor[*index] = true;
        if (is_ancestor[--at - runs] && is_named(c, at)) return at;
    }
    return NULL;
}

static bool run_predecessor_value(Call *c) {
    const TaskRun *run = current_run(c), *found = NULL;
    TRY(run);
    FOR_EACH (index, run->task->parents) {
        const TaskRun *parent = &run->graph->runs[*index];
        if (c->count ? !is_named(c, parent) : !graph_run_includes(run->graph, *index)) continue;
        if (found) return CALL_FAIL(c, "the task has several predecessors: name one");
        found = parent;
    }
    if (!found && c->count) found = find_ancestor(c, run);
    return found ? give_string(c, found->return_value) : CALL_FAIL(c, "the task has no such predecessor");
}

static bool run_predecessors_state(Call *c) {
    const TaskRun *run = current_run(c);
    TRY(run);
    if (!run->task->parents.count) return CALL_FAIL(c, "SYSTEM$PREDECESSORS_STATE needs a task with predecessors");
    int counts[RUN_SKIPPED + 1] = {0};
    int all = 0;
    LOCKED(&run->graph->mutex);
    FOR_EACH (index, run->task->parents) {
        if (!graph_run_includes(run->graph, *index)) continue;
        counts[MIN(run->graph->runs[*index].state, RUN_SKIPPED)]++;
        all++;
    }
    int succeeded = counts[RUN_SUCCEEDED], failed = counts[RUN_FAILED], skipped = counts[RUN_SKIPPED];
    const bool answers[] = {succeeded == all,
                            failed == all,
                            true,
                            skipped == all,
                            failed,
                            succeeded,
                            succeeded + skipped == all,
                            !failed && succeeded,
                            succeeded + failed == all};
    static const char names[] = "ALL_SUCCEEDED ALL_FAILED ALL_DONE ALL_SKIPPED AT_LEAST_ONE_FAILED "
                                "AT_LEAST_ONE_SUCCEEDED NONE_FAILED NONE_FAILED_MIN_ONE_SUCCEEDED NONE_SKIPPED";
    int index = word_index(names, c->args[0].text);
    return index >= 0 ? give_int(c, answers[index]) : CALL_FAIL(c, "the condition must be one of: %s", names);
}

static bool run_completion_state(Call *c) {
    const TaskRun *run = current_run(c);
    TRY(run);
    LOCKED(&run->graph->mutex);
    for (const TaskRun *other = run->graph->runs; other < run->graph->runs + run->graph->graph.tasks.count; other++)
        if (is_named(c, other)) return give_string(c, run_has_ended(other->state) ? RUN_STATES[other->state] : NULL);
    return CALL_FAIL(c, "the graph has no task '%s'", EXCERPT(c->args[0].text));
}

static bool run_config(Call *c) {
    const TaskRun *run = current_run(c);
    Conversion with = call_conversion(c);
    Text json;
    TRY(run);
    if (!run->graph->config) return give_null(c);
    return json_parse(c->arena, text_of(run->graph->config), &json, c->job->error) &&
           json_follow(&json, call_text(c, 0, ""), c->job->error) && give_json(c, json) &&
           value_cast(&with, type_of(TYPE_VARIANT), c->expr->type, c->result);
}

static bool run_runtime_info(Call *c) {
    static const char names[] =
        "CURRENT_TASK_NAME CURRENT_ROOT_TASK_NAME CURRENT_ROOT_TASK_UUID CURRENT_TASK_GRAPH_RUN_GROUP_ID "
        "CURRENT_TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP "
        "LAST_SUCCESSFUL_TASK_GRAPH_RUN_GROUP_ID LAST_SUCCESSFUL_TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP";
    const TaskRun *run = current_run(c);
    TRY(run);
    const GraphRun *graph = run->graph;
    const Object *root = graph->runs[0].task->object;
    const char *answers[] = {object_full_name(&c->job->catalog, run->task->object),
                             object_full_name(&c->job->catalog, root),
                             task_uuid(c->arena, root),
                             graph->group,
                             time_text(c->arena, graph->first_scheduled),
                             graph->last_group,
                             graph->last_group ? time_text(c->arena, graph->last_scheduled) : NULL};
    int index = c->count ? word_index(names, c->args[0].text) : 0;
    return index >= 0 ? give_string(c, answers[index]) : CALL_FAIL(c, "the argument must be one of: %s", names);
}

static bool run_dependents_enable(Call *c) {
    const Object *task = resolve_text(c->job, KIND_TASK, c->args[0].text);
    return task && job_require_writing(c->job) && task_resume_all(c->job, task) &&
           give_string(c, arena_printf(c->arena, "Task %s and its dependents were resumed.", task->name));
}

static bool run_cancel(Call *c) {
    const Object *task = resolve_text(c->job, KIND_TASK, c->args[0].text);
    return task && access_require(c->job, task, "OPERATE", NOWHERE) &&
           give_string(c, arena_printf(c->arena, "Marked %d task run(s) for cancellation.", task_cancel(c->job, task)));
}

static const Function FUNCTIONS[] = {
    {"SYSTEM$SET_RETURN_VALUE", "s>s", run_set_return_value, VOLATILE | HAS_EFFECTS},
    {"SYSTEM$GET_PREDECESSOR_RETURN_VALUE", "[s>s", run_predecessor_value},
    {"SYSTEM$PREDECESSORS_STATE", "s>b", run_predecessors_state},
    {"SYSTEM$TASK_COMPLETION_STATE", "s>s", run_completion_state},
    {"SYSTEM$GET_TASK_GRAPH_CONFIG", "[s>s", run_config},
    {"SYSTEM$TASK_RUNTIME_INFO", "s>s", run_runtime_info},
    {"SYSTEM$CURRENT_USER_TASK_NAME", ">s", run_runtime_info},
    {"SYSTEM$TASK_DEPENDENTS_ENABLE", "s>s", run_dependents_enable, VOLATILE | WRITES | DEFINES},
    {"SYSTEM$USER_TASK_CANCEL_ONGOING_EXECUTIONS", "s>s", run_cancel, VOLATILE | HAS_EFFECTS},
};

IMPURE_FAMILY(TASK_FUNCTIONS, "Tasks", FUNCTIONS);
