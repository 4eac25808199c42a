// Writes and recalls the history of runs.
#include "base/value/json.h"
#include "pipeline/task/outbox.h"
#include "pipeline/task/run.h"
#include "session/option.h"

static void record_graph(Job *job, GraphRun *run) {
    const Object *root = run->runs[0].task->object;
    GraphRecord record = {.id = run->row,
                          .root = run->root,
                          .owner = root->owner,
                          .name = root->name,
                          .database = run->database,
                          .schema = run->schema,
                          .group = run->group,
                          .origin = run->origin,
                          .config = run->config,
                          .attempt = run->attempt,
                          .version = run->version,
                          .first_scheduled = run->first_scheduled,
                          .scheduled = run->scheduled,
                          .next_scheduled = run->next_scheduled};
    run->row = graph_record_start(&job->catalog, &record);
}

// The write lock keeps siblings from doing this at once.
void record_task(Job *job, TaskRun *run, RunState state) {
    const Task *task = run->task;
    bool executing = state == RUN_EXECUTING;
    record_graph(job, run->graph);
    TaskRecord record = {.id = run->row,
                         .graph_run = run->graph->row,
                         .task = task->object->id,
                         .name = task->object->name,
                         .body = task->body,
                         .condition = task->condition,
                         .size = executing ? size_name(run->size) : NULL,
                         .scheduled = run->scheduled,
                         .started = executing ? job->now : 0,
                         .state = state,
                         .query_id = run->started ? run->query_id : NULL,
                         .error_code = run->error.sql_code ? run->error.sql_code : run->error.code,
                         .error_message = run->error.code ? run->error.message : NULL,
                         .return_value = run->return_value,
                         .elapsed = run->started ? time_steady() - run->started : 0,
                         .completed = executing ? 0 : job->now};
    run->row = task_record_save(&job->catalog, &record);
}

static void notify(Job *job, const GraphRun *run, bool succeeded) {
    const Object *root = run->runs[0].task->object;
    const char *kind = succeeded ? "GRAPH_SUCCEEDED" : "USER_TASK_FAILED";
    const char *integration = succeeded ? STATE_GET(TaskState, &job->catalog, root->id, SUCCESS_INTEGRATION)
                                        : STATE_GET(TaskState, &job->catalog, root->id, ERROR_INTEGRATION);
    const Object *object =
        integration ? object_find(&job->catalog, ACCOUNT_ID, KIND_INTEGRATION, integration, 0) : NULL;
    if (!object || !same(STATE_OPTION(IntegrationState, &job->catalog, object, ENABLED), "TRUE")) return;
    const char *name = object_full_name(&job->catalog, root);
    Error error = run->error;
    error_cut_confidential(&error); // the outbox has other readers than the task's owner
    const char *members[][2] = {{"messageType", kind},
                                {"rootTaskName", name},
                                {"graphRunGroupId", run->group},
                                {"state", RUN_STATES[run->outcome]},
                                {"errorMessage", error.message}};
    SCOPED_BUFFER(body);
    for (int i = 0; i < COUNT_OF(members) - !run->error.code; i++) {
        buffer_printf(&body, "%c\"%s\":", i ? ',' : '{', members[i][0]);
        json_print_string(&body, text_of(members[i][1]));
    }
    buffer_char(&body, '}');
    outbox_add(job,
               (Notice){kind, integration, NULL, arena_printf(job->arena, "Task %s %s", name, RUN_STATES[run->outcome]),
                        buffer_string(&body)});
}

static void count_failure(Job *job, const GraphRun *run) {
    const Catalog *catalog = &job->catalog;
    int64_t failures = STATE_GET(TaskState, catalog, run->root, failures) + 1;
    int64_t limit = STATE_OPTION(TaskState, catalog, run->runs[0].task->object, SUSPEND_TASK_AFTER_NUM_FAILURES);
    STATE_SET(TaskState, catalog, run->root, failures, failures);
    if (!limit || failures < limit) return;
    task_suspend(catalog, run->root, job->now, "SUSPENDED_DUE_TO_ERRORS");
    graph_record_auto_suspend(catalog, run->row);
}

