// Takes a graph run from its root to its finalizer.
#include "base/scheduler.h"
#include "base/value/json.h"
#include "pipeline/task/run.h"
#include "session/access.h"
#include "session/option.h"
#include "session/stream/stream.h"
#include "session/system_job.h"

enum { MOST_AT_ONCE = 128 };

static const char *const CANCELLATIONS[] = {
    [CANCELLED_BY_USER] = "the run was cancelled", [CANCELLED_BY_UNMOUNT] = "the store is being unmounted"};

void graph_run_cancel(GraphRun *run, Cancellation cause) {
    LOCKED(&run->mutex);
    if (!run->cancelled) run->cancelled = cause;
    for (int i = 0; run->runs && i < run->graph.tasks.count; i++)
        if (run->runs[i].state == RUN_EXECUTING) waiter_cancel(&run->runs[i].waiter, CANCELLATIONS[cause]);
}

// What EXECUTE TASK … USING CONFIG gives is laid over the task's own.
static Text merge_config(Arena *arena, Text base, Text over) {
    if (json_kind(base) != JSON_OBJECT || json_kind(over) != JSON_OBJECT) return over;
    JsonMembers members = {0};
    Text other;
    for (JsonCursor at = json_open(base); json_next(&at);)
        PUSH(arena, members,
             (JsonMember){at.key, json_member(over, json_string(arena, at.key), &other)
                                      ? merge_config(arena, at.value, other)
                                      : at.value});
    for (JsonCursor at = json_open(over); json_next(&at);)
        if (!json_member(base, json_string(arena, at.key), &other))
            PUSH(arena, members, (JsonMember){at.key, at.value});
    SCOPED_BUFFER(out);
    json_add_object(&out, members, &(Error){0});
    return text_copy(arena, text_in(&out));
}

static bool prepare(Job *job, GraphRun *run) {
    TRY(job_read(job));
    const Catalog catalog = {job->catalog.db, &run->arena, NULL};
    const Object *root = object_get(&catalog, run->root);
    if (!object_is_alive(&catalog, root)) return FAIL(job->error, ENOENT, "the task was dropped before it ran");
    if (run->owner && run->owner != root->owner)
        return FAIL(job->error, EACCES, "the task got another owner before it ran");
    Graph graph = graph_load(&catalog, root, run->why_skipped || !task_is_root(&catalog, root->id));
    if (graph.roots != 1) return JOB_FAIL(job, NOWHERE, "the graph of task %s has more than one root", root->name);
    const char *config = STATE_GET(TaskState, &catalog, root->id, CONFIG);
    Text base, over;
    if (config && run->config && json_parse(&run->arena, text_of(config), &base, job->error) &&
        json_parse(&run->arena, text_of(run->config), &over, job->error))
        run->config = merge_config(&run->arena, base, over).data;
    if (!run->config) run->config = config;
    run->database = object_ancestor_name(&catalog, root, KIND_DATABASE);
    run->schema = object_ancestor_name(&catalog, root, KIND_SCHEMA);
    run->version = STATE_GET_OR(TaskState, &catalog, root->id, graph_version, 1);
    run->group = uuid_text(&run->arena, random_bits(), random_bits());
    run->first_scheduled = run->scheduled;
    run->attempt = 1;
    TaskRun *runs = NEW_ARRAY(&run->arena, TaskRun, graph.tasks.count);
    for (int i = 0; i < graph.tasks.count; i++) {
        const Task *task = &graph.tasks.items[i];
        runs[i] = (TaskRun){.graph = run, .task = task, .condition = condition_read(&run->arena, task->condition)};
        run->branching |= runs[i].condition.branches;
    }
    mutex_lock(&run->mutex);
    run->graph = graph;
    run->runs = runs;
    mutex_unlock(&run->mutex);
    record_recall_success(job, run);
    return !(run->retry || run->recovering) || record_recall(job, run);
}

// RUN_EXECUTING while a parent is still to finish; else RUN_NONE to run the task, or what becomes of it instead.
static RunState judge(const GraphRun *run, int index) {
    const Task *task = &run->graph.tasks.items[index];
    int resumed = 0, succeeded = 0;
    FOR_EACH (parent, task->parents) {
        if (!run_has_ended(run->runs[*parent].state)) return RUN_EXECUTING;
        if (!graph_run_includes(run, *parent)) continue;
        resumed++;
        succeeded += run->runs[*parent].state == RUN_SUCCEEDED;
    }
    if (index && (!task->started || !resumed || run->cancelled || run_was_passed_over(run->runs[0].state)))
        return RUN_UNREACHED;
    if (succeeded < resumed && !run->runs[index].condition.branches)
        return run->branching ? RUN_SKIPPED : RUN_UNREACHED;
    return run->why_skipped ? RUN_SKIPPED : run->recovering ? RUN_FAILED : RUN_NONE;
}

static void run_one(TaskRun *task_run, RunState verdict) {
    GraphRun *run = task_run->graph;
    RunState state = task_run_execute(task_run, verdict);
    if (task_run == run->runs) run->root_finished(run);
    LOCKED(&run->mutex);
    task_run->state = state;
    run->running--;
    pthread_cond_signal(&run->changed);
}

static void run_on_worker(void *task_run) {
    run_one(task_run, RUN_NONE);
}

