// A whole store, written to a folder: for Snowflake, or as another store. Only the mounting user may ask.
#pragma once

#include "sql/plan/function.h"

// Each writes into an empty folder. `final` is the name that it will have once it is whole.
bool export_store(Job *job, const char *folder, const char *final);
bool backup_store(Job *job, const char *folder, const char *final);

// Copies the files beneath a root, hidden ones too, with their modes and times. With `linking` they are not copied but
// shared.
bool tree_copy(Job *job, const char *from, const char *to, bool linking);

extern const FunctionFamily TRANSFER_FUNCTIONS;
