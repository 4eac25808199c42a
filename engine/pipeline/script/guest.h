// What procedures and functions in a child process share. guest.c describes the messages.
#pragma once

#include "pipeline/script/child.h"

bool guest_start(Job *job, const Procedure *procedure, Child *child);         // the child is to be freed in any case
void guest_add_definition(Job *job, Buffer *out, const Procedure *procedure); // the first message, but for its brace
void guest_add_fields(Job *job, Buffer *out, const char *key, Fields fields, const Value *values);
void guest_add_value(Job *job, Buffer *out, Type type, const Value *value);
void guest_send(Job *job, Child *child, Buffer *line); // closes its brace
bool guest_misspoke(Job *job, const char *what);       // fails: the child sent that, against the protocol
