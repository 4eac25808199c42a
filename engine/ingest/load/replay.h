// Tells which of Debezium's events a feed has applied already. It needs the store's write connection.
//
// Debezium sends events again after a crash. Kafka keeps them in order only within a partition, so one position for the
// whole feed would skip events that are merely late. The feed keeps the position of each key's last event instead, and
// that of the last truncation. Only an event that is surely older is skipped: applying the last one again does no harm.
#pragma once

#include "store/memo.h"

// Where an event stands in PostgreSQL's log. All is 0 for an event of a snapshot, or of another database.
typedef struct {
    int64_t lsn;
    int64_t previous_commit; // the position of the commit before its own
    int64_t time;            // of its commit
} EventPosition;

typedef struct {
    Memo positions; // by key
    EventPosition truncation;
} ReplayFilter;

ReplayFilter replay_filter_open(Db *db, int64_t table, int64_t feed);

// Whether to apply the event. If so, it is noted as the last.
bool replay_filter_admit(ReplayFilter *filter, Text key, EventPosition event);
bool replay_filter_admit_truncation(ReplayFilter *filter, EventPosition event);
