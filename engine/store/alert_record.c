// Reads and writes the table `alert_runs`.
#include "store/alert_record.h"

#include "store/db.h"

void alert_record_add(const Catalog *catalog, const AlertRecord *run) {
    DB_RUN(catalog->db,
           "DELETE FROM alert_runs WHERE alert = ?1"
           " AND id < (SELECT id FROM alert_runs WHERE alert = ?1 AND scheduled >= ?2 ORDER BY id LIMIT 1)",
           INT(run->alert), INT(runs_kept_since(ALERT_RUNS, run->completed)));
    DB_RUN(catalog->db, "INSERT INTO alert_runs VALUES (NULL, ?, ?, ?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?)",
           INT(run->alert), STR(run->origin), INT(run->scheduled), INT(run->completed), STR(RUN_STATES[run->state]),
           STR(run->condition_id), STR(run->action_id), INT(run->error_code), STR(run->error_message));
}

RecordCursor alert_records_between(const Catalog *catalog, int64_t start, int64_t end) {
    return OPEN_RECORDS(catalog,
                        "SELECT alert, scheduled, completed, state, origin, condition_id, action_id, error_code,"
                        " error_message FROM alert_runs WHERE scheduled BETWEEN ? AND ? ORDER BY id DESC",
                        INT(start), INT(end));
}

bool alert_record_next(RecordCursor *cursor, AlertRecord *run) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *run = (AlertRecord){.alert = db_int(query, 0),
                         .scheduled = db_int(query, 1),
                         .completed = db_int(query, 2),
                         .state = run_state_parse(db_string(query, 3)),
                         .origin = db_string(query, 4),
                         .condition_id = db_string(query, 5),
                         .action_id = db_string(query, 6),
                         .error_code = db_int(query, 7),
                         .error_message = db_string(query, 8)};
    return true;
}
