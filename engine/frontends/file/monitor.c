// What an operator needs to know of each stream, task, alert, dynamic table, pipe and feed, and what counts as trouble.
#include "frontends/file/monitor.h"

#include "commands/describe/show.h"
#include "frontends/file/failed_close.h"
#include "frontends/file/feed.h"
#include "frontends/file/text.h"
#include "ingest/source/source.h"
#include "ingest/stage/stage.h"
#include "pipeline/alert/alert.h"
#include "pipeline/dynamic/dynamic.h"
#include "pipeline/task/define.h"
#include "pipeline/task/graph.h"
#include "session/access.h"
#include "sql/bind/disclosure.h"
#include "store/run_history.h"

#include <inttypes.h>

enum {
    STALE_WARNING_SHARE = 5, // a stream is about to go stale in the last fifth of its time
    BAD_RECORDS_IN_A_ROW = 10,
};
#define LATE_AFTER SECOND // past the target lag, since a refresh that starts on time still takes some

void firn_log_failure(const FirnCall *call, const char *path) {
    journal_failure(&call->firn->journal, clock_now(&call->firn->clock), path, call->error);
}

bool firn_log(const FirnCall *call, Buffer *out) {
    return firn_more_log(call, &(FirnPlace){0}, out);
}

static Findings survey_kind(Job *job, ObjectKind kind, Finding (*examine)(Job *, const Object *)) {
    Findings findings = {0};
    Objects objects = visible_objects(job, ACCOUNT_ID, kind);
    FOR_EACH (object, objects) {
        PUSH(job->arena, findings, examine(job, *object));
        findings.items[findings.count - 1].name = path_name_of(job, *object);
    }
    return findings;
}

static Finding troubled(Finding finding, const char *trouble, const char *reason) {
    finding.trouble = trouble;
    finding.reason = reason ? reason : "";
    return finding;
}

// Each insertion takes a row id, and each update or deletion an undo entry. A row that changed twice counts twice.
static Value backlog_of(Job *job, const Stream *stream) {
    int64_t rows = 0;
    IdList tables = link_targets(&job->catalog, stream->object->id, LINK_FOLLOWS);
    FOR_EACH (table, tables) {
        const Object *object = object_get(&job->catalog, *table);
        if (!object || !may_count_rows(job, object)) return NULL_VALUE;
        Mark from = mark_at(&job->catalog, *table, stream->offset), to = mark_at(&job->catalog, *table, LATEST);
        rows += to.last_row - from.last_row + (stream->initial ? from.row_count : 0) +
                (stream->mode != ALL_CHANGES ? 0 : to.last_undo - from.last_undo);
    }
    return value_int(rows);
}

static Finding examine_stream(Job *job, const Object *object) {
    const Stream *stream = stream_load(&job->catalog, object);
    const char *stale = stream_staleness(job, stream);
    bool pending = stream_is_pending(job, stream);
    Mark oldest = pending ? stream_mark_after(&job->catalog, object->id, stream->offset) : (Mark){0};
    int64_t stale_after = stream_stale_after(&job->catalog, stream), left = stale ? 0 : MAX(stale_after - job->now, 0);
    Finding finding = {.facts = {value_string(stale     ? "stale"
                                              : pending ? "pending"
                                                        : "none"),
                                 value_int(stream->offset),
                                 value_int(oldest.version ? (job->now - oldest.time) / SECOND : 0),
                                 object_attribute(job, object, "stale_after"),
                                 pending ? backlog_of(job, stream) : value_int(0), value_int(left / SECOND)}};
    if (stale) return troubled(finding, "stale", stale);
    if (left >= (stale_after - stream->renewed) / STALE_WARNING_SHARE) return finding;
    return troubled(finding, "going stale",
                    arena_printf(job->arena, "consume it before %s", time_text(job->arena, stale_after)));
}

