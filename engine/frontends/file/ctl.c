// The verbs of the `ctl` files.
#include "frontends/file/ctl.h"
#include "base/scheduler.h"
#include "base/value/moment.h"
#include "frontends/file/maintenance.h"
#include "frontends/file/writer.h"
#include "ingest/source/source.h"
#include "ingest/stage/watch.h"
#include "pipeline/alert/alert.h"
#include "pipeline/dynamic/dynamic.h"
#include "pipeline/task/define.h"
#include "pipeline/task/graph.h"
#include "pipeline/task/runner.h"
#include "session/access.h"
#include "session/call_scope.h"
#include "session/locking.h"
#include "sql/bind/binder.h"

enum { LONGEST_LINE = 4096 };

// `job` is NULL for the verbs that wait, which must not hold a session while they do.
typedef bool RunVerb(const FirnCall *call, Job *job, const Object *object, Text argument);

static bool read_duration(const FirnCall *call, Text text, int64_t *out) {
    return duration_parse(text, out) ||
           FAIL(call->error, EINVAL, "'%s' is not a duration: a number, and seconds, minutes, hours or days",
                EXCERPT(text));
}

static bool require_administrator(const FirnCall *call) {
    Operation op;
    return operation_begin(&op, call) && operation_end(&op, access_require_on_account(&op.job, "OWNERSHIP", NOWHERE));
}

#define VERB(name)                                                                                                     \
    static bool name(__attribute__((unused)) const FirnCall *call, __attribute__((unused)) Job *job,                   \
                     __attribute__((unused)) const Object *object, __attribute__((unused)) Text argument)

VERB(settle) {
    watches_catch_up(call->firn->watches);
    return scheduler_settle(call->firn->scheduler, call->waiter, call->error);
}

VERB(advance_clock) {
    int64_t duration;
    return read_duration(call, argument, &duration) && require_administrator(call) &&
           maintenance_advance(call->firn, duration, call->waiter, call->error);
}

VERB(set_clock) {
    Moment moment;
    Value time;
    if (moment_parse(argument, DATES_UNKNOWN, &moment) != MOMENT_OK ||
        !moment_to_value(&moment, type_of(TYPE_TIMESTAMP_LTZ), NULL, &time))
        return FAIL(call->error, EINVAL, "'%s' is not a timestamp such as 2030-01-01T00:00:00Z", EXCERPT(argument));
    return require_administrator(call) &&
           maintenance_set_clock(call->firn, (int64_t)MAX(MIN(time.n, NEVER), 0), call->waiter, call->error);
}

VERB(vacuum) {
    return require_administrator(call) && maintenance_vacuum(call->firn, call->waiter, call->error);
}

VERB(advance_stream) {
    int64_t version = LATEST;
    if (argument.size && (!text_to_int(argument, &version) || version == LATEST))
        return JOB_FAIL(job, NOWHERE, "'%s' is not a version", EXCERPT(argument));
    return access_require(job, object, "SELECT", NOWHERE) &&
           stream_source(job, stream_load(&job->catalog, object), NOWHERE) &&
           job_lock_latest(job, object->id, TO_CHANGE) && job_write_rows(job) &&
           stream_consume(job, object->id, version);
}

VERB(wait_for_data) {
    int64_t limit = 0;
    TRY(!argument.size || read_duration(call, argument, &limit));
    int64_t until = argument.size ? time_steady() + MIN(limit, CLOCK_LIMIT / 2) : NEVER;
    FirnCall committed = *call;
    committed.session = NULL;
    for (Operation op; operation_begin(&op, &committed);) {
        const Stream *stream = stream_load(&op.job.catalog, op.object);
        int64_t serial = op.job.state.serial;
        bool fresh = stream_require_readable(&op.job, stream, NOWHERE),
             found = fresh && stream_has_data(&op.job, stream);
        TRY(operation_end(&op, fresh));
        if (found) return true;
        if (time_steady() >= until)
            return FAIL(call->error, ETIMEDOUT, "timed out: the stream had no data within %s", EXCERPT(argument));
        TRY(store_await(call->firn->store, serial, call->waiter, until, call->error));
    }
    return false;
}

// Like the ALTER TASK that they are, these commit an open transaction first.
static bool end_transaction(Job *job) {
    return job_require_alive(job) && job_settle(job, true) && job_commit_implicitly(job, NOWHERE);
}

