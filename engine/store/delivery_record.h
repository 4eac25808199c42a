// The changes to staged files that have been committed (ingest/stage/delivery.h).
// Failures stick to the connection.
#pragma once

#include "store/run_history.h"

typedef struct {
    int64_t id;
    const char *root, *path;
    const char *temporary; // the file that is to take the path; NULL for a removal
    const char *stamp;     // this and the inode tell the file that is to be removed
    int64_t inode;
} DeliveryRecord;

void delivery_record_add(Db *db, const DeliveryRecord *delivery);
void delivery_record_delete(Db *db, int64_t id);
bool delivery_record_exists(Db *db, const char *root, const char *path); // other than a removal

RecordCursor delivery_records(Db *db); // the oldest first
bool delivery_record_next(RecordCursor *cursor, DeliveryRecord *delivery);
