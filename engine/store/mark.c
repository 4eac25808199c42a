// Reads and writes the rows of the table `marks`.
#include "store/mark.h"

#include "store/db.h"

#define SELECT_MARK                                                                                                    \
    "SELECT version, time, wall, last_row, last_undo, row_count, inserted, updated, deleted, nonce FROM marks WHERE "  \
    "object = ? AND "

static Mark read_mark(const Catalog *catalog, const char *sql, int64_t table, int64_t bound) {
    SCOPED_QUERY(q, catalog->db, sql, INT(table), INT(bound));
    if (!db_next(&q)) return (Mark){0};
    return (Mark){db_int(&q, 0), db_int(&q, 1), db_int(&q, 2), db_int(&q, 3), db_int(&q, 4),
                  db_int(&q, 5), db_int(&q, 6), db_int(&q, 7), db_int(&q, 8), db_int(&q, 9)};
}

Mark mark_at(const Catalog *catalog, int64_t table, int64_t version) {
    return read_mark(catalog, SELECT_MARK "version <= ? ORDER BY version DESC LIMIT 1", table, version);
}

// A commit's time is in whole milliseconds. Within one, the machine's finer time tells before from after.
Mark mark_at_time(const Catalog *catalog, int64_t table, int64_t time) {
    return read_mark(
        catalog,
        SELECT_MARK
        "time <= ?2 AND NOT (?2 > time AND ?2 < wall AND wall < time + 2000000) ORDER BY version DESC LIMIT 1",
        table, time);
}

Mark mark_after(const Catalog *catalog, int64_t table, int64_t version) {
    return read_mark(catalog, SELECT_MARK "version > ? ORDER BY version LIMIT 1", table, version);
}

Mark mark_made_by(const Catalog *catalog, int64_t table, int64_t after, int64_t nonce) {
    const char *sql =
        "SELECT version FROM marks WHERE object = ? AND version > ? AND nonce = ? ORDER BY version LIMIT 1";
    return mark_at(catalog, table, DB_RUN(catalog->db, sql, INT(table), INT(after), INT(nonce)));
}

void mark_save(const Catalog *catalog, int64_t table, Mark mark) {
    Write *write = catalog->write;
    assert(write);
    assert(mark.row_count <= mark.last_row || catalog->db->failure.code); // row ids are never reused
    DB_RUN(catalog->db, "REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INT(table), INT(write->version),
           INT(mark.time), INT(time_wall()), INT(mark.last_row), INT(mark.last_undo), INT(mark.row_count),
           INT(mark.inserted), INT(mark.updated), INT(mark.deleted), INT(write->nonce));
    ids_add(&write->arena, &write->tables, table);
}