static bool begin_ddl(Job *job) {
    return end_transaction(job) && job_write(job);
}

VERB(resume) {
    return begin_ddl(job) && (argument.size ? task_resume_all : task_resume)(job, object);
}

VERB(suspend) {
    TRY(access_require(job, object, "OPERATE", NOWHERE) && begin_ddl(job));
    object_suspend(&job->catalog, object->id, job->now, SUSPENDED_BY_USER);
    return true;
}

VERB(execute) {
    return access_require(job, object, "OPERATE", NOWHERE) &&
           task_execute(job, object, (RunOptions){.wait = !argument.size});
}

VERB(retry) {
    return access_require(job, object, "OPERATE", NOWHERE) &&
           task_execute(job, task_root(&job->catalog, object), (RunOptions){.retry = true, .wait = true});
}

VERB(cancel) {
    TRY(access_require(job, object, "OPERATE", NOWHERE));
    task_cancel(job, object);
    return true;
}

VERB(refresh) {
    Execution execution = {.job = job};
    bool ok = begin_ddl(job) && dynamic_refresh(&execution, object);
    rows_release(execution.result);
    return ok;
}

VERB(suspend_refreshes) {
    return begin_ddl(job) && dynamic_suspend(job, object);
}

VERB(resume_refreshes) {
    return begin_ddl(job) && dynamic_resume(job, object);
}

VERB(resume_alert) {
    return begin_ddl(job) && alert_resume(job, object);
}

VERB(suspend_alert) {
    return begin_ddl(job) && alert_suspend(job, object);
}

VERB(execute_alert) {
    return alert_execute(job, object);
}

VERB(pause_pipe) {
    return begin_ddl(job) && pipe_pause(job, object, true);
}

VERB(resume_pipe) {
    return begin_ddl(job) && pipe_pause(job, object, false);
}

VERB(refresh_pipe) {
    SCOPED_ROWS(report, NULL);
    return end_transaction(job) && job_read(job) && pipe_refresh(job, object, (Options){0}, &report);
}

// An argument in capitals is any text, and one in brackets may be left out.
static const struct {
    FirnKind kind;
    const char *name, *argument, *help;
    RunVerb *run;
    bool has_job;
} VERBS[] = {
    {FIRN_NOTHING, "settle", "", "wait until no task, refresh or load is running or due", settle},
    {FIRN_NOTHING, "advance", "DURATION", "walk the manual clock forward, running what falls due", advance_clock},
    {FIRN_NOTHING, "set-clock", "TIMESTAMP", "jump the manual clock, running nothing", set_clock},
    {FIRN_NOTHING, "vacuum", "", "delete expired history now, and shrink the store", vacuum},
    {FIRN_STREAM, "advance", "[VERSION]", "move the offset to VERSION, or to the head", advance_stream, true},
    {FIRN_STREAM, "wait", "[DURATION]", "return when the stream has data", wait_for_data},
    {FIRN_TASK, "resume", "[all]", "start the task; with all, its dependents too", resume, true},
    {FIRN_TASK, "suspend", "", "stop scheduling it", suspend, true},
    {FIRN_TASK, "execute", "[nowait]", "run it now, and wait for the outcome", execute, true},
    {FIRN_TASK, "retry", "", "run again what failed in the last run", retry, true},
    {FIRN_TASK, "cancel", "", "stop the runs in progress", cancel, true},
    {FIRN_DYNAMIC_TABLE, "refresh", "", "refresh it now, after those that it reads", refresh, true},
    {FIRN_DYNAMIC_TABLE, "suspend", "", "stop refreshing it on schedule", suspend_refreshes, true},
    {FIRN_DYNAMIC_TABLE, "resume", "", "refresh it on schedule again", resume_refreshes, true},
    {FIRN_ALERT, "resume", "", "start the alert", resume_alert, true},
    {FIRN_ALERT, "suspend", "", "stop it", suspend_alert, true},
    {FIRN_ALERT, "execute", "", "run it now, and wait for the outcome", execute_alert, true},
    {FIRN_PIPE, "pause", "", "leave files that arrive for later", pause_pipe, true},
    {FIRN_PIPE, "resume", "", "load them, and those that come", resume_pipe, true},
    {FIRN_PIPE, "refresh", "", "load the files that it has not, however long they have been there", refresh_pipe, true},
};

