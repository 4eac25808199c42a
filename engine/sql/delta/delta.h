// The change of a query's result, given the changes of its tables. Streams on views and dynamic tables both use it.
//
// Every row of a result has an identity: a table row's id, the identities that a join paired, a group's keys. The
// change between two moments is a set of old rows to remove and a set of new rows to add. Both hold only rows that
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

// Rows hold the query's columns and then their identity, as BINARY. They belong to the job.
Rows *delta_whole(Delta *delta); // at the span's end; this starts the owner's totals, which must be empty
bool delta_sides(Delta *delta, Rows *sides[2]); // and brings the owner's memos up to date
bool delta_is_exhausted(const Delta *delta);    // delta_sides() failed because too little was kept; start again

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
