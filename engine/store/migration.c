// The changes wait in the temporary tables `rewritten` and `added`.
#include "store/migration.h"

#include "store/db.h"

void migration_start(Db *db) {
    db_script(db, "CREATE TEMP TABLE rewritten(object, key, old, new, PRIMARY KEY (object, key));"
                  "CREATE TEMP TABLE added(object INTEGER, key TEXT, value TEXT, PRIMARY KEY (object, key))");
}

RecordCursor stored_sql_all(const Catalog *catalog) {
    const char *sql = "SELECT object, key, 0, value FROM properties"
                      " WHERE key IN ('body', 'condition', 'dml', 'frozen', 'computed')"
                      " UNION ALL SELECT object, NULL, id, fallback FROM columns WHERE fallback IS NOT NULL";
    return (RecordCursor){.committed = db_query(catalog->db, sql, NULL)};
}

bool stored_sql_next(RecordCursor *cursor, StoredSql *sql) {
    DbQuery *query = &cursor->committed;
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

#define NEW_VALUE                                                                                                      \
    "coalesce((SELECT new FROM rewritten r WHERE (r.object, r.key, old) = (p.object, p.key, value)), value)"
#define NEW_FALLBACK                                                                                                   \
    "coalesce((SELECT new FROM rewritten r WHERE (r.object, r.key, old) = (c.object, id, fallback)), fallback)"

// A grant that was passed on differed from the others in its grantor alone: a role that has the grant option, and does
// not control the object (session/grants.h). store/grant.h says what `future` is to hold.
#define CONTROLLER                                                                                                     \
    "(SELECT c.owner FROM objects o, objects c WHERE o.id = g.object AND c.id = iif(EXISTS"                            \
    " (SELECT 1 FROM main.properties WHERE object = o.parent AND key = 'WITH MANAGED ACCESS'), o.parent, o.id))"
#define NEW_FUTURE                                                                                                     \
    "iif(future = 0 AND grantor <> grantee AND grantor <> " CONTROLLER " AND EXISTS"                                   \
    " (SELECT 1 FROM main.grants o WHERE (o.object, o.privilege, o.grantee) = (g.object, g.privilege, g.grantor)"      \
    " AND o.future <= 0 AND o.grantable), -grantor, future)"

void migration_finish(Db *db) {
    db_script(db, "UPDATE properties AS p SET value = " NEW_VALUE " WHERE object IN (SELECT object FROM rewritten);"
                  "UPDATE columns AS c SET fallback = " NEW_FALLBACK " WHERE object IN (SELECT object FROM rewritten);"
                  "UPDATE grants AS g SET future = " NEW_FUTURE ";"
                  "INSERT INTO properties SELECT * FROM added;"
                  "DROP TABLE rewritten; DROP TABLE added");
}
