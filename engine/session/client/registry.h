// The statements that are running, and the last thousand that have ended, by query id. Any thread may call.
//
// A statement's lasting id holds the version that it ended with (session/job.h), so it has a provisional id while it
// runs. The registry finds it by either.
#pragma once

#include "session/job.h"
#include "store/run_history.h"

enum { RECENT_QUERIES = 1000, QUERY_TEXT_SIZE = 4096 };

typedef struct {
    RunRecord run; // with the start of its text
    char provisional_id[QUERY_ID_SIZE];
    Authority current;
    StatementKind kind;
    ObjectKind object; // of CREATE, else KIND_COUNT
    int64_t began;     // on time_steady()
} QueryInfo;

// A running statement. It belongs to the thread that runs it, and lies on that thread's stack.
typedef struct RunningQuery {
    QueryInfo info;
    Waiter *waiter;
    struct RunningQuery *next;
} RunningQuery;

typedef struct Registry Registry;

Registry *registry_new(void);
void registry_free(Registry *registry);

// A NULL id makes one.
void registry_start(Job *job, RunningQuery *query, const Statement *statement, Text sql, const char *provisional_id);
void registry_replace_text(Job *job, RunningQuery *query, Text sql);
void registry_hide_variables(Job *job); // takes the values out of the SET statements of its session so far
void registry_end(Job *job, RunningQuery *query, const char *id, int64_t rows); // the id is NULL if it failed

QueryInfo *registry_find(Registry *registry, Arena *arena, const char *id); // a copy, or NULL
QueryInfo *query_copy(Arena *arena, const QueryInfo *query);
bool registry_cancel(Registry *registry, const char *id); // false unless it is running

// Visits the running statements, and then those that have ended, newest first. `visit` must take no lock.
void registry_each(Registry *registry, void (*visit)(const QueryInfo *query, void *context), void *context);
