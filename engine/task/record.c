// Writes and recalls the history of runs.
#include "session/option.h"
#include "task/outbox.h"
#include "task/run.h"
#include "value/json.h"

static void record_graph(Job *job, GraphRun *run) {
    const Object *root = run->runs[0].task->object;
    if (run->row && DB_RUN(job->catalog.db, "SELECT count(*) FROM graph_runs WHERE id = ? AND group_id = ?",
                           INT(run->row), STR(run->group)))
        return;
    DB_RUN(job->catalog.db,
           "INSERT INTO graph_runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'EXECUTING', ?, ?, ?, 0)",
           INT(run->root), STR(root->name), STR(run->database), STR(run->schema), INT(root->owner), STR(run->group),
           INT(run->attempt), STR(run->origin), INT(run->version), STR(run->config), INT(run->first_scheduled),
           INT(run->scheduled), INT(run->next_scheduled));
    run->row = sqlite3_last_insert_rowid(job->catalog.db->handle);
}

// The write lock keeps siblings from doing this at once.
void record_task(Job *job, TaskRun *run, RunState state) {
    Db *db = job->catalog.db;
    const Task *task = run->task;
    record_graph(job, run->graph);
    if (!run->row || !DB_RUN(db, "SELECT count(*) FROM task_runs WHERE id = ? AND graph_run = ? AND task = ?",
                             INT(run->row), INT(run->graph->row), INT(task->object->id))) {
        DB_RUN(db,
               "INSERT INTO task_runs(graph_run, task, name, body, condition, size, scheduled, started) VALUES (?, ?, "
               "?, ?, ?, ?, ?, ?)",
               INT(run->graph->row), INT(task->object->id), STR(task->object->name), STR(task->body),
               STR(task->condition), STR(state == RUN_EXECUTING ? size_name(run->size) : NULL), INT(run->scheduled),
               INT(state == RUN_EXECUTING ? job->now : 0));
        run->row = sqlite3_last_insert_rowid(db->handle);
    }
    DB_RUN(db,
           "UPDATE task_runs SET state = ?, query_id = ifnull(?, query_id), error_code = ?, error_message = ?, "
           "return_value = ?, elapsed = ?, completed = ? WHERE id = ?",
           STR(RUN_STATES[state]), STR(run->started ? run->query_id : NULL),
           INT(run->error.sql_code ? run->error.sql_code : run->error.code),
           STR(run->error.code ? run->error.message : NULL), STR(run->return_value),
           INT(run->started ? time_steady() - run->started : 0), INT(state == RUN_EXECUTING ? 0 : job->now),
           INT(run->row));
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
    DB_RUN(catalog->db,
           "UPDATE task_runs SET state = 'FAILED_AND_AUTO_SUSPENDED' WHERE graph_run = ? AND state = 'FAILED'",
           INT(run->row));
}

