// Where SQLite calls back: the evaluator, the aggregates, and the virtual tables that read a RowSource.
// Each call's first argument is the address of its Site.
#pragma once

#include "sql/function.h"

enum { NARROW_SOURCE = 32 }; // the columns of the table `source`; `wide_source` has COLUMN_LIMIT

typedef struct Site {
    Job *job;
    Expr *expr;   // with EXPR_SLOT for each leaf; an aggregate's call
    Exprs leaves; // what SQLite passes
    Value *slots;
    Arena scratch; // for one call
    Arena loaded;  // the slots that `load` copied
    Db *db;

    RowSource *source;
    Exprs args;
    struct Site *next;
} Site;

void bridge_register(Db *db);
void bridge_register_sources(sqlite3 *handle);

// Makes the job's error the connection's, which ends the query.
void site_fail(Site *site);

// SQLite's own pointer values do not survive the buffering of a window, so the address is bound as an integer.
static inline Site *site_of(sqlite3_value *address) {
    return (Site *)(intptr_t)sqlite3_value_int64(address); // NOLINT(performance-no-int-to-ptr)
}
