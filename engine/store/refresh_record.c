// Reads and writes the tables `refreshes` and `descriptions`.
#include "store/refresh_record.h"

#include "store/db.h"

#define SELECT_REFRESHES                                                                                               \
    "SELECT object, state, code, message, query_id, data_time, ended, target, statistics, action, reason,"             \
    " origin, lag FROM refreshes "

void refresh_record_add(const Catalog *catalog, const RefreshRecord *refresh) {
    DB_RUN(catalog->db, "INSERT INTO refreshes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           INT(refresh->table), STR(RUN_STATES[refresh->state]), STR(refresh->code), STR(refresh->message),
           STR(refresh->query_id), INT(refresh->data_time), INT(refresh->ended), INT(refresh->target),
           STR(refresh->statistics), STR(refresh->action), STR(refresh->reason), STR(refresh->trigger),
           INT(refresh->lag_seconds));
}

RecordCursor refresh_records_of(const Catalog *catalog, int64_t table) {
    return OPEN_RECORDS(catalog, SELECT_REFRESHES "WHERE object = ? ORDER BY id DESC", INT(table));
}

RecordCursor refresh_records_search(const Catalog *catalog, int64_t table, int64_t start, int64_t end,
                                    bool errors_only) {
    return OPEN_RECORDS(catalog,
                        SELECT_REFRESHES "WHERE ? IN (0, object) AND data_time BETWEEN ? AND ?"
                                         " AND (NOT ? OR state <> 'SUCCEEDED') ORDER BY id DESC",
                        INT(table), INT(start), INT(end), INT(errors_only));
}

bool refresh_record_next(RecordCursor *cursor, RefreshRecord *refresh) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *refresh = (RefreshRecord){.table = db_int(query, 0),
                               .state = run_state_parse(db_string(query, 1)),
                               .code = db_string(query, 2),
                               .message = db_string(query, 3),
                               .query_id = db_string(query, 4),
                               .data_time = db_int(query, 5),
                               .ended = db_int(query, 6),
                               .target = db_int(query, 7),
                               .statistics = db_string(query, 8),
                               .action = db_string(query, 9),
                               .reason = db_string(query, 10),
                               .trigger = db_string(query, 11),
                               .lag_seconds = db_int(query, 12)};
    return true;
}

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
