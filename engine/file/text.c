// The small files.
#include "describe/show.h"
#include "dynamic/dynamic.h"
#include "file/desk.h"
#include "session/access.h"
#include "task/define.h"
#include "task/graph.h"

#include <inttypes.h>

typedef bool Printer(Job *job, const Object *object, Buffer *out);

static bool print_with(const FirnCall *call, Printer *print, Buffer *out) {
    Visit visit;
    return visit_begin(&visit, call) && visit_end(&visit, print(&visit.job, visit.object, out));
}

// Defines a file's function, whose body follows as that of a Printer.
#define TEXT_FILE(name)                                                                                                \
    static Printer print_##name;                                                                                       \
    bool firn_##name(const FirnCall *call, Buffer *out) {                                                              \
        return print_with(call, print_##name, out);                                                                    \
    }                                                                                                                  \
    static bool print_##name(Job *job, __attribute__((unused)) const Object *object, Buffer *out)

static bool line_of(Buffer *out, int64_t n) {
    return buffer_printf(out, "%" PRId64 "\n", n), true;
}

static bool may_monitor(Job *job) {
    return access_has(job, &(Object){.id = ACCOUNT_ID}, "MONITOR EXECUTION");
}

void firn_log_failure(const FirnCall *call, const char *path) {
    journal_failure(&call->firn->journal, clock_now(&call->firn->clock), path, call->error);
}

bool firn_clock(const FirnCall *call, Buffer *out) {
    time_print(out, clock_now(&call->firn->clock));
    return buffer_char(out, '\n'), true;
}

TEXT_FILE(version) {
    return line_of(out, job->state.version);
}

TEXT_FILE(schema) {
    if (object)
        definition_print(job, object, DDL_QUALIFIED, out);
    else
        definition_print_all(job, object_get(&job->catalog, ACCOUNT_ID), out);
    return true;
}

TEXT_FILE(log) {
    if (may_monitor(job)) journal_print(&job->firn->journal, out);
    return true;
}

TEXT_FILE(count) {
    return access_require(job, object, "SELECT", NOWHERE) &&
           line_of(out, mark_at(&job->catalog, object->id, LATEST).row_count);
}

TEXT_FILE(offset) {
    return line_of(out, stream_load(&job->catalog, object)->offset);
}

TEXT_FILE(head) {
    return line_of(out, stream_peek(job, stream_load(&job->catalog, object)).to);
}

static bool has_data(Job *job, const Stream *stream) {
    return !stream_why_stale(&job->catalog, stream, job->now) && stream_has_data(job, stream);
}

TEXT_FILE(has_data) {
    return buffer_text(out, has_data(job, stream_load(&job->catalog, object)) ? "true\n" : "false\n"), true;
}

TEXT_FILE(state) {
    return buffer_text(out, task_is_started(&job->catalog, object->id) ? "started\n" : "suspended\n"), true;
}

TEXT_FILE(graph) {
    return (object->kind == KIND_TASK ? graph_print_text : lineage_print_text)(job, object, out), true;
}

TEXT_FILE(graph_dot) {
    return (object->kind == KIND_TASK ? graph_print_dot : lineage_print_dot)(job, object, out), true;
}

static const char *attribute_text(Job *job, const Object *object, Field field) {
    Value value = object_attribute(job, object, field.name);
    SCOPED_BUFFER(line);
    if (!value.null) text_print_line(&line, value_to_text(job->arena, field.type, &value, job->zone));
    return text_copy(job->arena, text_in(&line)).data;
}

TEXT_FILE(status) {
    Fields fields =
        fields_parse(job->arena, arena_printf(job->arena, "%s%s", show_columns(object->kind),
                                              object->kind == KIND_TASK            ? " next_run:t"
                                              : object->kind == KIND_DYNAMIC_TABLE ? " lag_seconds:i last_error"
                                              : object->kind == KIND_PIPE          ? " state pending_files:i"
                                                                                   : ""));
    FOR_EACH (field, fields) {
        const char *text = attribute_text(job, object, *field);
        buffer_printf(out, "%s:%s%s\n", field->name, *text ? " " : "", text);
    }
    return true;
}

// How long the oldest change that a stream has not consumed has been waiting.
static int64_t lag_of(Job *job, const Stream *stream) {
    Mark oldest =
        has_data(job, stream) ? stream_mark_after(&job->catalog, stream->object->id, stream->offset) : (Mark){0};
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
                      : has_data(job, stream)                           ? "pending"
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
                   *target = property_get(&job->catalog, (*table)->id, "TARGET_LAG"),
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