// Suspending a task by hand is how one says that its failure is known.
static bool was_put_aside(Job *job, const Object *task, int64_t failed) {
    return !object_is_started(&job->catalog, task->id) &&
           STATE_GET_ENUM(StartState, &job->catalog, task->id, reason) == SUSPENDED_BY_USER &&
           STATE_GET(StartState, &job->catalog, task->id, suspended) >= failed;
}

// Of a task or an alert.
static Finding examine_runs(Job *job, RunKind kind, const Object *object, Streak *streak) {
    *streak = runs_streak(&job->catalog, kind, object->id);
    streak->reason = run_error_shown(job, object, streak->reason);
    return (Finding){.facts = {object_attribute(job, object, "state"),
                               value_string(runs_last_state_name(&job->catalog, kind, object->id)),
                               object_attribute(job, object, "next_run"), value_int(streak->failures),
                               value_time(streak->succeeded)}};
}

static Finding examine_task(Job *job, const Object *task) {
    const Catalog *catalog = &job->catalog;
    Streak streak;
    Finding finding = examine_runs(job, TASK_RUN, task, &streak);
    if (!object_is_started(catalog, task->id) &&
        STATE_GET_ENUM(StartState, catalog, task->id, reason) == SUSPENDED_BY_ERRORS)
        return troubled(finding, "suspended by failures", streak.reason ? streak.reason : "a task of its graph failed");
    if (!streak.failures || was_put_aside(job, task, streak.failed)) return finding;
    if (was_put_aside(job, task_root(catalog, task), streak.failed)) return finding;
    return troubled(finding, "failing", streak.reason);
}

static Finding examine_alert(Job *job, const Object *alert) {
    const Catalog *catalog = &job->catalog;
    Streak streak;
    Finding finding = examine_runs(job, ALERT_RUN, alert, &streak);
    Suspension why_suspended = STATE_GET_ENUM(StartState, catalog, alert->id, reason);
    if (!streak.failures) return finding;
    if (why_suspended == SUSPENDED_BY_ERRORS) return troubled(finding, "suspended by failures", streak.reason);
    if (why_suspended && STATE_GET(StartState, catalog, alert->id, suspended) >= streak.failed) return finding;
    return troubled(finding, "failing", streak.reason);
}

static Finding examine_dynamic_table(Job *job, const Object *table) {
    const Catalog *catalog = &job->catalog;
    const Object *suspender = dynamic_suspender(catalog, table);
    const char *error = run_error_shown(job, table, STATE_GET(DynamicState, catalog, table->id, last_error)),
               *target_text = STATE_GET(DynamicState, catalog, table->id, TARGET_LAG);
    int64_t target = dynamic_lag(catalog, table->id),
            data_time = STATE_GET(DynamicState, catalog, table->id, data_time),
            lag = job->now - (data_time ? data_time : table->created);
    Finding finding = {.facts = {value_string(suspender ? "suspended" : "running"),
                                 value_string(runs_last_state_name(&job->catalog, REFRESH_RUN, table->id)),
                                 object_attribute(job, table, "lag_seconds"), value_string(target_text),
                                 value_time(target / SECOND),
                                 value_int(STATE_GET(DynamicState, catalog, table->id, failures))}};
    if (suspender && STATE_GET_ENUM(DynamicState, catalog, table->id, reason) == SUSPENDED_BY_ERRORS)
        return troubled(finding, "suspended by failures", error);
    if (error && !suspender) return troubled(finding, "failing", error);
    if (!target || lag <= target + LATE_AFTER) return finding;
    return troubled(finding, "late",
                    arena_printf(job->arena, "its data is %" PRId64 " seconds old, and its target lag is %s%s",
                                 lag / SECOND, target_text, suspender ? "; it is suspended" : ""));
}

