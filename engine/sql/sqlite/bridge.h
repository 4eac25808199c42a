// Where SQLite calls back: the evaluator, the aggregates, and the virtual tables that read a RowSource.
// Each call's first argument is the address of its Site.
// Only the job's thread may call.
#pragma once

#include "sql/plan/function.h"

// The columns of the tables `source` and `wide_source`. SQLite allows a table 2,000.
enum { NARROW_SOURCE = 32, WIDE_SOURCE = 1998 };

typedef struct Site {
    Job *job;
    Expr *expr;   // with EXPR_SLOT for each leaf; an aggregate's call
    Exprs leaves; // what SQLite passes
    Value *slots;
    Fields fields;     // of an aggregate's leaves, where they are packed
    bool deduplicated; // SQLite applies the aggregate's DISTINCT
    Arena scratch;     // for one call
    Arena loaded;      // the slots that `load` copied
    // Where subqueries are run only if the evaluation reaches them: by leaf, whether it has not been loaded.
    bool *missing;

    int64_t evaluation;
    Db *db;

    RowSource *source;
    Exprs args;
    struct Site *next;
} Site;

void bridge_register(Db *db);
void bridge_register_sources(sqlite3 *handle);
void bridge_register_aggregates(sqlite3 *handle);

// For the functions that SQLite calls.
void site_read_slots(Site *site, int first, int count, sqlite3_value **cells);
void site_finish_call(sqlite3_context *context, Site *site, bool ok, const Value *result);

// Makes the job's error the connection's, which ends the query.
void site_fail(Site *site);

// SQLite's own pointer values do not survive the buffering of a window, so the address is bound as an integer.
static inline Site *site_of(sqlite3_value *address) {
    return (Site *)(intptr_t)sqlite3_value_int64(address); // NOLINT(performance-no-int-to-ptr)
}
