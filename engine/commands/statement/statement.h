// Runs statements. The caller holds the session.
#pragma once

#include "commands/statement/ddl.h"
#include "session/client/client.h"
#include "session/execution.h"
#include "session/object.h"
#include "sql/plan/function.h"

bool statement_execute(Request *request, Job *job, const Statement *statement); // Upcalls.execute
bool statement_describe(Job *job, const Statement *statement, Fields *out);     // for request_describe()

// One for each kind of statement. Those for DDL are called with the job writing.
bool run_query(Execution *execution);
bool run_explain(Execution *execution);
bool run_create(Execution *execution);
bool run_alter(Execution *execution);
bool run_drop(Execution *execution);
bool run_undrop(Execution *execution);
bool run_use(Execution *execution);
bool run_use_secondary(Execution *execution);
bool run_set(Execution *execution);
bool run_unset(Execution *execution);
bool run_alter_session(Execution *execution);
bool run_grant(Execution *execution);
