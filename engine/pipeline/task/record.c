// Writes and recalls the history of runs.
#include "base/value/json.h"
#include "pipeline/task/outbox.h"
#include "pipeline/task/run.h"
#include "session/option.h"

// Zeros if it has no row, or if the transaction that wrote that was rolled back.
static RunRecord stored_record(const Catalog *catalog, RunKind kind, int64_t row) {
    return row ? runs_find(catalog, (RunSearch){kind, .id = row}) : (RunRecord){0};
}

static void record_graph(Job *job, GraphRun *run) {
    if (stored_record(&job->catalog, GRAPH_RUN, run->row).id) return;
    const Object *root = run->runs[0].task->object;
    RunRecord record = {GRAPH_RUN,
                        .object = run->root,
                        .name = root->name,
                        .origin = run->origin,
                        .scheduled = run->scheduled,
                        .state = RUN_EXECUTING,
                        .graph = {.owner = root->owner,
                                  .database = run->database,
                                  .schema = run->schema,
                                  .group = run->group,
                                  .config = run->config,
                                  .attempt = run->attempt,
                                  .version = run->version,
                                  .first_scheduled = run->first_scheduled,
                                  .next_scheduled = run->next_scheduled}};
    run->row = run_save(&job->catalog, &record);
}

// The write lock keeps siblings from doing this at once.
void record_task(Job *job, TaskRun *run, RunState state) {
    const Task *task = run->task;
    bool executing = state == RUN_EXECUTING;
    record_graph(job, run->graph);
    RunRecord record = stored_record(&job->catalog, TASK_RUN, run->row);
    if (!record.id)
        record = (RunRecord){TASK_RUN,
                             .object = task->object->id,
                             .parent = run->graph->row,
                             .name = task->object->name,
                             .scheduled = run->scheduled,
                             .started = executing ? job->now : 0,
                             .task = {task->body, task->condition, executing ? size_name(run->size) : NULL}};
    record.state = state;
    record.completed = executing ? 0 : job->now;
    if (run->started) record.query_id = run->query_id;
    record.error_code = run->error.sql_code ? run->error.sql_code : run->error.code;
    record.error_message = run->error.code ? run->error.message : NULL;
    record.task.return_value = run->return_value;
    record.task.elapsed = run->started ? time_steady() - run->started : 0;
    run->row = run_save(&job->catalog, &record);
}

void record_graph_state(Job *job, int64_t row, RunState state) {
    RunRecord record = stored_record(&job->catalog, GRAPH_RUN, row);
    record.state = state == RUN_UNREACHED ? RUN_SKIPPED : state;
    record.completed = job->now;
    if (record.id) run_save(&job->catalog, &record);
}

static void notify(Job *job, const GraphRun *run, bool succeeded) {
    const Object *root = run->runs[0].task->object;
    const char *kind = succeeded ? "GRAPH_SUCCEEDED" : "USER_TASK_FAILED";
    const char *integration = succeeded ? STATE_GET(TaskState, &job->catalog, root->id, SUCCESS_INTEGRATION)
                                        : STATE_GET(TaskState, &job->catalog, root->id, ERROR_INTEGRATION);
    const Object *object =
        integration ? object_find(&job->catalog, ACCOUNT_ID, KIND_INTEGRATION, integration, 0) : NULL;
    if (!object || !STATE_OPTION(IntegrationState, &job->catalog, object, ENABLED)) return;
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
    int64_t limit = STATE_OPTION(TaskState, catalog, run->runs[0].task->object, SUSPEND_TASK_AFTER_NUM_FAILURES);
    if (!object_count_failure(catalog, run->root, job->now, limit)) return;
    RunSearch failed = {TASK_RUN, .parent = run->row, .states = STATE_BIT(RUN_FAILED)};
    for (RunRecord task = runs_find(catalog, failed); task.id; task = runs_find(catalog, failed)) {
        task.state = RUN_AUTO_SUSPENDED;
        run_save(catalog, &task);
    }
}

bool record_graph_end(Job *job, GraphRun *run, bool will_retry) {
    const Catalog *catalog = &job->catalog;
    record_graph_state(job, run->row, run->outcome);
    if (run->outcome == RUN_SUCCEEDED) {
        STATE_CLEAR(StartState, catalog, run->root, failures);
        notify(job, run, true);
    } else if (run->outcome == RUN_FAILED && !will_retry) {
        // A crash is not the task's fault, and does not count against it.
        if (!run->recovering && object_is_started(catalog, run->root)) count_failure(job, run);
        notify(job, run, false);
    }
    return true;
}

static RunRecord last_graph(const Catalog *catalog, int64_t root, unsigned states) {
    return runs_find(catalog, (RunSearch){GRAPH_RUN, .object = root, .states = states});
}

