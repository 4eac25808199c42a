// Runs one task.
#include "pipeline/run/body.h"
#include "pipeline/task/run.h"
#include "session/option.h"
#include "session/query_id.h"
#include "session/resolve.h"
#include "session/system_job.h"
#include "sql/bind/binder.h"

#include <stdio.h>

static void take_parameters(Job *job, const Object *task) {
    Properties properties = property_list(&job->catalog, task->id);
    FOR_EACH (property, properties)
        if (option_spec_for(KIND_SESSION, property->key))
            parameters_set(&job->session->parameters, property->key, property->value);
}

static bool evaluate_condition(Job *job, const char *condition, bool *holds) {
    Binder binder;
    Type type = type_of(TYPE_BOOLEAN);
    Value value;
    binder_start(&binder, job);
    const Node *node = parse_only_expression(job->arena, condition, job->error);
    if (!node || !bind_value(&binder, node, &type, &value)) {
        error_nest(job->error, "the", "WHEN");
        return false;
    }
    *holds = !value.null && value.n;
    return true;
}

// It must be on the snapshot that WHEN saw. An earlier one could lack the rows that the run is for, and the run would
// then be taken to have consumed nothing.
static void note_pending_streams(Job *job, const TaskRun *run) {
    GraphRun *graph = run->graph;
    if (run != graph->runs || !graph->triggered || graph->pending.count) return;
    Objects streams = task_streams(&job->catalog, run->task->object, &run->condition);
    FOR_EACH (object, streams) {
        const Stream *stream = stream_load(&job->catalog, *object);
        if (stream_is_pending(job, stream))
            PUSH(&graph->arena, graph->pending, (PendingStream){(*object)->id, stream->moved});
    }
}

// The record is written under a waiter of its own, so that it gets there even if the run was cancelled.
static bool record(Job *job, TaskRun *run, RunState state) {
    Waiter waiter;
    waiter_init(&waiter);
    job->waiter = state == RUN_EXECUTING ? &run->waiter : &waiter;
    job->now = clock_now(&job->firn->clock);
    bool ok = job_write(job);
    if (ok) record_task(job, run, state);
    ok = job_settle(job, ok) && transaction_commit(job->session, job->waiter, job->error);
    job->waiter = &run->waiter;
    waiter_destroy(&waiter);
    return ok;
}

static RunState attempt(Job *job, TaskRun *run) {
    const Object *task = run->task->object;
    Compute *compute = run->graph->compute;
    bool holds = true;
    if (!job_read(job)) return RUN_FAILED;
    body_enter(job, task);
    take_parameters(job, task);
    const char *warehouse = arena_text(job->arena, job->session->warehouse);
    int concurrency = warehouse ? compute_concurrency(job, warehouse) : 0;
    int64_t timeout = STATE_OPTION(TaskState, &job->catalog, task, USER_TASK_TIMEOUT_MS);
    if (!STATE_HAS(TaskState, &job->catalog, task->id, USER_TASK_TIMEOUT_MS))
        timeout = STATE_OPTION(TaskState, &job->catalog, run->graph->runs[0].task->object, USER_TASK_TIMEOUT_MS);
    run->size = compute_size(job, task);
    snprintf(run->query_id, sizeof run->query_id, "%s",
             query_id_make(job->arena, job->state.version, 0, (uint16_t)random_bits()));
    bool ready = (!run->task->condition || evaluate_condition(job, run->task->condition, &holds)) &&
                 (!holds || body_is_allowed(job, task));
    if (ready && holds) note_pending_streams(job, run);
    if (!job_settle(job, ready)) return RUN_FAILED;
    streams_renew(job);
    if (!holds)
        return run == run->graph->runs && run->graph->triggered && run->graph->attempt == 1 ? RUN_UNREACHED
                                                                                            : RUN_SKIPPED;
    if (timeout) run->waiter.deadline = time_steady() + timeout * MILLISECOND;
    if (warehouse && !compute_acquire(compute, warehouse, concurrency, &run->waiter, job->error)) return RUN_FAILED;
    run->started = time_steady();
    bool ok = record(job, run, RUN_EXECUTING) && body_run(job, run->task->body, "task", run->query_id) &&
              record(job, run, RUN_SUCCEEDED);
    if (warehouse) compute_release(compute, warehouse);
    if (!ok && job->error->code == ETIMEDOUT)
        error_set(job->error, ETIMEDOUT, NOWHERE,
                  "the run reached its timeout and was stopped (USER_TASK_TIMEOUT_MS is %lld)", (long long)timeout);
    return ok ? RUN_SUCCEEDED : RUN_FAILED;
}

static void log_run(const TaskRun *run, RunState state) {
    Firn *firn = run->graph->firn;
    firn->journal.counters[state == RUN_SUCCEEDED ? COUNT_RUNS_SUCCEEDED
                           : state == RUN_SKIPPED ? COUNT_RUNS_SKIPPED
                                                  : COUNT_RUNS_FAILED]++;
    journal_add(&firn->journal, clock_now(&firn->clock), "task %s %s%s%s", run->task->object->name, RUN_STATES[state],
                run->error.code ? ": " : "", run->error.message);
}

RunState task_run_execute(TaskRun *run, RunState verdict) {
    Error error = {0};
    Job job;
    run->error = (Error){0};
    run->started = 0;
    system_job_start(&job, run->graph->firn, AS_NOBODY, &run->waiter, &error);
    job.session->run = run;
    job.bookkeeping = true;
    RunState state = verdict ? verdict : attempt(&job, run);
    if (verdict == RUN_FAILED)
        error_set(&error, EIO, NOWHERE, "the run was interrupted: firnfs stopped before it finished");
    if (verdict == RUN_SKIPPED && run->graph->why_skipped)
        error_set(&run->error, EBUSY, NOWHERE, "%s", run->graph->why_skipped);
    if (state == RUN_FAILED) {
        SCOPED_BUFFER(message);
        error_print(&error, &message);
        error_set(&run->error, error.code, NOWHERE, "%s", buffer_string(&message));
        run->error.sql_code = error.sql_code;
        if (!verdict && run->waiter.cancelled) state = RUN_CANCELLED;
    }
    job_settle(&job, false);
    transaction_rollback(job.session);
    if (state != RUN_SUCCEEDED && state != RUN_UNREACHED && !record(&job, run, state))
        journal_failure(&job.firn->journal, job.now, "recording a task run", &error);
    if (state != RUN_UNREACHED) log_run(run, state);
    system_job_finish(&job, true);
    return state;
}
