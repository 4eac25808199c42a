// Reads and writes the table `deliveries`.
#include "store/delivery_record.h"

#include "store/parts.h"
#include "store/records.h"

void delivery_record_add(Db *db, const DeliveryRecord *delivery) {
    RECORD_PUT(db, DELIVERIES, INT(store_next_id(db->store, DELIVERIES)), STR(delivery->root), STR(delivery->path),
               STR(delivery->temporary), STR(delivery->stamp), INT(delivery->inode));
}

void delivery_record_delete(Db *db, int64_t id) {
    RECORD_REMOVE(db, DELIVERIES, INT(id));
}

bool delivery_record_exists(Db *db, const char *root, const char *path) {
    return RECORDS_EXIST(db, DELIVERIES, "root = ? AND path = ? AND temporary NOT NULL", STR(root), STR(path));
}

RecordCursor delivery_records(Db *db) {
    return RECORDS_WHERE(db, DELIVERIES, BY_KEY, "true");
}

bool delivery_record_next(RecordCursor *cursor, DeliveryRecord *delivery) {
    const DbQuery *query = records_next(cursor);
    if (!query) return false;
    *delivery = (DeliveryRecord){.id = db_int(query, 0),
                                 .root = db_string(query, 1),
                                 .path = db_string(query, 2),
                                 .temporary = db_string(query, 3),
                                 .stamp = db_string(query, 4),
                                 .inode = db_int(query, 5)};
    return true;
}