bool record_can_retry(Job *job, const Object *root) {
    RunRecord last = last_graph(&job->catalog, root->id, RUN_RESULTS);
    if (!last.id || last.state == RUN_SUCCEEDED)
        return JOB_FAIL(job, NOWHERE, "there is nothing to retry: the last run of task %s did not fail", root->name);
    if (last.graph.version != STATE_GET_OR(TaskState, &job->catalog, root->id, graph_version, 1))
        return JOB_FAIL(job, NOWHERE,
                        "the graph of task %s was changed after its last run, which therefore cannot be retried",
                        root->name);
    return job->now - last.graph.first_scheduled <= 14 * DAY ||
           JOB_FAIL(job, NOWHERE, "the last run of task %s is more than 14 days old, and cannot be retried",
                    root->name);
}

void graph_run_forget(GraphRun *run, int index) {
    TaskRun *task_run = &run->runs[index];
    bool had_effect = task_run->state != RUN_NONE && task_run->state != RUN_UNREACHED;
    task_run->state = RUN_NONE;
    task_run->row = 0;
    free(task_run->return_value);
    task_run->return_value = NULL;
    if (had_effect)
        FOR_EACH (child, task_run->task->children) graph_run_forget(run, *child);
}

// The rows come oldest first, so a task's later attempt outdates what came after its earlier one.
static void recall_task(GraphRun *run, int index, const RunRecord *record) {
    TaskRun *task_run = &run->runs[index];
    graph_run_forget(run, index);
    task_run->state = record->state;
    if (record->state == RUN_EXECUTING) task_run->state = RUN_NONE;
    if (record->state == RUN_AUTO_SUSPENDED) task_run->state = RUN_FAILED;
    task_run->row = record->parent == run->row ? record->id : 0;
    task_run->return_value = record->task.return_value ? memory_text(record->task.return_value) : NULL;
    if (record->error_message) error_set(&task_run->error, EIO, NOWHERE, "%s", record->error_message);
}

// The attempts of the run's group, newest first.
static IdList find_attempts(Job *job, const GraphRun *run) {
    IdList attempts = {0};
    SCOPED_RECORDS(graphs, runs_search(&job->catalog, (RunSearch){GRAPH_RUN, .object = run->root}));
    for (RunRecord record; runs_next(&graphs, &record);) {
        if (!same(record.graph.group, run->group)) continue;
        PUSH(job->arena, attempts, record.id);
        if (record.graph.attempt == 1) break;
    }
    return attempts;
}

static void recall_attempt(Job *job, GraphRun *run, int64_t attempt) {
    SCOPED_RECORDS(tasks, runs_search(&job->catalog, (RunSearch){TASK_RUN, .parent = attempt, .order = OLDEST_FIRST}));
    LOCKED(&run->mutex);
    for (RunRecord task; runs_next(&tasks, &task);)
        for (int i = 0; i < run->graph.tasks.count; i++)
            if (run->runs[i].task->object->id == task.object && (i != run->graph.finalizer || attempt == run->row))
                recall_task(run, i, &task);
}

bool record_recall(Job *job, GraphRun *run) {
    const Catalog *catalog = &(Catalog){job->catalog.db, &run->arena, NULL};
    TRY(run->recovering || record_can_retry(job, run->runs[0].task->object));
    RunRecord last = run->recovering ? stored_record(catalog, GRAPH_RUN, run->recovering)
                                     : last_graph(catalog, run->root, RUN_RESULTS);
    run->row = run->recovering ? run->recovering : last.id;
    if (!last.id) return db_check(catalog->db, job->error);
    run->group = last.graph.group;
    run->attempt = last.graph.attempt;
    run->config = last.graph.config;
    run->first_scheduled = last.graph.first_scheduled;
    IdList attempts = find_attempts(job, run);
    for (int i = attempts.count; i--;) recall_attempt(job, run, attempts.items[i]);
    return true;
}

void record_recall_success(Job *job, GraphRun *run) {
    RunRecord last = last_graph(&job->catalog, run->root, STATE_BIT(RUN_SUCCEEDED));
    if (!last.id) return;
    run->last_group = arena_text(&run->arena, last.graph.group);
    run->last_scheduled = last.graph.first_scheduled;
}

// A run that waited for a warehouse may have been recorded after later ones, so the newest record alone does not tell.
int64_t record_known_until(Job *job, int64_t root) {
    enum { RUNS_SEARCHED = 1000 };
    int64_t known = MAX(STATE_GET(TaskState, &job->catalog, root, jumped), runs_kept_since(GRAPH_RUN, job->now));
    SCOPED_RECORDS(graphs, runs_search(&job->catalog, (RunSearch){GRAPH_RUN, .object = root, .origin = BY_SCHEDULE}));
    RunRecord graph;
    for (int i = 0; i < RUNS_SEARCHED && runs_next(&graphs, &graph); i++) known = MAX(known, graph.scheduled);
    return known;
}
