load helper

# A schema d.s with a graph, an alert, a pipe and a dynamic table, all of them started.
pipeline() {
  mkdir "$TMP/lake"
  sql "CREATE DATABASE d; CREATE SCHEMA s; CREATE TABLE t (n INT); CREATE TABLE ran (what VARCHAR);
       CREATE STAGE lake URL = 'file://$TMP/lake'; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @lake;
       CREATE STAGE inbox; CREATE PIPE internal AUTO_INGEST = TRUE AS COPY INTO t FROM @inbox;
       CREATE TASK root SCHEDULE = '1 hour' AS INSERT INTO ran VALUES ('root');
       CREATE TASK child AFTER root AS INSERT INTO ran VALUES ('child');
       CREATE TASK last FINALIZE = root AS INSERT INTO ran VALUES ('last'); SELECT SYSTEM\$TASK_DEPENDENTS_ENABLE('root');
       CREATE ALERT a SCHEDULE = '1 hour' IF (EXISTS (SELECT 1)) THEN INSERT INTO ran VALUES ('alert'); ALTER ALERT a RESUME;
       CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT SUM(n) n FROM t;"
}

# shown SHOW-STATEMENT COLUMNS WANTED
shown() { query "$1; SELECT $2 FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));" "$3"; }
pipe_state() { query "SELECT PARSE_JSON(SYSTEM\$PIPE_STATUS('$1')):executionState::TEXT;" "$2"; }

@test "UNDROP of a schema or a database brings tasks and alerts back suspended, and pipes and dynamic tables running" {
  pipeline
  local container files=0
  for container in 'SCHEMA d.s' 'DATABASE d'; do
    sql "DROP $container;"
    echo 1 >"$TMP/lake/$((++files)).csv"
    sql "UNDROP $container;"
    echo 'advance 2 hours' >ctl
    shown 'SHOW TASKS IN DATABASE d' 'DISTINCT "state", "last_suspended_reason"' suspended,SCHEMA_OR_DATABASE_DELETED
    query 'SELECT (SELECT COUNT(*) FROM d.s.ran), n FROM d.s.total;' "0,$files"
    sql "SELECT SYSTEM\$TASK_DEPENDENTS_ENABLE('d.s.root'); ALTER ALERT d.s.a RESUME;"
  done
}
