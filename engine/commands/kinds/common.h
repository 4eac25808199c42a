// What the descriptors of the kinds have at hand.
#pragma once

#include "base/syntax/lexer.h"
#include "base/syntax/parser.h"
#include "commands/describe/show.h"
#include "commands/statement/ddl.h"
#include "commands/transfer/export.h"
#include "session/access.h"
#include "session/option.h"

// table.c, for the kinds that are like tables.
void table_parse_create(Parser *p, CreateStatement *s);
Value table_attribute(Job *job, const Object *table, const char *column);
bool alter_column_comment(Execution *execution, Object *object); // or else as alter_common()

// routine.c, for the kinds that have parameters and a body.
const Table *routine_declare(Job *job, const CreateStatement *s, const Object *object);
bool routine_check_expression(Job *job, const Table *signature);
void routine_dependencies(Job *job, const Object *routine, Dependencies *out);

// task.c, for the kinds that are started and suspended.
void suspend_for_new_owner(Job *job, const Object *object);
void suspend_when_undropped(Job *job, const Object *object);
ExportPlan export_note_started(Export *export, const Object *object);

// network.c, for the account and users: checks a NETWORK_POLICY that is among the options.
bool network_policy_settle(Job *job, const Object *holder, const Options *given);

// stage.c, for the kinds that name a URL.
void export_note_url(Export *export, const Object *object, const char *url);
