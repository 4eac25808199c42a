// The checksums of the write-ahead log, in transactions that do not fit the cache.
#include "unit.h"

#include "store/checksum.h"
#include "store/db.h"

static const char SUMMARY[] = "SELECT count(*) + total(length(pad)) + total(n * rowid) FROM t";

static Db *open_database(const char *path) {
    Db *db = db_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &(Error){0});
    assert_non_null(db);
    checksum_reserve(db->handle);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    db_script(db, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA cache_size = 5;"
                  "CREATE TABLE IF NOT EXISTS t (n, pad)");
    return db;
}

static void change_rows(Db *db, uint64_t *seed) {
    DB_RUN(db,
           "WITH r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < ?) INSERT INTO t SELECT i, zeroblob(2000) "
           "FROM r",
           INT(random_next(seed) % 80));
    DB_RUN(db, "UPDATE t SET n = n + 1 WHERE rowid > (SELECT max(rowid) FROM t) - ?", INT(random_next(seed) % 60));
}

static void run_transaction(Db *db, uint64_t *seed) {
    db_script(db, "BEGIN");
    for (int step = 0; step < 3; step++) {
        db_script(db, "SAVEPOINT s");
        change_rows(db, seed);
        db_script(db, random_next(seed) % 2 ? "RELEASE s" : "ROLLBACK TO s; RELEASE s");
    }
    db_script(db, random_next(seed) % 5 ? "COMMIT" : "ROLLBACK");
}

// The last connection leaves the log as it is, so the next must recover it as after a crash.
TEST(every_commit_is_read_and_recovered_whatever_was_rolled_back) {
    SCOPED_ARENA(arena);
    Error error;
    const char *folder = mkdtemp(arena_printf(&arena, "%s/log-XXXXXX", scratch_directory()));
    for (uint64_t round = 1; round <= 60; round++) {
        uint64_t seed = round;
        const char *path = arena_printf(&arena, "%s/%d", folder, (int)round);
        Db *writer = open_database(path), *reader = open_database(path);
        for (int i = 0; i < 3; i++) run_transaction(writer, &seed);
        int64_t summary = DB_RUN(writer, SUMMARY);
        assert_int_equal(DB_RUN(reader, SUMMARY), summary);
        assert_true(db_check(writer, &error) && db_check(reader, &error));
        db_close(reader);
        db_close(writer);
        Db *recovered = open_database(path);
        assert_int_equal(DB_RUN(recovered, SUMMARY), summary);
        assert_true(db_check(recovered, &error));
        db_close(recovered);
    }
}

int test_log(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_commit_is_read_and_recovered_whatever_was_rolled_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
