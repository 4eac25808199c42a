// Reads and writes the table `deliveries`.
#include "store/delivery_record.h"

#include "store/db.h"

void delivery_record_add(Db *db, const DeliveryRecord *delivery) {
    DB_RUN(db, "INSERT INTO deliveries VALUES (?, ?, ?, ?, ?)", STR(delivery->root), STR(delivery->path),
           STR(delivery->temporary), STR(delivery->stamp), INT(delivery->inode));
}

void delivery_record_delete(Db *db, int64_t id) {
    DB_RUN(db, "DELETE FROM deliveries WHERE rowid = ?", INT(id));
}

bool delivery_record_exists(Db *db, const char *root, const char *path) {
    return DB_RUN(db, "SELECT 1 FROM deliveries WHERE root = ? AND path = ? AND temporary NOT NULL", STR(root),
                  STR(path));
}

RecordCursor delivery_records(Db *db) {
    return (RecordCursor){
        db_query(db, "SELECT rowid, root, path, temporary, stamp, inode FROM deliveries ORDER BY rowid", NULL)};
}

bool delivery_record_next(RecordCursor *cursor, DeliveryRecord *delivery) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *delivery = (DeliveryRecord){.id = db_int(query, 0),
                                 .root = db_string(query, 1),
                                 .path = db_string(query, 2),
                                 .temporary = db_string(query, 3),
                                 .stamp = db_string(query, 4),
                                 .inode = db_int(query, 5)};
    return true;
}
