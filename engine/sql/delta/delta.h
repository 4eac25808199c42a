// The change of a query's result, given the changes of its tables. Streams on views and dynamic tables both use it.
//
// Every row of a result has an identity: a table row's id, the identities that a join paired, a group's keys. The
// change between two moments is the rows that went and the rows that came. These are only rows that
// the query really gave at those moments, so no expression is evaluated on values that never met.
//
// The job must be reading, and writing wherever there is an `owner`: the object under which totals and
// arrangements are kept from one call to the next. With an owner of 0, what is needed is computed again.
#pragma once

#include "sql/bind/binder.h"
#include "sql/plan/print.h"

#include <errno.h>

typedef struct Delta Delta;
typedef enum { OLD, NEW } Side;

Delta *delta_new(Binder *b, Rel *query, Span span, int64_t owner);

// What keeps the query from being maintained, such as "RANDOM" or "LIMIT", or NULL.
const char *delta_obstacle(const Delta *delta);

// What a row costs to deal with, roughly in tens of nanoseconds: to read in a scan, to set aside, and to find by a key.
enum { COST_OF_SCAN = 2, COST_OF_ROW = 20, COST_OF_SEEK = 100 };
int64_t delta_cost(const Delta *delta); // of its work so far

// Rows hold the query's columns and then their identity, as BINARY. They belong to the job.
Rows *delta_whole(Delta *delta); // at the span's end; this starts the owner's totals, which must be empty

// The rows that went and those that came. It brings the owner's memos up to date. It gives up if it would cost more
// than `budget`, or if too little was kept, and the memos must then be started again.
bool delta_sides(Delta *delta, int64_t budget, Rows *sides[2]);
const char *delta_gave_up(const Delta *delta); // why, or NULL

// What was kept contradicts the changes, which is a fault of firnfs or damage to the store. Gives false.
enum { INCONSISTENT = ENOTRECOVERABLE };
bool fail_inconsistent(Job *job, const char *how);

// The rows at the span's start, computed from the tables alone. The owner must be 0.
Rows *delta_whole_before(Delta *delta);

// As a stream shows them: in order of identity, and followed by the BOOLEANs `inserted` and `updated`.
Rows *delta_changes(Delta *delta);

// Makes the indexes that finding changes needs. The job must be writing.
bool delta_add_indexes(Delta *delta);

void delta_explain(Delta *delta, PlanLines *lines); // how its changes are found
