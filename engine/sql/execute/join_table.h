// The right rows of a join, in memory, and the search for a left row's partners among them.
// Only the job's thread may call.
#pragma once

#include "sql/execute/operator.h"

typedef struct JoinTable JoinTable;

JoinTable *join_table_new(Operator *join, Layout right);
void join_table_clear(JoinTable *table); // and frees its memory
size_t join_table_memory(const JoinTable *table);
int join_table_count(const JoinTable *table);

// A key that cannot be computed raises no error by itself, since the condition might never have come to it. Its row is
// compared with every row of the other side instead.
typedef enum { KEY_FAILED, KEY_NULL, KEY_KNOWN, KEY_NEW } KeyOutcome;

// Adds the right row in the slots. The outcome is that of the first lookup, and `values` gets its keys.
KeyOutcome join_table_add(JoinTable *table, Value *values);
// Computes a side's keys from the slots, and gives KEY_KNOWN if they can match.
KeyOutcome join_keys(Operator *join, JoinPairs keys, bool right, Value *values, Buffer *out);

void join_table_seek(JoinTable *table); // for the left row in the slots
Step join_table_next(JoinTable *table); // puts its next partner in the slots
