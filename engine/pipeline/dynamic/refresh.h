// What the files of dynamic/ share. The job must be writing.
#pragma once

#include "pipeline/dynamic/dynamic.h"
#include "sql/bind/materialized.h"
#include "sql/delta/delta.h"
#include "store/run_history.h"

enum { FAILURE_LIMIT = 5 };

// A table's query or DML, bound in a job of its own.
typedef struct {
    Job job;
    const Object *table;
    struct Refreshing link;
    const Statement *statement;
    Binder *binder;
    Relation relation; // of a query
    IdList sources;
} Definition;

void definition_start(Definition *definition, Job *outer, const Object *table, const struct Refreshing *reader);
void definition_finish(Definition *definition);
bool definition_bind(Definition *definition, bool describing);
bool definition_choose_mode(Definition *definition);
bool definition_set_columns(Definition *definition); // gives the table its query's columns
bool definition_run_dml(Definition *definition, const char *text);
void definition_link(Definition *definition);
void definition_save_offset(Definition *definition, int64_t version); // up to which it has read its sources

typedef struct {
    RunState state;
    RefreshAction action;
    const char *reason;
    Error error;
    int64_t inserted, deleted; // an update is one of each
    int64_t elapsed;
    int refreshed; // tables, with those above it
} Outcome;

// maintain.c. The definition has been bound.
Rel *definition_stored_rows(Definition *definition, const Table *table); // its query, in the types of the columns
bool definition_is_unchanged(Definition *definition); // since the last refresh, and its sources' history reaches there

// One table's own refresh, once those above it are done. The definition has been bound for describing.
bool maintain(Definition *definition, Outcome *outcome);

// Refreshes the tables at one data timestamp, each after those that it reads, and gives the outcome of the last.
// It is part of some work that claims its locks (session/locking.h), and is false only if that cannot go on. A refresh
// that failed has its error in the outcome.
bool refresh_together(Job *job, IdList tables, RunOrigin origin, Outcome *outcome);

// The same for a job that has written nothing yet. `choose` gives the tables, and is called again if the job has to
// wait for their locks. If there are none, `outcome` is left as it is.
typedef IdList ChooseTables(Job *job, int64_t id);
bool refresh_chosen(Job *job, ChooseTables *choose, int64_t id, RunOrigin origin, Outcome *outcome);

// Makes the table hold `added` in place of `removed`, or of all its rows if that is NULL, changing as few as it can.
// Both end with the rows' identities. Of all its rows, those whose ids are in `kept` stay, if that is not NULL.
// If it lacks one of `removed`, it fails as INCONSISTENT before it has changed any.
bool reconcile(Job *job, Table *table, const Rows *removed, const Rows *added, const Rows *kept, Outcome *outcome);

// frozen.c. The rows belong to the job, and are NULL after an error.
bool frozen_applies(Definition *definition);
bool frozen_check(Definition *definition);
Rows *frozen_leave_out(Definition *definition, const Table *table, Rows *rows); // which start with the table's columns
Rows *frozen_row_ids(Definition *definition, const Table *table);

// materialized.c
void materializations_committed(Firn *firn, const Catalog *catalog, const Write *write);
void materializations_plan_all(Firn *firn, const Catalog *catalog);

bool scheduler_is_off(const Catalog *catalog, int64_t table);
void scheduler_switch(const Catalog *catalog, int64_t table, bool on);
bool initializes_on_create(const Catalog *catalog, int64_t table);
IdList dynamic_sources(const Catalog *catalog, int64_t table); // the dynamic tables that it reads
// As dynamic_suspender(), for many tables. `clear` has those that are known to have none.
const Object *find_suspender(const Catalog *catalog, const Object *table, Map *clear);
void suspend_because(Job *job, const Object *table, Suspension reason);

void history_add_refresh(Job *job, const Object *table, RunOrigin origin, const Outcome *outcome);
void history_add_description(Job *job, const Object *table, const char *trigger);
