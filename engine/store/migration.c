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

// A grant that was passed on differed from the others in its grantor alone: a role that has the grant option, and does
// not control the object (session/grants.h). store/grant.h says what `future` is to hold.
#define CONTROLLER                                                                                                     \
    "(SELECT c.owner FROM objects o, objects c WHERE o.id = g.object AND c.id = iif(EXISTS"                            \
    " (SELECT 1 FROM main.properties WHERE object = o.parent AND key = 'WITH MANAGED ACCESS'), o.parent, o.id))"
#define NEW_FUTURE                                                                                                     \
    "iif(future = 0 AND grantor <> grantee AND grantor <> " CONTROLLER " AND EXISTS"                                   \
    " (SELECT 1 FROM main.grants o WHERE (o.object, o.privilege, o.grantee) = (g.object, g.privilege, g.grantor)"      \
    " AND o.future <= 0 AND o.grantable), -grantor, future)"

void migration_finish(Db *db, bool read_only) {
    if (read_only)
        db_script(db,
                  "CREATE TEMP VIEW properties AS SELECT object, key, " NEW_VALUE " AS value FROM main.properties p "
                  "UNION ALL SELECT * FROM added;"
                  "CREATE TEMP VIEW columns AS SELECT object, id, name, type, not_null, " NEW_FALLBACK
                  " AS fallback, start, step, next, comment FROM main.columns c;"
                  "CREATE TEMP VIEW grants AS SELECT grantee, object, " NEW_FUTURE " AS future, privilege, grantor,"
                  " grantable, created FROM main.grants g");
    else
        db_script(db,
                  "UPDATE properties AS p SET value = " NEW_VALUE " WHERE object IN (SELECT object FROM rewritten);"
                  "UPDATE columns AS c SET fallback = " NEW_FALLBACK " WHERE object IN (SELECT object FROM rewritten);"
                  "UPDATE grants AS g SET future = " NEW_FUTURE ";"
                  "INSERT INTO properties SELECT * FROM added;"
                  "DROP TABLE rewritten; DROP TABLE added");
}

// SQL for the number of the name that a column holds, or 0.
static const char *number_of(Arena *arena, const char *column, const char *const *names, int count) {
    const char *cases = "";
    for (int i = 0; i < count; i++)
        if (names[i]) cases = arena_printf(arena, "%s WHEN '%s' THEN %d", cases, names[i], i);
    return arena_printf(arena, "CASE %s%s ELSE 0 END", column, cases);
}

#define NUMBER_OF(column, names) number_of(&arena, column, names, COUNT_OF(names))
// A count in a refresh's JSON. If it has none, this reads the whole object, which gives 0.
#define STATISTIC(key) "CAST(ltrim(substr(statistics, instr(statistics, '" key "')), '" key "\":') AS INT)"

// The details come in the order that store/run_history.c gives them.
void migration_merge_runs(Db *db, bool read_only) {
    if (!DB_RUN(db, "SELECT 1 FROM sqlite_schema WHERE name = 'graph_runs'")) return;
    static const char *const statuses[] = {
        [RUN_SUCCEEDED] = "Loaded", [RUN_FAILED] = "Load failed", [RUN_PARTIALLY_LOADED] = "Partially loaded"};
    SCOPED_ARENA(arena);
    SCOPED_SQL(sql, &arena);
    const char *state = NUMBER_OF("state", RUN_STATES);
    sql_add(&sql, "%s",
            read_only ? "DROP TABLE runs; CREATE TEMP VIEW runs(kind, id, object, parent, name, origin, scheduled, "
                        "started, state,"
                        " completed, query_id, error_code, error_message, d1, d2, d3, d4, d5, d6, d7, d8, d9) AS"
                      : "INSERT INTO runs");
    sql_add(&sql,
            " SELECT %d, id, root, 0, name, %s, scheduled, 0, %s, completed, NULL, 0, NULL, owner, database_name,"
            " schema_name, group_id, config, attempt, graph_version, first_scheduled, next_scheduled FROM graph_runs",
            GRAPH_RUN, NUMBER_OF("origin", RUN_ORIGINS[GRAPH_RUN]), state);
    sql_add(
        &sql,
        " UNION ALL SELECT %d, id, task, graph_run, name, 0, scheduled, started, %s, completed, query_id, error_code,"
        " error_message, body, condition, size, return_value, elapsed, NULL, NULL, NULL, NULL FROM task_runs",
        TASK_RUN, state);
    sql_add(&sql,
            " UNION ALL SELECT %d, id, alert, 0, NULL, %s, scheduled, 0, %s, completed, action_id, error_code,"
            " error_message, condition_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM alert_runs",
            ALERT_RUN, NUMBER_OF("origin", RUN_ORIGINS[ALERT_RUN]), state);
    sql_add(
        &sql,
        " UNION ALL SELECT %d, id, object, 0, NULL, %s, data_time, data_time, %s, ended, query_id, CAST(code AS INT),"
        " message, %s, reason, target, lag * 1000000000, %s * 1000000, %s, %s, NULL, NULL FROM refreshes",
        REFRESH_RUN, NUMBER_OF("origin", RUN_ORIGINS[REFRESH_RUN]), state, NUMBER_OF("action", REFRESH_ACTIONS),
        STATISTIC("executionTimeMs"), STATISTIC("numInsertedRows"), STATISTIC("numDeletedRows"));
    sql_add(&sql,
            " UNION ALL SELECT %d, id, target, pipe, NULL, 0, time, time, %s, time, NULL, 0, message, path, location,"
            " size, parsed, loaded, errors, error_limit, column, line FROM loads",
            LOAD_RUN, NUMBER_OF("status", statuses));
    db_script(db, buffer_string(&sql.text));
    if (!read_only)
        db_script(db, "DROP TABLE graph_runs; DROP TABLE task_runs; DROP TABLE alert_runs; DROP TABLE refreshes;"
                      "DROP TABLE loads");
}
