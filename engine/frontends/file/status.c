// What `firnfs status` prints: tables for people, or JSON.
#include "base/value/json.h"
#include "frontends/file/monitor.h"
#include "frontends/file/text.h"
#include "session/access.h"

#include <inttypes.h>

// The trouble of a user to whom all would look well, whatever had failed.
#define BLIND "blind"
#define BLIND_REASON "the user has no privilege on any stream, task, alert, dynamic table, pipe or feed"

static bool is_blind(Job *job, const Findings *all) {
    for (int i = 0; i < SUBJECT_COUNT; i++)
        if (all[i].count) return false;
    return !access_has(job, object_get(&job->catalog, ACCOUNT_ID), "OWNERSHIP");
}

static const char *full_name(Job *job, const Finding *finding) {
    return finding->table ? arena_printf(job->arena, "%s/feeds/%s", finding->table, finding->name) : finding->name;
}

static int64_t store_bytes(const Job *job) {
    return store_size(job->firn->store, false) + store_size(job->firn->store, true);
}

static const char *fact_text(Job *job, const Fact *fact, const Value *value) {
    if (value->null) return "-";
    if (fact->type == FACT_TEXT) return text_copy(job->arena, value->text).data;
    if (fact->type == FACT_TIME) return value_to_text(job->arena, type_of(TYPE_TIMESTAMP_LTZ), value, job->zone).data;
    return arena_printf(job->arena, "%" PRId64 "%s", (int64_t)value->n, fact->type == FACT_SECONDS ? "s" : "");
}

// With no finding, it prints the headings.
static void print_line(Job *job, const Subject *subject, const Finding *finding, Buffer *out) {
    bool after_number = false;
    buffer_printf(out, "%-24s", finding ? full_name(job, finding) : subject->heading);
    for (int i = 0; subject->facts[i].heading; i++) {
        const Fact *fact = &subject->facts[i];
        bool number = ONE_OF(fact->type, FACT_NUMBER, FACT_SECONDS);
        buffer_printf(out, "%s%*s", after_number && !number ? "  " : " ", number ? fact->width : -fact->width,
                      finding ? fact_text(job, fact, &finding->facts[i]) : fact->heading);
        after_number = number;
    }
    buffer_char(out, '\n');
}

static void print_activity(const Activity *activity, void *out) {
    buffer_printf(out, "  %5.1fs  %10" PRId64 " rows  %8.1f MB  %s\n",
                  (double)(time_steady() - activity->started) / SECOND, activity->rows, (double)activity->bytes / 1e6,
                  activity->label);
}

static void print_tables(Job *job, const Findings *all, int64_t troubles, Buffer *out) {
    buffer_printf(out, "version %" PRId64 ", %s clock at %s, %.1f MB\n", job->state.version,
                  job->firn->clock.manual ? "manual" : "real", time_text(job->arena, job->now),
                  (double)store_bytes(job) / 1e6);
    if (troubles) buffer_text(out, "\nTROUBLE\n");
    if (is_blind(job, all)) buffer_printf(out, "  user %s is " BLIND ": " BLIND_REASON "\n", job->session->user);
    for (int i = 0; i < SUBJECT_COUNT; i++)
        FOR_EACH (finding, all[i]) {
            if (!finding->trouble) continue;
            buffer_printf(out, "  %s %s is %s: ", text_lower_ascii(job->arena, text_of(SUBJECTS[i].heading)),
                          full_name(job, finding), finding->trouble);
            text_print_line(out, text_of(finding->reason));
            buffer_char(out, '\n');
        }
    for (int i = 0; i < SUBJECT_COUNT; i++) {
        if (all[i].count) {
            buffer_char(out, '\n');
            print_line(job, &SUBJECTS[i], NULL, out);
        }
        FOR_EACH (finding, all[i]) print_line(job, &SUBJECTS[i], finding, out);
    }
    SCOPED_BUFFER(running);
    if (access_monitors_all(job)) activity_each(&job->firn->journal, print_activity, &running);
    if (running.size) buffer_printf(out, "\nIN PROGRESS\n%s", buffer_string(&running));
}