// Called with the mutex held. A task that has no sibling to overlap with runs on this thread.
static void start(GraphRun *run, int index, RunState verdict, bool here) {
    TaskRun *task_run = &run->runs[index];
    waiter_init(&task_run->waiter);
    if (run->cancelled && !index) waiter_cancel(&task_run->waiter, CANCELLATIONS[run->cancelled]);
    task_run->state = RUN_EXECUTING;
    task_run->scheduled = index ? clock_now(&run->firn->clock) : run->scheduled;
    run->running++;
    if (!here) {
        scheduler_spawn(run->firn->scheduler, run_on_worker, task_run);
        return;
    }
    mutex_unlock(&run->mutex);
    run_one(task_run, verdict);
    mutex_lock(&run->mutex);
}

static void run_tasks(GraphRun *run) {
    int count = run->graph.tasks.count, finalizer = run->graph.finalizer;
    LOCKED(&run->mutex);
    for (int first = 0;;) {
        bool progressed = false;
        while (first < count && run_has_ended(run->runs[first].state)) first++;
        for (int i = first; i < count && run->running < MOST_AT_ONCE; i++) {
            RunState verdict = i == finalizer || run->runs[i].state ? RUN_EXECUTING : judge(run, i);
            if (verdict == RUN_UNREACHED)
                run->runs[i].state = verdict;
            else if (verdict != RUN_EXECUTING)
                start(run, i, verdict, !i || verdict);
            progressed |= verdict != RUN_EXECUTING;
        }
        if (!progressed && !run->running) break;
        if (!progressed) pthread_cond_wait(&run->changed, &run->mutex.raw);
    }
    bool root_ran = !run_was_passed_over(run->runs[0].state);
    bool unmounting = run->cancelled == CANCELLED_BY_UNMOUNT;
    if (finalizer >= 0 && root_ran && !unmounting && run->graph.tasks.items[finalizer].started &&
        !run->runs[finalizer].state)
        start(run, finalizer, RUN_NONE, true);
}

static void sum_up(GraphRun *run) {
    run->outcome = run_was_passed_over(run->runs[0].state) ? run->runs[0].state : RUN_SUCCEEDED;
    run->error = (Error){0};
    for (TaskRun *one = run->runs; one < run->runs + run->graph.tasks.count && !run->error.code; one++) {
        if (one->state != RUN_FAILED && one->state != RUN_CANCELLED) continue;
        run->outcome = one->state;
        error_set(&run->error, ECANCELED, NOWHERE, "task %s %s: %s", one->task->object->name,
                  one->state == RUN_FAILED ? "failed" : "stopped", one->error.message);
    }
    run->ran |= !run_was_passed_over(run->outcome);
}

// Another attempt starts at the earliest failures. What is beneath one is judged again, even if it succeeded, since it
// ran on the strength of that failure.
static void prepare_retry(GraphRun *run) {
    LOCKED(&run->mutex);
    for (int i = 0; i < run->graph.tasks.count; i++)
        if (!ONE_OF(run->runs[i].state, RUN_SUCCEEDED, RUN_SKIPPED) || i == run->graph.finalizer)
            graph_run_forget(run, i);
    run->attempt++;
    run->row = 0;
    run->scheduled = clock_now(&run->firn->clock);
}

static bool left_unconsumed(Job *job, const GraphRun *run) {
    if (!run->triggered || !run->ran) return false;
    bool left = !run->pending.count || run->outcome != RUN_SUCCEEDED || !job_read(job);
    FOR_EACH (stream, run->pending)
        left = left || stream_load(&job->catalog, &(Object){.id = stream->id})->moved == stream->moved;
    return left;
}

static bool drive(Job *job, GraphRun *run) {
    TRY(prepare(job, run));
    int64_t retries = run->recovering ? 0
                                      : STATE_OPTION(TaskState, &job->catalog, run->graph.tasks.items[0].object,
                                                     TASK_AUTO_RETRY_ATTEMPTS);
    TRY(job_settle(job, true));
    if (run->retry) prepare_retry(run);
    for (bool again = true; again;) {
        run_tasks(run);
        sum_up(run);
        again = run->outcome == RUN_FAILED && retries-- > 0;
        job->now = clock_now(&run->firn->clock);
        if (run->row && !job_settle(job, job_write(job) && record_graph_end(job, run, again))) return false;
        if (again) {
            run->origin = BY_AUTOMATIC_RETRY;
            prepare_retry(run);
        }
    }
    run->left_unconsumed = left_unconsumed(job, run);
    return true;
}

void graph_run_drive(GraphRun *run) {
    Waiter waiter;
    Error error;
    Job job;
    waiter_init(&waiter);
    system_job_start(&job, run->firn, AS_ADMINISTRATOR, &waiter, &error);
    job.bookkeeping = true;
    bool ok = job_settle(&job, drive(&job, run));
    if (!ok && run->recovering && job_write(&job)) record_graph_state(&job, run->recovering, RUN_FAILED);
    system_job_finish(&job, true);
    if (!ok) {
        journal_failure(&run->firn->journal, clock_now(&run->firn->clock), "a task run", &error);
        if (!run->error.code) run->error = error;
        run->left_unconsumed = run->ran = error.code != ENOENT;
    }
    for (int i = 0; run->runs && i < run->graph.tasks.count; i++) free(run->runs[i].return_value);
    waiter_destroy(&waiter);
}
