// The changes wait in the temporary tables `rewritten` and `added`.
#include "store/migration.h"

#include "store/db.h"

bool migration_start(Db *db) {
    if (DB_RUN(db, "PRAGMA user_version") >= 7) return false;
    db_script(db, "CREATE TEMP TABLE rewritten(object, key, old, new, PRIMARY KEY (object, key));"
                  "CREATE TEMP TABLE added(object INTEGER, key TEXT, value TEXT, PRIMARY KEY (object, key))");
    return true;
}

RecordCursor stored_sql_all(const Catalog *catalog) {
    return OPEN_RECORDS(catalog,
                        "SELECT object, key, 0, value FROM properties"
                        " WHERE key IN ('body', 'condition', 'dml', 'frozen', 'computed')"
                        " UNION ALL SELECT object, NULL, id, fallback FROM columns WHERE fallback IS NOT NULL");
}

bool stored_sql_next(RecordCursor *cursor, StoredSql *sql) {
    DbQuery *query = &cursor->query;
    if (!db_next(query)) return false;
    *sql = (StoredSql){db_int(query, 0), db_string(query, 1), db_int(query, 2), db_string(query, 3)};
    return true;
}

void migration_rewrite(Db *db, const StoredSql *sql, const char *text) {
    DB_RUN(db, "INSERT INTO rewritten VALUES (?, ?, ?, ?)", INT(sql->object),
           sql->key ? STR(sql->key) : INT(sql->column), STR(sql->text), STR(text));
}

void migration_replace_fingerprint(Db *db, const char *before, const char *after) {
    DB_RUN(db,
           "INSERT INTO rewritten SELECT object, key, value, ltrim(replace(' ' || value, ?1, ?2)) FROM properties "
           "WHERE key = 'definitions' AND instr(' ' || value, ?1) "
           "ON CONFLICT DO UPDATE SET new = ltrim(replace(' ' || new, ?1, ?2))",
           STR(before), STR(after));
}

void migration_add_property(Db *db, int64_t object, const char *key, const char *value) {
    DB_RUN(db, "INSERT INTO added VALUES (?, ?, ?)", INT(object), STR(key), STR(value));
}

// The text is compared, since a mount beside a reader may have changed it meanwhile.
#define NEW_VALUE                                                                                                      \
    "coalesce((SELECT new FROM rewritten r WHERE (r.object, r.key, old) = (p.object, p.key, value)), value)"
#define NEW_FALLBACK                                                                                                   \
    "coalesce((SELECT new FROM rewritten r WHERE (r.object, r.key, old) = (c.object, id, fallback)), fallback)"

void migration_finish(Db *db, bool read_only) {
    if (read_only)
        db_script(db,
                  "CREATE TEMP VIEW properties AS SELECT object, key, " NEW_VALUE " AS value FROM main.properties p "
                  "UNION ALL SELECT * FROM added;"
                  "CREATE TEMP VIEW columns AS SELECT object, id, name, type, not_null, " NEW_FALLBACK
                  " AS fallback, start, step, next, comment FROM main.columns c");
    else
        db_script(db,
                  "UPDATE properties AS p SET value = " NEW_VALUE " WHERE object IN (SELECT object FROM rewritten);"
                  "UPDATE columns AS c SET fallback = " NEW_FALLBACK " WHERE object IN (SELECT object FROM rewritten);"
                  "INSERT INTO properties SELECT * FROM added;"
                  "DROP TABLE rewritten; DROP TABLE added");
}
