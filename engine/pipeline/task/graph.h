// A task graph as the catalog has it. A task with no relatives is a graph of one.
#pragma once

#include "base/syntax/parse.h"
#include "store/state.h"
#include "store/table.h"

enum { GRAPH_LIMIT = 1000, RELATIVES_LIMIT = 100 };

typedef struct {
    const Object *object;
    const char *body, *condition;
    bool started;
    Indexes parents, children;
} Task;

// In an order in which parents come before children, with the finalizer last.
typedef struct {
    LIST(Task) tasks;
    int finalizer; // or -1
    bool cyclic;
    int roots;
} Graph;

// All the tasks that are connected to `task` in any way, or with `alone` only that one.
Graph graph_load(const Catalog *catalog, const Object *task, bool alone);

// What has been learnt of a graph is kept, so that adding a new task beneath others need not load it all again.
void graph_survey(const Catalog *catalog, const Graph *graph);
bool graph_admit_leaf(const Catalog *catalog, const Object *leaf);     // true if it is known to be within the limits
void graph_forget_surveys(const Catalog *catalog, const Object *task); // after any other change of its links

bool task_is_root(const Catalog *catalog, int64_t task);
const Object *task_root(const Catalog *catalog, const Object *task);
Overlap task_overlap(const Catalog *catalog, int64_t root); // by either of the options for it
const char *task_uuid(Arena *arena, const Object *task);

// What a WHEN depends on, by its parse tree.
typedef struct {
    Names streams;      // that it asks SYSTEM$STREAM_HAS_DATA about
    bool computes_name; // it also asks about a stream whose name is not a literal
    bool is_one_stream; // it is one call of that function, and nothing else
    bool branches;      // it asks how other tasks ended, so it is evaluated even if they did not succeed
} Condition;

Condition condition_read(Arena *arena, const char *text); // the text is NULL if there is no WHEN
Objects task_streams(const Catalog *catalog, const Object *task, const Condition *condition); // those that exist
