// Event tables, and the logging that fills them.
//
// An event outlives its transaction's rollback, so it waits in a queue and is stored by a transaction of its own: at
// the end of the statement if the session is not writing by then, and otherwise as soon as the write lock is free.
#pragma once

#include "sql/plan/function.h"

typedef struct Events Events;

Events *events_new(void);
void events_free(Events *events);

Columns event_columns(Arena *arena);

// Gives the EVENT_TABLE of the account or a database its full name. The job must be writing.
bool event_table_settle(Job *job, const Object *holder);

bool event_log(Job *job, Text level, Text message, Text scope); // the job must be reading
void events_store(Firn *firn, Waiter *waiter);                  // `waiter` may be NULL

extern const FunctionFamily EVENT_FUNCTIONS;