static Finding examine_pipe(Job *job, const Object *pipe) {
    PipeStatus status = pipe_status(job, pipe);
    PipeCounts counts = pipe_counts(&job->catalog, pipe->id);
    Finding finding = {.facts = {value_string(text_lower_ascii(job->arena, text_of(status.state))),
                                 value_int(status.pending), value_int(counts.files), value_int(counts.failed),
                                 value_int(counts.rows)}};
    if (status.paused) return finding;
    if (status.problem) return troubled(finding, "failing", status.problem);
    if (!status.failed.count) return finding;
    const char *message = pipe_error_of_file(job, pipe->id, status.failed.items[0]);
    return troubled(finding, "failing",
                    arena_printf(job->arena, "%d file(s) did not load, such as '%s'%s%s", status.failed.count,
                                 status.failed.items[0], message ? ": " : "", message ? message : ""));
}

static Finding examine_feed(Job *job, const Object *table, const Feed *feed) {
    Finding finding = {feed->name,
                       path_name_of(job, table),
                       {value_string(feed_progress(job->firn, feed->id).open ? "open" : "closed"),
                        value_int(feed->place.lines), value_int(feed->rows), value_int(feed->rejected),
                        value_time(feed->committed), value_int(feed->place.bytes)}};
    if (feed->error) return troubled(finding, "failing", feed_error_shown(job, feed));
    if (feed->place.bad_in_a_row < BAD_RECORDS_IN_A_ROW) return finding;
    return troubled(finding, "failing",
                    arena_printf(job->arena, "its last %" PRId64 " records were rejected; see rejected.jsonl",
                                 feed->place.bad_in_a_row));
}

static Findings survey_feeds(Job *job) {
    Findings findings = {0};
    Objects tables = visible_tables_with_feeds(job, ACCOUNT_ID);
    FOR_EACH (table, tables) {
        Feeds feeds = feeds_of(&job->catalog, (*table)->id, NULL);
        FOR_EACH (feed, feeds) PUSH(job->arena, findings, examine_feed(job, *table, feed));
    }
    return findings;
}

// The file must still be there to be written, and a feed that has stopped is trouble already.
static bool is_worth_telling(Job *job, const WrittenFile *file) {
    if (!file->kind || !file->object) return true;
    const Object *object = path_find(job, file->kind, file->object);
    if (!object || !file->feed) return object != NULL;
    const Feed *feed = feed_find(job, object, file->feed);
    return feed && !feed->error;
}

static Finding examine_file(Job *job, const FailedClose *failure) {
    const WrittenFile *file = &failure->file;
    const char *path =
        file->session ? arena_printf(job->arena, "sessions/%s/%s", file->session, file->path) : file->path;
    SCOPED_BUFFER(name);
    text_print_line(&name, text_of(path));
    Finding finding = {.name = text_copy(job->arena, text_in(&name)).data,
                       .facts = {value_string(failure->user), value_time(failure->time)}};
    bool whole = same(failure->user, job->session->user) || may_read_all_errors(job);
    return troubled(finding, "failing", whole ? failure->reason : REASON_WITHHELD);
}

// A reason may quote what was written, so it is only for the writer and for those who may read the log.
static Findings survey_files(Job *job) {
    Findings findings = {0};
    FailedCloseList failures = failed_closes_list(job->firn->failed_closes, job->arena);
    FOR_EACH (failure, failures) {
        bool may_see = same(failure->user, job->session->user) || access_monitors_all(job);
        if (may_see && is_worth_telling(job, &failure->file)) PUSH(job->arena, findings, examine_file(job, failure));
    }
    return findings;
}

static Findings survey_streams(Job *job) {
    return survey_kind(job, KIND_STREAM, examine_stream);
}

static Findings survey_tasks(Job *job) {
    return survey_kind(job, KIND_TASK, examine_task);
}

static Findings survey_alerts(Job *job) {
    return survey_kind(job, KIND_ALERT, examine_alert);
}

static Findings survey_dynamic_tables(Job *job) {
    return survey_kind(job, KIND_DYNAMIC_TABLE, examine_dynamic_table);
}

static Findings survey_pipes(Job *job) {
    return survey_kind(job, KIND_PIPE, examine_pipe);
}

