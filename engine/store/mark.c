// Reads and writes the rows of the table `marks`.
#include "store/mark.h"

#include "store/records.h"

static Mark mark_of(const DbQuery *q) {
    return (Mark){db_int(q, 1), db_int(q, 2), db_int(q, 3), db_int(q, 4), db_int(q, 5),
                  db_int(q, 6), db_int(q, 7), db_int(q, 8), db_int(q, 9), db_int(q, 10)};
}

Mark mark_committed(Db *db, int64_t table) {
    SCOPED_QUERY(query, db,
                 "SELECT object, version, time, wall, last_row, last_undo, row_count, inserted, updated, deleted, nonce"
                 " FROM marks WHERE object = ? ORDER BY version DESC LIMIT 1",
                 INT(table));
    return db_next(&query) ? mark_of(&query) : (Mark){0};
}

// A pending mark counts from the last committed one, which is another whenever somebody else has changed the table.
static Mark moved_by(Mark mark, Mark committed, int sign) {
    mark.last_row += sign * committed.last_row;
    mark.last_undo += sign * committed.last_undo;
    mark.row_count += sign * committed.row_count;
    return mark;
}

static Mark first_mark(const Catalog *catalog, RecordOrder order, const char *condition, const DbArgument *arguments) {
    SCOPED_RECORDS(marks, records_where(catalog->db, MARKS, order, condition, arguments));
    const DbQuery *record = records_next(&marks);
    Mark mark = record ? mark_of(record) : (Mark){0};
    return mark.version < PROVISIONAL ? mark : moved_by(mark, mark_committed(catalog->db, arguments[0].n), 1);
}

Mark mark_at(const Catalog *catalog, int64_t table, int64_t version) {
    return first_mark(catalog, BY_KEY_DESCENDING, "object = ? AND version <= ?",
                      DB_ARGUMENTS(INT(table), INT(version)));
}

// A commit's time is in whole milliseconds. Within one, the machine's finer time tells before from after.
Mark mark_at_time(const Catalog *catalog, int64_t table, int64_t time) {
    return first_mark(catalog, BY_KEY_DESCENDING,
                      "object = ?1 AND version < ?3 AND time <= ?2"
                      " AND NOT (?2 > time AND ?2 < wall AND wall < time + 2000000)",
                      DB_ARGUMENTS(INT(table), INT(time), INT(PROVISIONAL)));
}

Mark mark_after(const Catalog *catalog, int64_t table, int64_t version) {
    return first_mark(catalog, BY_KEY, "object = ? AND version > ?", DB_ARGUMENTS(INT(table), INT(version)));
}

Mark mark_made_by(const Catalog *catalog, int64_t table, int64_t after, int64_t nonce) {
    return first_mark(catalog, BY_KEY, "object = ? AND version > ? AND nonce = ?",
                      DB_ARGUMENTS(INT(table), INT(after), INT(nonce)));
}

void mark_save(const Catalog *catalog, int64_t table, Mark mark) {
    Write *write = catalog->write;
    assert(write);
    assert(mark.row_count <= mark.last_row || catalog->db->failure.code); // row ids are never reused
    if (write->scratch) mark = moved_by(mark, mark_committed(catalog->db, table), -1);
    RECORD_PUT(catalog->db, MARKS, INT(table), INT(write->version), INT(mark.time), INT(time_wall()),
               INT(mark.last_row), INT(mark.last_undo), INT(mark.row_count), INT(mark.inserted), INT(mark.updated),
               INT(mark.deleted), INT(write->nonce));
    ids_add(&write->arena, &write->tables, table);
}