bool firn_usage_of_ctl(const FirnCall *call, Buffer *out) {
    buffer_text(out, "Write one verb on each line:\n");
    for (int i = 0; i < COUNT_OF(VERBS); i++)
        if (VERBS[i].kind == call->kind)
            buffer_printf(out, "  %s %-*s %s\n", VERBS[i].name, 20 - (int)strlen(VERBS[i].name), VERBS[i].argument,
                          VERBS[i].help);
    return true;
}

static bool suits(const char *pattern, Text argument) {
    if (!argument.size) return !pattern[0] || pattern[0] == '[';
    return pattern[0] &&
           (pattern[1] == ascii_upper(pattern[1]) || text_equal(argument, (Text){pattern + 1, strlen(pattern) - 2}));
}

static bool run_line(const FirnCall *call, Text line) {
    Text whole = text_trim(line), verb = text_take_word(&line);
    SCOPED_BUFFER(known);
    if (!verb.size) return true;
    for (int i = 0; i < COUNT_OF(VERBS); i++) {
        if (VERBS[i].kind != call->kind) continue;
        buffer_printf(&known, "%s%s%s%s", known.size ? " | " : "", VERBS[i].name, VERBS[i].argument[0] ? " " : "",
                      VERBS[i].argument);
        if (!text_is(verb, VERBS[i].name) || !suits(VERBS[i].argument, line)) continue;
        Operation op;
        return VERBS[i].has_job
                   ? operation_begin(&op, call) && operation_end(&op, VERBS[i].run(call, &op.job, op.object, line))
                   : VERBS[i].run(call, NULL, NULL, line);
    }
    return FAIL(call->error, EINVAL, "unknown verb '%s'; the verbs are: %s", EXCERPT(whole), buffer_string(&known));
}

bool ctl_run(Job *job, Text verb) {
    // These verbs wait for the tasks that are running.
    if (job->session->run || job->session->alert)
        return JOB_FAIL(job, NOWHERE, "%s cannot call FIRNFS$CTL", job->session->run ? "a task" : "an alert");
    TRY(text_is(text_trim(verb), "settle") || access_require_on_account(job, "OWNERSHIP", NOWHERE));
    TRY(job_settle(job, true));
    maintenance_start(job->firn);
    return run_line(
        &(FirnCall){.firn = job->firn, .uid = job->firn->owner_uid, .waiter = job->waiter, .error = job->error}, verb);
}

// A line with no newline would run at the close, where a shell does not hear of a failure.
static bool may_become_verb(FirnKind kind, Text line) {
    while (line.size && is_space(line.data[0])) line = text_from(line, 1);
    size_t size = 0;
    while (size < line.size && !is_space(line.data[size])) size++;
    for (int i = 0; i < COUNT_OF(VERBS); i++) {
        const char *name = VERBS[i].name;
        bool fits = size == line.size ? size <= strlen(name) : size == strlen(name);
        if (VERBS[i].kind == kind && fits && strncasecmp(name, line.data, size) == 0) return true;
    }
    return false;
}

static bool add_lines(FirnWriter *writer, Text bytes, bool last) {
    Buffer *text = &writer->text;
    buffer_add(text, bytes.data, bytes.size);
    if (last) buffer_char(text, '\n');
    for (const char *end; (end = memchr(text_in(text).data, '\n', text->size)); writer->at.line++) {
        size_t size = (size_t)(end - text->data);
        if (!run_line(&writer->call, (Text){text->data, size}))
            return error_locate(writer->call.error, (Position){writer->at.line, 0});
        buffer_drop(text, size + 1);
    }
    if (text->size > LONGEST_LINE)
        return FAIL(writer->call.error, EFBIG, "the line is longer than the limit of %d bytes", LONGEST_LINE);
    // Ending the line here gives the error that its close would.
    return !text->size || may_become_verb(writer->call.kind, text_in(text)) || add_lines(writer, text_of(""), true);
}

FirnWriter *firn_write_ctl(const FirnCall *call) {
    static const WriterKind kind = {"ctl", add_lines, NULL, NULL, false};
    return writer_new(call, &kind);
}
