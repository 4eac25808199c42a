// The statements about tasks, and their rules. The job must be writing, except to show.
#pragma once

#include "session/execution.h"
#include "session/object.h"
#include "sql/plan/function.h"

bool task_define(Execution *execution, const Creation *made);
bool task_alter(Execution *execution, Object *task);
bool task_prepare_drop(Job *job, const Object *task, Position at);
void task_cloned(Job *job, const Object *copy); // with its schema: it is suspended, and has never run
bool task_resume(Job *job, const Object *task);
bool task_resume_all(Job *job, const Object *task); // it and all beneath it

// The runs of one task, newest first, with TASK_HISTORY's columns.
Rows *task_history(Job *job, const Object *task);

const char *task_predecessors_json(Job *job, int64_t task);

extern const FunctionFamily TASK_FUNCTIONS, TASK_HISTORY_FUNCTIONS, NOTIFICATION_FUNCTIONS;
