// A table from a file. Its columns are found as the file grows, so that a bad record fails the write that brought it.
#pragma once

#include "base/format/format.h"
#include "session/job.h"

typedef struct NewTable NewTable;

NewTable *new_table_start(Format format);
void new_table_free(NewTable *table); // NULL is allowed

bool new_table_read(NewTable *table, const Spool *file, Waiter *waiter, Error *error); // what `file` has gained

// Creates a table for the text in `file`, with the types that lose nothing of it, and loads it.
bool new_table_create(NewTable *table, Job *job, const CreateStatement *create, const Spool *file);
