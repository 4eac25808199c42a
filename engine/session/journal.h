// The `log`, the counters behind `metrics`, and the work in progress. Any thread may call.
//
// The log is also written to two plain files in the store, which take turns. They are not in the database, since a
// failure must be told when that is locked or failing.
#pragma once

#include "base/text.h"
#include "base/waiter.h"

typedef enum {
    COUNT_COMMITS,
    COUNT_STATEMENTS,
    COUNT_FAILED_WRITES,
    COUNT_ROWS_LOADED,
    COUNT_BYTES_LOADED,
    COUNT_BYTES_READ,
    COUNT_RUNS_SUCCEEDED,
    COUNT_RUNS_FAILED,
    COUNT_RUNS_SKIPPED,
    COUNT_ALERTS_SUCCEEDED,
    COUNT_ALERTS_FAILED,
    COUNT_REFRESHES,
    COUNT_REFRESHES_FAILED,
    COUNTER_COUNT,
} Counter;

enum { JOURNAL_LINES = 1000 };

// Long work in progress, for `firnfs status`. Its owner updates `rows` and `bytes`.
typedef struct Activity {
    char label[120];
    int64_t started, session; // the session is 0 unless it is a statement
    _Atomic int64_t rows, bytes;
    struct Activity *next;
} Activity;

typedef struct {
    _Atomic int64_t counters[COUNTER_COUNT];
    Mutex mutex;
    char *lines[JOURNAL_LINES];
    size_t written;
    bool to_stderr;
    char *path; // of the newer file; NULL if none is written
    int file, lines_in_file;
    Activity *activities;
} Journal;

void journal_init(Journal *journal);
void journal_open(Journal *journal, const char *store, bool writable); // reads what earlier mounts have left
void journal_free(Journal *journal);
void journal_add(Journal *journal, int64_t time, const char *format, ...) PRINTF(3, 4);
void journal_failure(Journal *journal, int64_t time, const char *where, const Error *error);
void journal_print(Journal *journal, int64_t *next,
                   Buffer *out); // the lines from that number on, which then moves past them

void activity_start(Journal *journal, Activity *activity, int64_t session, Text label);
void activity_end(Journal *journal, Activity *activity);
void activity_each(Journal *journal, void (*visit)(const Activity *activity, void *context), void *context);
