// The counters and the survey in Prometheus's text format.
#include "frontends/file/monitor.h"
#include "frontends/file/text.h"
#include "sql/plan/function.h"

#include <inttypes.h>

static void describe_metric(Buffer *out, const char *name, const char *help) {
    Text rest = text_of(name);
    buffer_printf(out, "# HELP firnfs_%s %s\n# TYPE firnfs_%s %s\n", name, help, name,
                  text_take_end(&rest, "_total") ? "counter" : "gauge");
}

static void print_metric(Buffer *out, const char *name, const char *help, int64_t value) {
    describe_metric(out, name, help);
    buffer_printf(out, "firnfs_%s %" PRId64 "\n", name, value);
}

static void print_totals(Job *job, Buffer *out) {
    static const char *const counters[COUNTER_COUNT][2] = {
        [COUNT_COMMITS] = {"commits_total", "Transactions committed."},
        [COUNT_STATEMENTS] = {"statements_total", "SQL statements run."},
        [COUNT_FAILED_WRITES] = {"failed_writes_total", "Writes to the mount that failed."},
        [COUNT_ROWS_LOADED] = {"loaded_rows_total", "Rows written to row files."},
        [COUNT_BYTES_LOADED] = {"written_bytes_total", "Bytes written to the mount."},
        [COUNT_BYTES_READ] = {"read_bytes_total", "Bytes read from tables and streams."},
        [COUNT_RUNS_SUCCEEDED] = {"task_runs_succeeded_total", "Task runs that succeeded."},
        [COUNT_RUNS_FAILED] = {"task_runs_failed_total", "Task runs that failed or were cancelled."},
        [COUNT_RUNS_SKIPPED] = {"task_runs_skipped_total", "Task runs that were skipped."},
        [COUNT_ALERTS_SUCCEEDED] = {"alert_runs_succeeded_total", "Alert runs that did not fail."},
        [COUNT_ALERTS_FAILED] = {"alert_runs_failed_total", "Alert runs that failed."},
        [COUNT_REFRESHES] = {"refreshes_succeeded_total", "Refreshes of dynamic tables that succeeded."},
        [COUNT_REFRESHES_FAILED] = {"refreshes_failed_total", "Refreshes of dynamic tables that failed."}};
    for (int i = 0; i < COUNTER_COUNT; i++)
        print_metric(out, counters[i][0], counters[i][1], job->firn->journal.counters[i]);
    print_metric(out, "version", "The newest committed version.", job->state.version);
    print_metric(out, "store_bytes", "The size of the store's database.", store_size(job->firn->store, false));
    print_metric(out, "log_bytes", "The size of its write-ahead log.", store_size(job->firn->store, true));
    print_metric(out, "query_memory_bytes", "What the running queries have of TOTAL_QUERY_MEMORY_IN_KB.",
                 (int64_t)job->firn->memory.used);
}

// Names in the mount have no line feeds.
static void print_label(Buffer *out, const char *label, const char *value) {
    buffer_printf(out, "%s=\"", label);
    for (const char *at = value; *at; at++) buffer_printf(out, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
    buffer_char(out, '"');
}

static void print_sample(Buffer *out, const char *name, const Subject *subject, const Finding *finding, int64_t value) {
    buffer_printf(out, "firnfs_%s{", name);
    print_label(out, subject->noun, finding->name);
    if (finding->table) {
        buffer_char(out, ',');
        print_label(out, "table", finding->table);
    }
    buffer_printf(out, "} %" PRId64 "\n", value);
}

static void print_subject(Job *job, const Subject *subject, Buffer *out) {
    Findings findings = subject->survey(job);
    for (int i = 0; subject->facts[i].key; i++) {
        const Fact *fact = &subject->facts[i];
        if (!fact->metric) continue;
        const char *name = arena_printf(job->arena, "%s_%s", subject->noun, fact->metric);
        describe_metric(out, name, fact->help);
        FOR_EACH (finding, findings) {
            Value value = finding->facts[i];
            if (fact->type == FACT_TIME) value = value_int(value.null ? 0 : value.n / SECOND);
            if (!value.null) print_sample(out, name, subject, finding, (int64_t)value.n);
        }
    }
    const char *name = arena_printf(job->arena, "%s_trouble", subject->noun);
    describe_metric(out, name, "1 if firnfs status lists it under TROUBLE.");
    FOR_EACH (finding, findings) print_sample(out, name, subject, finding, finding->trouble != NULL);
}

static void print_calls(void *first, void *out) {
    const Overload *overload = first;
    long long calls = overload->calls;
    if (!calls) return;
    buffer_text(out, "firnfs_function_calls_total{");
    print_label(out, "function", overload->name);
    buffer_printf(out, "} %lld\n", calls);
}

TEXT_FILE(metrics) {
    print_totals(job, out);
    if (job->firn->counts_calls) {
        describe_metric(out, "function_calls_total", "Calls of a built-in function. One call may be for many rows.");
        map_each(&job->firn->functions, print_calls, out);
    }
    for (int i = 0; i < SUBJECT_COUNT; i++) print_subject(job, &SUBJECTS[i], out);
    return true;
}

bool metrics_for(Firn *firn, const Login *login, Buffer *out, Error *error) {
    CLEANUP(waiter_destroy) Waiter waiter;
    Job job;
    waiter_init(&waiter);
    Session *session = client_connect(firn, login ? login : &(Login){.user = "ANONYMOUS"}, &waiter, error);
    TRY(session);
    bool ok = session_enter(session, &waiter, error);
    if (ok) {
        job_start(&job, session, &waiter, error);
        ok = job_read(&job);
        if (ok && login)
            ok = print_metrics(&job, NULL, out);
        else if (ok)
            print_totals(&job, out);
        ok = job_finish(&job, ok);
    }
    if (!login) buffer_text(out, "# The series of each object need a user's name and password.\n");
    client_close(session);
    return ok;
}
