// The database that a loader's changes come from: which of its tables they are for, where its transactions begin and
// end, and which of those have been applied already.
//
// A source marks a transaction with records of its own, as wal2json's B and C do. Debezium may only name the
// transaction in each event. Such a transaction is implied: it ends when another begins, or when the input pauses.
#pragma once

#include "base/value/rows.h"

typedef enum { TRANSACTION_NONE, TRANSACTION_IMPLIED, TRANSACTION_MARKED } SourceTransaction;

typedef struct {
    const char *target, *feed; // the names of the table that is loaded, and of its feed or NULL
    const char *table;         // "schema.table" of the changes so far, or NULL
    uint64_t position;         // in the source's log, of the last commit; 0 if none has had one

    SourceTransaction open;
    int64_t begun;  // how many transactions have
    int64_t line;   // at which the last one began
    RowsMark start; // the rows before it
    uint64_t id;    // its commit's position if it is marked, and a hash of its name if it is implied; or 0
} Upstream;

// Fails for a change of another table. Either name may be empty.
bool upstream_check_table(Upstream *upstream, Arena *arena, Text schema, Text table, Error *error);

// If a marked transaction is open, the source has started again, and what came of that one is dropped from `rows`.
bool upstream_begin(Upstream *upstream, Rows *rows, int64_t line, uint64_t position, Error *error);
bool upstream_commit(Upstream *upstream, Error *error);
bool upstream_is_replaying(const Upstream *upstream); // the open transaction has been applied before

// Before each change. `name` is its transaction's, or empty.
void upstream_note_change(Upstream *upstream, const Rows *rows, int64_t line, Text name);
void upstream_pause(Upstream *upstream); // ends an implied transaction

// As PostgreSQL writes it: 16/B374D848.
bool position_parse(Text text, uint64_t *out);
const char *position_text(Arena *arena, uint64_t position);