// The facts are in the order in which each examine_*() gives them.
const Subject SUBJECTS[SUBJECT_COUNT] = {
    {"stream",
     "STREAM",
     survey_streams,
     {{"changes", FACT_TEXT, "CHANGES", 8},
      {"offset", FACT_NUMBER, "OFFSET", 10},
      {"lag_seconds", FACT_SECONDS, "LAG", 9, "lag_seconds", "The age of a stream's oldest unconsumed change."},
      {"stale_after", FACT_TIME, "STALE AFTER"},
      {"backlog_rows", FACT_NUMBER, .metric = "backlog_rows", "Rows written to a stream's tables since its offset."},
      {"until_stale_seconds", FACT_SECONDS, .metric = "until_stale_seconds", "The time until a stream is stale."}}},
    {"task",
     "TASK",
     survey_tasks,
     {{"state", FACT_TEXT, "STATE", 10},
      {"last_run", FACT_TEXT, "LAST RUN", 12},
      {"next_run", FACT_TIME, "NEXT RUN"},
      {"failures", FACT_NUMBER, .metric = "failures", "A task's failed runs since its last success."},
      {"last_success", FACT_TIME, .metric = "last_success_timestamp_seconds",
       "When a task last succeeded; 0 if its history has no success."}}},
    {"alert",
     "ALERT",
     survey_alerts,
     {{"state", FACT_TEXT, "STATE", 10},
      {"last_run", FACT_TEXT, "LAST RUN", 16},
      {"next_run", FACT_TIME, "NEXT RUN"},
      {"failures", FACT_NUMBER, .metric = "failures", "An alert's failed runs since its last success."},
      {"last_success", FACT_TIME, .metric = "last_success_timestamp_seconds",
       "When an alert last ran without failing; 0 if its history has no such run."}}},
    {"dynamic_table",
     "DYNAMIC TABLE",
     survey_dynamic_tables,
     {{"state", FACT_TEXT, "STATE", 10},
      {"last_refresh", FACT_TEXT, "LAST REFRESH", 16},
      {"lag_seconds", FACT_SECONDS, "LAG", 9, "lag_seconds", "The age of a dynamic table's data."},
      {"target_lag", FACT_TEXT, "TARGET LAG"},
      {"target_lag_seconds", FACT_SECONDS, .metric = "target_lag_seconds", "A dynamic table's target lag."},
      {"failures", FACT_NUMBER, .metric = "failures",
       "A dynamic table's failed scheduled refreshes since its last success."}}},
    {"pipe",
     "PIPE",
     survey_pipes,
     {{"state", FACT_TEXT, "STATE", 10},
      {"pending_files", FACT_NUMBER, "PENDING", 10, "pending_files", "Files that a pipe has yet to load."},
      {"loaded_files", FACT_NUMBER, "LOADED", 10, "loaded_files_total", "Files that a pipe has loaded."},
      {"failed_files", FACT_NUMBER, "FAILED", 10, "failed_files_total", "Files that a pipe has failed to load."},
      {"rows", FACT_NUMBER, "ROWS", 12, "rows_total", "Rows that a pipe has loaded."}}},
    {"feed",
     "FEED",
     survey_feeds,
     {{"state", FACT_TEXT, "STATE", 10},
      {"lines", FACT_NUMBER, "LINES", 10, "lines_total", "Lines that a feed has committed."},
      {"rows", FACT_NUMBER, "ROWS", 10, "rows_total", "Rows and changes that a feed has committed."},
      {"rejected", FACT_NUMBER, "REJECTED", 10, "rejected_total", "Records that a feed has rejected."},
      {"last_commit", FACT_TIME, "LAST COMMIT", 0, "last_commit_timestamp_seconds",
       "When a feed last committed; 0 if it never has."},
      {"bytes", FACT_NUMBER, .metric = "bytes_total", "Bytes of input that a feed has committed."}}},
    {"file",
     "FILE",
     survey_files,
     {{"user", FACT_TEXT, "USER", 16},
      {"failed", FACT_TIME, "FAILED AT CLOSE", 0, "failed_timestamp_seconds",
       "When the last write to a file failed at its close."}}},
};