static void print_member(Buffer *out, const char *key, const char *text) {
    buffer_printf(out, "\"%s\":", key);
    if (text)
        json_print_string(out, (Text){text, utf8_valid_prefix(text_of(text))});
    else
        buffer_text(out, "null");
    buffer_char(out, ',');
}

// Closes an object or an array, in the place of its last comma.
static void close_with(Buffer *out, const char *ending) {
    out->size -= out->data[out->size - 1] == ',';
    buffer_text(out, ending);
}

static void print_finding(Job *job, const Subject *subject, const Finding *finding, Buffer *out) {
    buffer_char(out, '{');
    print_member(out, "name", finding->name);
    if (finding->table) print_member(out, "table", finding->table);
    for (int i = 0; subject->facts[i].key; i++) {
        const Fact *fact = &subject->facts[i];
        const Value *value = &finding->facts[i];
        if (!value->null && ONE_OF(fact->type, FACT_NUMBER, FACT_SECONDS))
            buffer_printf(out, "\"%s\":%" PRId64 ",", fact->key, (int64_t)value->n);
        else
            print_member(out, fact->key,
                         value->null               ? NULL
                         : fact->type == FACT_TIME ? time_text(job->arena, (int64_t)value->n)
                                                   : fact_text(job, fact, value));
    }
    print_member(out, "trouble", finding->trouble);
    close_with(out, "},");
}

static void print_activity_json(const Activity *activity, void *out) {
    buffer_printf(out, "{\"seconds\":%.1f,\"rows\":%" PRId64 ",\"bytes\":%" PRId64 ",",
                  (double)(time_steady() - activity->started) / SECOND, activity->rows, activity->bytes);
    print_member(out, "work", activity->label);
    close_with(out, "},");
}

static void print_trouble(Buffer *out, const char *kind, const char *name, const char *trouble, const char *reason) {
    buffer_char(out, '{');
    print_member(out, "kind", kind);
    print_member(out, "name", name);
    print_member(out, "trouble", trouble);
    print_member(out, "reason", reason);
    close_with(out, "},");
}

static void print_json(Job *job, const Findings *all, int64_t troubles, Buffer *out) {
    buffer_printf(out, "{\"ok\":%s,\"trouble\":[", troubles ? "false" : "true");
    if (is_blind(job, all)) print_trouble(out, "user", job->session->user, BLIND, BLIND_REASON);
    for (int i = 0; i < SUBJECT_COUNT; i++)
        FOR_EACH (finding, all[i]) {
            if (finding->trouble)
                print_trouble(out, SUBJECTS[i].noun, full_name(job, finding), finding->trouble, finding->reason);
        }
    close_with(out, "],");
    buffer_printf(out, "\"version\":%" PRId64 ",\"store_bytes\":%" PRId64 ",", job->state.version, store_bytes(job));
    print_member(out, "clock", job->firn->clock.manual ? "manual" : "real");
    print_member(out, "time", time_text(job->arena, job->now));
    for (int i = 0; i < SUBJECT_COUNT; i++) {
        buffer_printf(out, "\"%ss\":[", SUBJECTS[i].noun);
        FOR_EACH (finding, all[i]) print_finding(job, &SUBJECTS[i], finding, out);
        close_with(out, "],");
    }
    buffer_text(out, "\"in_progress\":[");
    if (access_monitors_all(job)) activity_each(&job->firn->journal, print_activity_json, out);
    close_with(out, "]}\n");
}

int64_t status_print(Job *job, bool json, Buffer *out) {
    Findings all[SUBJECT_COUNT];
    int64_t troubles = 0;
    for (int i = 0; i < SUBJECT_COUNT; i++) {
        all[i] = SUBJECTS[i].survey(job);
        FOR_EACH (finding, all[i]) troubles += finding->trouble != NULL;
    }
    troubles += is_blind(job, all);
    (json ? print_json : print_tables)(job, all, troubles, out);
    return troubles;
}

TEXT_FILE(overview) {
    status_print(job, false, out);
    return true;
}

TEXT_FILE(overview_json) {
    status_print(job, true, out);
    return true;
}
