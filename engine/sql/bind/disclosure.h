// What the job's role may learn of an object other than by SELECT. Whatever shows a definition, a count of rows or a
// stored error asks here, be it SHOW, a view of INFORMATION_SCHEMA, a history or a file of the mount.
// The job must be reading.
#pragma once

#include "sql/bind/fence.h"

// Only its owner may read the text of a secure object, of a procedure that runs as its owner, and of any object that
// has a credential written in it.
bool may_read_definition(Job *job, const Object *object);
// An option's value; NULL if it has a credential, and the role does not own the object.
const char *option_shown(Job *job, const Object *object, const char *name, const char *value);

// Whether it is a user's view or function whose text may read rows as it is bound: a PIVOT can name its columns after
// the values that its reader sees. So what an administrator finds of its columns is not for its owner.
bool may_be_shaped_by_rows(const Catalog *catalog, const Object *object);

// How many rows a table has, gains and loses. That takes SELECT, and ownership of its row access policy if it has one.
bool may_count_rows(Job *job, const Object *table);

bool require_rows_countable(Job *job, const Object *table);
bool may_follow_feeds(Job *job, const Object *table); // whose counts are also for those who write to them

// Records that a load has rejected, and its errors, are raw text that no policy can mask. They are for the table's
// owner, and for those whose SELECT gives every value.
bool may_read_rejects(Job *job, const Object *table);
bool require_rejects_readable(Job *job, const Object *table);

// The history and the errors of a task, alert, pipe or dynamic table.
bool may_monitor(Job *job, const Object *object);
// An error of one of its runs, which may be NULL. Only its owner sees what is confidential (base/error.h).
const char *run_error_shown(Job *job, const Object *object, const char *message);

// MONITOR EXECUTION shows that others' work failed, in the log or in QUERY_HISTORY, and not why: a routine can make a
// whole message of their data. An administrator sees all of it.
bool may_read_all_errors(Job *job);
#define REASON_WITHHELD "***"
