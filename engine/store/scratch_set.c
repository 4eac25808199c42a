// A private SQLite database, which never commits.
#include "store/scratch_set.h"

#include "store/db.h"

bool scratch_set_open(ScratchSet *set, Error *error) {
    TRY(set->db = db_open("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error));
    db_script(set->db, "PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE keys(key PRIMARY KEY) WITHOUT ROWID");
    return db_check(set->db, error);
}

bool scratch_set_add(ScratchSet *set, Text key, Error *error) {
    DB_RUN(set->db, "INSERT OR IGNORE INTO keys VALUES (?)", BYTES(key));
    return db_check(set->db, error);
}

bool scratch_set_find(ScratchSet *set, Text key, bool *found, Error *error) {
    *found = DB_RUN(set->db, "SELECT 1 FROM keys WHERE key = ?", BYTES(key));
    return db_check(set->db, error);
}

void scratch_set_close(ScratchSet *set) {
    db_close(set->db);
}
