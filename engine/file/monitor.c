// The files that tell how the whole mount is doing: its log, its status and its metrics.
#include "describe/show.h"
#include "dynamic/dynamic.h"
#include "file/text.h"
#include "session/access.h"
#include "task/define.h"
#include "task/graph.h"

#include <inttypes.h>

static bool may_monitor(Job *job) {
    return access_has(job, &(Object){.id = ACCOUNT_ID}, "MONITOR EXECUTION");
}

void firn_log_failure(const FirnCall *call, const char *path) {
    journal_failure(&call->firn->journal, clock_now(&call->firn->clock), path, call->error);
}

TEXT_FILE(log) {
    if (may_monitor(job)) journal_print(&job->firn->journal, out);
    return true;
}

// How long the oldest change that a stream has not consumed has been waiting.
static int64_t lag_of(Job *job, const Stream *stream) {
    Mark oldest = stream_is_pending(job, stream) ? stream_mark_after(&job->catalog, stream->object->id, stream->offset)
                                                 : (Mark){0};
    return oldest.version ? (job->now - oldest.time) / SECOND : 0;
}

static void print_activity(const Activity *activity, void *out) {
    buffer_printf(out, "  %5.1fs  %10" PRId64 " rows  %8.1f MB  %s\n",
                  (double)(time_steady() - activity->started) / SECOND, activity->rows, (double)activity->bytes / 1e6,
                  activity->label);
}

TEXT_FILE(overview) {
    Type time = type_of(TYPE_TIMESTAMP_LTZ);
    Objects streams = visible_objects(job, ACCOUNT_ID, KIND_STREAM),
            tasks = visible_objects(job, ACCOUNT_ID, KIND_TASK);
    buffer_printf(out, "version %" PRId64 ", %s clock at %s, %.1f MB\n", job->state.version,
                  job->firn->clock.manual ? "manual" : "real", time_text(job->arena, job->now),
                  (double)(store_size(job->firn->store, false) + store_size(job->firn->store, true)) / 1e6);
    if (streams.count)
        buffer_printf(out, "\n%-24s %-8s %10s %9s  %s\n", "STREAM", "CHANGES", "OFFSET", "LAG", "STALE AFTER");
    FOR_EACH (item, streams) {
        const Stream *stream = stream_load(&job->catalog, *item);
        buffer_printf(out, "%-24s %-8s %10" PRId64 " %8" PRId64 "s  %s\n", path_name_of(job, *item),
                      stream_why_stale(&job->catalog, stream, job->now) ? "stale"
                      : stream_is_pending(job, stream)                  ? "pending"
                                                                        : "none",
                      stream->offset, lag_of(job, stream), attribute_text(job, *item, (Field){"stale_after", time}));
    }
    if (tasks.count) buffer_printf(out, "\n%-24s %-10s %-12s %s\n", "TASK", "STATE", "LAST RUN", "NEXT RUN");
    FOR_EACH (task, tasks) {
        const char *last = task_last_state(job, (*task)->id),
                   *next = attribute_text(job, *task, (Field){"next_run", time});
        buffer_printf(out, "%-24s %-10s %-12s %s\n", path_name_of(job, *task),
                      task_is_started(&job->catalog, (*task)->id) ? "started" : "suspended", last ? last : "-",
                      *next ? next : "-");
    }
    Objects tables = visible_objects(job, ACCOUNT_ID, KIND_DYNAMIC_TABLE);
    if (tables.count)
        buffer_printf(out, "\n%-24s %-10s %-16s %9s  %s\n", "DYNAMIC TABLE", "STATE", "LAST REFRESH", "LAG",
                      "TARGET LAG");
    FOR_EACH (table, tables) {
        const char *last = dynamic_last_state(job, (*table)->id),
                   *target = STATE_GET(DynamicState, &job->catalog, (*table)->id, TARGET_LAG),
                   *lag = attribute_text(job, *table, (Field){"lag_seconds", type_of(TYPE_NUMBER)});
        buffer_printf(out, "%-24s %-10s %-16s %8s%s  %s\n", path_name_of(job, *table),
                      dynamic_suspender(&job->catalog, *table) ? "suspended" : "running", last ? last : "-", lag,
                      *lag ? "s" : "-", target ? target : "-");
    }
    SCOPED_BUFFER(running);
    if (may_monitor(job)) activity_each(&job->firn->journal, print_activity, &running);
    if (running.size) buffer_printf(out, "\nIN PROGRESS\n%s", buffer_string(&running));
    return true;
}

static void describe_metric(Buffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP firnfs_%s %s\n# TYPE firnfs_%s %s\n", name, help, name, type);
}

static void print_metric(Buffer *out, const char *name, const char *type, const char *help, int64_t value) {
    describe_metric(out, name, type, help);
    buffer_printf(out, "firnfs_%s %" PRId64 "\n", name, value);
}

TEXT_FILE(metrics) {
    static const char *const counters[COUNTER_COUNT][2] = {
        {"commits_total", "Transactions committed."},
        {"statements_total", "SQL statements run."},
        {"failed_writes_total", "Writes to the mount that failed."},
        {"loaded_rows_total", "Rows written to row files."},
        {"written_bytes_total", "Bytes written to the mount."},
        {"read_bytes_total", "Bytes read from tables and streams."},
        {"task_runs_succeeded_total", "Task runs that succeeded."},
        {"task_runs_failed_total", "Task runs that failed or were cancelled."},
        {"task_runs_skipped_total", "Task runs that were skipped."},
        {"refreshes_succeeded_total", "Refreshes of dynamic tables that succeeded."},
        {"refreshes_failed_total", "Refreshes of dynamic tables that failed."}};
    for (int i = 0; i < COUNTER_COUNT; i++)
        print_metric(out, counters[i][0], "counter", counters[i][1], job->firn->journal.counters[i]);
    print_metric(out, "version", "gauge", "The newest committed version.", job->state.version);
    print_metric(out, "store_bytes", "gauge", "The size of the store's database.", store_size(job->firn->store, false));
    print_metric(out, "log_bytes", "gauge", "The size of its write-ahead log.", store_size(job->firn->store, true));
    describe_metric(out, "stream_lag_seconds", "gauge", "The age of a stream's oldest unconsumed change.");
    Objects streams = visible_objects(job, ACCOUNT_ID, KIND_STREAM);
    FOR_EACH (stream, streams) {
        buffer_text(out, "firnfs_stream_lag_seconds{stream=\"");
        for (const char *at = path_name_of(job, *stream); *at; at++)
            buffer_printf(out, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
        buffer_printf(out, "\"} %" PRId64 "\n", lag_of(job, stream_load(&job->catalog, *stream)));
    }
    return true;
}
