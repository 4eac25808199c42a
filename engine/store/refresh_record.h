// The history of dynamic tables: their refreshes, and what each table was from one time to another.
// Failures stick to the connection.
#pragma once

#include "store/run_history.h"

typedef struct {
    int64_t table;
    RunState state;
    const char *code, *message, *query_id;
    int64_t data_time, ended, target; // the last is when it was due, or 0
    const char *statistics;           // JSON
    const char *action, *reason, *trigger;
    int64_t lag_seconds;
} RefreshRecord;

void refresh_record_add(const Catalog *catalog, const RefreshRecord *refresh);

// The newest comes first.
RecordCursor refresh_records_of(const Catalog *catalog, int64_t table);
// By data time. If `table` is 0, of all tables.
RecordCursor refresh_records_search(const Catalog *catalog, int64_t table, int64_t start, int64_t end,
                                    bool errors_only);
bool refresh_record_next(RecordCursor *cursor, RefreshRecord *refresh);

typedef struct {
    int64_t table;
    const char *inputs, *scheduling_state, *triggers; // JSON
    const char *lag_type, *query;
    int64_t lag_seconds;
    int64_t valid_from, valid_to; // the second is 0 while it holds
} DescriptionRecord;

void description_record_add(const Catalog *catalog, const DescriptionRecord *description); // it ends the one before

// Those that began by `end` and held after `start`, by table and then by age.
RecordCursor description_records_between(const Catalog *catalog, int64_t start, int64_t end);
bool description_record_next(RecordCursor *cursor, DescriptionRecord *description);
