// The history of alerts' runs. Failures stick to the connection.
#pragma once

#include "store/run_history.h"

typedef struct {
    int64_t alert, scheduled, completed;
    RunState state;
    const char *origin;
    const char *condition_id, *action_id; // of the queries; NULL or empty for one that did not run
    int64_t error_code;
    const char *error_message;
} AlertRecord;

void alert_record_add(const Catalog *catalog, const AlertRecord *run); // and deletes that alert's expired ones

RecordCursor alert_records_between(const Catalog *catalog, int64_t start, int64_t end); // the newest first
bool alert_record_next(RecordCursor *cursor, AlertRecord *run);