bool record_graph_end(Job *job, GraphRun *run, bool will_retry) {
    const Catalog *catalog = &job->catalog;
    graph_record_end(catalog, run->row, run->outcome, job->now);
    if (run->outcome == RUN_SUCCEEDED) {
        STATE_CLEAR(TaskState, catalog, run->root, failures);
        notify(job, run, true);
    } else if (run->outcome == RUN_FAILED && !will_retry) {
        // A crash is not the task's fault, and does not count against it.
        if (!run->recovering && task_is_started(catalog, run->root)) count_failure(job, run);
        notify(job, run, false);
    }
    return true;
}

bool record_can_retry(Job *job, const Object *root) {
    GraphRecord last = graph_record_last(&job->catalog, root->id, LAST_ENDED);
    if (!last.id || last.state == RUN_SUCCEEDED)
        return JOB_FAIL(job, NOWHERE, "there is nothing to retry: the last run of task %s did not fail", root->name);
    if (last.version != STATE_GET_OR(TaskState, &job->catalog, root->id, graph_version, 1))
        return JOB_FAIL(job, NOWHERE,
                        "the graph of task %s was changed after its last run, which therefore cannot be retried",
                        root->name);
    return job->now - last.first_scheduled <= 14 * DAY ||
           JOB_FAIL(job, NOWHERE, "the last run of task %s is more than 14 days old, and cannot be retried",
                    root->name);
}

// The rows come oldest first, so a task's later attempt outdates what came after its earlier one.
static void recall_task(GraphRun *run, int index, const TaskRecord *record) {
    TaskRun *task_run = &run->runs[index];
    graph_run_forget(run, index);
    task_run->state = record->state;
    if (record->state == RUN_EXECUTING) task_run->state = RUN_NONE;
    if (record->state == RUN_AUTO_SUSPENDED) task_run->state = RUN_FAILED;
    task_run->row = record->graph_run == run->row ? record->id : 0;
    task_run->return_value = record->return_value ? memory_text(record->return_value) : NULL;
    if (record->error_message) error_set(&task_run->error, EIO, NOWHERE, "%s", record->error_message);
}

bool record_recall(Job *job, GraphRun *run) {
    const Catalog *catalog = &(Catalog){job->catalog.db, &run->arena, NULL};
    TRY(run->recovering || record_can_retry(job, run->runs[0].task->object));
    GraphRecord graph = run->recovering ? graph_record_get(catalog, run->recovering)
                                        : graph_record_last(catalog, run->root, LAST_ENDED);
    run->row = run->recovering ? run->recovering : graph.id;
    if (!graph.id) return db_check(catalog->db, job->error);
    run->group = graph.group;
    run->attempt = graph.attempt;
    run->config = graph.config;
    run->first_scheduled = graph.first_scheduled;
    if (run->recovering) run->origin = graph.origin;
    SCOPED_RECORDS(tasks, task_records_of_group(catalog, run->root, run->group));
    LOCKED(&run->mutex);
    for (TaskRecord task; task_record_next(&tasks, &task, NULL);)
        for (int i = 0; i < run->graph.tasks.count; i++)
            if (run->runs[i].task->object->id == task.task && (i != run->graph.finalizer || task.graph_run == run->row))
                recall_task(run, i, &task);
    return true;
}

void record_recall_success(Job *job, GraphRun *run) {
    GraphRecord last = graph_record_last(&job->catalog, run->root, LAST_SUCCEEDED);
    if (!last.id) return;
    run->last_group = arena_text(&run->arena, last.group);
    run->last_scheduled = last.first_scheduled;
}

int64_t record_known_until(Job *job, int64_t root) {
    int64_t recorded = graph_record_last_scheduled(&job->catalog, root);
    int64_t jumped = STATE_GET(TaskState, &job->catalog, root, jumped);
    return MAX(MAX(recorded, jumped), runs_kept_since(TASK_RUNS, job->now));
}
