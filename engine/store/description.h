// What each dynamic table was, from one time to another.
// Failures stick to the connection.
#pragma once

#include "store/run_history.h"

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
bool description_record_next(RecordCursor *cursor, Arena *arena, DescriptionRecord *description);
