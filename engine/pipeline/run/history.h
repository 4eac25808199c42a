// Lists runs as the rows of a table function, of a view of ACCOUNT_USAGE, or of a history file.
//
// A history declares its columns, and this module finds its runs, filters and counts them, and decides who sees which.
// The job must be reading.
#pragma once

#include "sql/bind/disclosure.h"
#include "sql/plan/function.h"
#include "store/run_history.h"

// Columns are declared as a table, which has each one's name, as fields_parse() reads it, beside its value:
//
//   #define COLUMNS(X) X("NAME", value_string(entry->name)) X("SCHEDULED_TIME:t", value_time(run->scheduled))
#define COLUMN_NAME(name, value) name " "
#define COLUMN_VALUE(name, value) value,
#define NAMES_OF(columns) columns(COLUMN_NAME)
#define ROW_OF(columns) ((Value[]){columns(COLUMN_VALUE)})
#define ADD_ROW(listing, columns) rows_add((listing)->out, ROW_OF(columns), (listing)->job->error)

enum { USUAL_RESULTS = 100, MOST_RESULTS = 10000 }; // for RESULT_LIMIT

// The object that some runs are of, and its names. For a task, they are those that were recorded.
typedef struct {
    const Object *object; // NULL if the job may not see its runs
    const char *name, *schema, *database, *qualified;
} RunSubject;

// A run that the job may see.
typedef struct {
    const RunRecord *run;
    const RunRecord *graph; // of a task or a graph
    RunSubject of;
    const char *error; // as much of the run's message as the job may read
    Arena *arena;      // for the text of its row
} RunEntry;

typedef struct Listing Listing;

typedef struct {
    RunKind kind;
    const char *columns;
    bool (*add)(Listing *listing, const RunEntry *entry); // its row
    bool (*plan)(Listing *listing);                       // offers the runs that are still to come, if it has any
} History;

struct Listing {
    Job *job;
    const History *history;
    Rows *out;
    RunSearch search;              // the history gives its kind
    int64_t limit;                 // 0 for none
    bool planned;                  // it starts with the runs that are still to come
    const char *database, *schema; // these and the next are NULL for any
    const char *prefix;            // of the qualified name
    void *context;                 // the history's own
    Map subjects;                  // by object, while it runs
};

// Read the arguments that histories share. Those that are NULL leave the listing as it is.
bool listing_read_limit(Listing *listing, const Value *limit);
void listing_read_times(Listing *listing, const Value args[2]); // a start and an end
bool listing_read_range(Listing *listing, const Value args[3]); // those, and RESULT_LIMIT
void listing_read_errors_only(Listing *listing, const Value *flag);
const char *name_argument(Job *job, const Value *name); // as an identifier if it is one; NULL for NULL

bool listing_run(Listing listing);
Rows *listing_rows(Listing listing); // for a file: it makes `out`, and gives that, or NULL

// For History.plan. `graph` is as in RunEntry.
bool listing_offer_planned(Listing *listing, const RunRecord *run, const RunRecord *graph);

// A task, alert or dynamic table shows its runs to those who may monitor it, and only a task does once it is dropped.
// Whoever may list loads sees each, but for its counts and errors (ingest/stage/load_history.c).
RunSubject run_subject(Job *job, RunKind kind, int64_t object);