bool record_graph_end(Job *job, GraphRun *run, bool will_retry) {
    const Catalog *catalog = &job->catalog;
    DB_RUN(catalog->db, "UPDATE graph_runs SET state = ?, completed = ? WHERE id = ?", STR(RUN_STATES[run->outcome]),
           INT(job->now), INT(run->row));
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

static int64_t last_run(Job *job, int64_t root) {
    return DB_RUN(
        job->catalog.db,
        "SELECT id FROM graph_runs WHERE root = ? AND state NOT IN ('SKIPPED', 'EXECUTING') ORDER BY id DESC LIMIT 1",
        INT(root));
}

bool record_can_retry(Job *job, const Object *root) {
    SCOPED_QUERY(query, job->catalog.db,
                 "SELECT state <> 'SUCCEEDED', graph_version, first_scheduled FROM graph_runs WHERE id = ?",
                 INT(last_run(job, root->id)));
    if (!db_next(&query) || !db_int(&query, 0))
        return JOB_FAIL(job, NOWHERE, "there is nothing to retry: the last run of task %s did not fail", root->name);
    if (db_int(&query, 1) != STATE_GET_OR(TaskState, &job->catalog, root->id, graph_version, 1))
        return JOB_FAIL(job, NOWHERE,
                        "the graph of task %s was changed after its last run, which therefore cannot be retried",
                        root->name);
    return job->now - db_int(&query, 2) <= 14 * DAY ||
           JOB_FAIL(job, NOWHERE, "the last run of task %s is more than 14 days old, and cannot be retried",
                    root->name);
}

// The rows come oldest first, so a task's later attempt outdates what came after its earlier one.
static void recall_task(GraphRun *run, int index, const DbQuery *query) {
    TaskRun *task_run = &run->runs[index];
    const char *value = db_text(query, 3, &run->arena);
    const char *message = db_text(query, 4, &run->arena);
    int state =
        word_index("SCHEDULED EXECUTING SUCCEEDED FAILED CANCELLED SKIPPED", text_of(db_text(query, 2, &run->arena)));
    if (state < 0) state = RUN_FAILED; // FAILED_AND_AUTO_SUSPENDED
    graph_run_forget(run, index);
    task_run->state = state == RUN_EXECUTING ? RUN_NONE : (RunState)state;
    task_run->row = db_int(query, 5) == run->row ? db_int(query, 0) : 0;
    task_run->return_value = value ? memory_text(value) : NULL;
    if (message) error_set(&task_run->error, EIO, NOWHERE, "%s", message);
}

bool record_recall(Job *job, GraphRun *run) {
    Arena *arena = &run->arena;
    TRY(run->recovering || record_can_retry(job, run->runs[0].task->object));
    run->row = run->recovering ? run->recovering : last_run(job, run->root);
    SCOPED_QUERY(graph, job->catalog.db,
                 "SELECT group_id, attempt, config, first_scheduled, origin FROM graph_runs WHERE id = ?",
                 INT(run->row));
    if (!db_next(&graph)) return db_check(job->catalog.db, job->error);
    run->group = db_text(&graph, 0, arena);
    run->attempt = db_int(&graph, 1);
    run->config = db_text(&graph, 2, arena);
    run->first_scheduled = db_int(&graph, 3);
    if (run->recovering) run->origin = db_text(&graph, 4, arena);
    SCOPED_QUERY(tasks, job->catalog.db,
                 "SELECT t.id, task, t.state, return_value, error_message, graph_run FROM graph_runs g CROSS JOIN "
                 "task_runs t ON graph_run = +g.id"
                 " WHERE root = ? AND group_id = ? ORDER BY t.id",
                 INT(run->root), STR(run->group));
    LOCKED(&run->mutex);
    while (db_next(&tasks))
        for (int i = 0; i < run->graph.tasks.count; i++)
            if (run->runs[i].task->object->id == db_int(&tasks, 1) &&
                (i != run->graph.finalizer || db_int(&tasks, 5) == run->row))
                recall_task(run, i, &tasks);
    return true;
}

void record_recall_success(Job *job, GraphRun *run) {
    SCOPED_QUERY(query, job->catalog.db,
                 "SELECT group_id, first_scheduled FROM graph_runs INDEXED BY graph_runs_succeeded WHERE root = ? AND "
                 "state = 'SUCCEEDED' ORDER BY id DESC LIMIT 1",
                 INT(run->root));
    if (!db_next(&query)) return;
    run->last_group = db_text(&query, 0, &run->arena);
    run->last_scheduled = db_int(&query, 1);
}

// A run that waited for a warehouse may have been recorded after later ones, so the newest row alone does not tell.
int64_t record_known_until(Job *job, int64_t root) {
    int64_t recorded = DB_RUN(job->catalog.db,
                              "SELECT max(scheduled) FROM (SELECT scheduled FROM graph_runs"
                              " WHERE root = ? AND origin = 'SCHEDULE' ORDER BY id DESC LIMIT 1000)",
                              INT(root));
    int64_t jumped = STATE_GET(TaskState, &job->catalog, root, jumped);
    return MAX(MAX(recorded, jumped), runs_kept_since(TASK_RUNS, job->now));
}

IdList record_unfinished(Job *job, IdList *roots) {
    IdList rows = {0};
    SCOPED_QUERY(query, job->catalog.db, "SELECT id, root FROM graph_runs WHERE completed = 0");
    while (db_next(&query)) {
        PUSH(job->arena, rows, db_int(&query, 0));
        PUSH(job->arena, *roots, db_int(&query, 1));
    }
    return rows;
}
