// Reads and writes the table `descriptions`.
#include "store/description.h"

#include "store/db.h"

void description_record_add(const Catalog *catalog, const DescriptionRecord *description) {
    DB_RUN(catalog->db, "UPDATE descriptions SET valid_to = ? WHERE object = ? AND NOT valid_to",
           INT(description->valid_from), INT(description->table));
    DB_RUN(catalog->db, "INSERT INTO descriptions VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?)", INT(description->table),
           STR(description->inputs), STR(description->lag_type), INT(description->lag_seconds), STR(description->query),
           INT(description->valid_from), STR(description->scheduling_state), STR(description->triggers));
}

RecordCursor description_records_between(const Catalog *catalog, int64_t start, int64_t end) {
    return OPEN_RECORDS(catalog,
                        "SELECT object, inputs, lag_type, lag, query, valid_from, valid_to, state, origin"
                        " FROM descriptions WHERE valid_from <= ? AND (NOT valid_to OR valid_to > ?)"
                        " ORDER BY object, rowid",
                        INT(end), INT(start));
}

bool description_record_next(RecordCursor *cursor, DescriptionRecord *description) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *description = (DescriptionRecord){.table = db_int(query, 0),
                                       .inputs = db_string(query, 1),
                                       .lag_type = db_string(query, 2),
                                       .lag_seconds = db_int(query, 3),
                                       .query = db_string(query, 4),
                                       .valid_from = db_int(query, 5),
                                       .valid_to = db_int(query, 6),
                                       .scheduling_state = db_string(query, 7),
                                       .triggers = db_string(query, 8)};
    return true;
}
