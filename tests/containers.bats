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
    files=$((files + 1))
    echo 1 >"$TMP/lake/$files.csv"
    sql "UNDROP $container;"
    echo 'advance 2 hours' >ctl
    shown 'SHOW TASKS IN DATABASE d' 'DISTINCT "state", "last_suspended_reason"' suspended,SCHEMA_OR_DATABASE_DELETED
    query 'SELECT (SELECT COUNT(*) FROM d.s.ran), n FROM d.s.total;' "0,$files"
    sql "SELECT SYSTEM\$TASK_DEPENDENTS_ENABLE('d.s.root'); ALTER ALERT d.s.a RESUME;"
  done
}

@test "in a cloned schema or database, all that runs by itself waits to be resumed, and then works on the clone" {
  pipeline
  echo 1 >"$TMP/lake/before.csv"
  echo settle >ctl
  sql 'CREATE DATABASE e CLONE d; CREATE SCHEMA d.twin CLONE d.s; ALTER TASK d.s.root SUSPEND; ALTER ALERT d.s.a SUSPEND;'
  echo 10 >"$TMP/lake/meanwhile.csv"
  echo 'advance 2 hours' >ctl
  local clone
  for clone in e.s d.twin; do
    query "SELECT (SELECT COUNT(*) FROM $clone.ran), SUM(n) FROM $clone.t;" 0,1
    shown "SHOW PIPES IN SCHEMA $clone" '"name"' P
    pipe_state "$clone.p" STOPPED_CLONED
    sql "ALTER PIPE $clone.p SET PIPE_EXECUTION_PAUSED = FALSE; ALTER DYNAMIC TABLE $clone.total RESUME;
         SELECT SYSTEM\$TASK_DEPENDENTS_ENABLE('$clone.root'); ALTER ALERT $clone.a RESUME;"
  done
  echo 100 >"$TMP/lake/after.csv"
  eventually query 'SELECT SUM(n) FROM (SELECT n FROM e.s.t UNION ALL SELECT n FROM d.twin.t);' 202
  echo 'advance 1 hour' >ctl
  for clone in e.s d.twin; do
    query "SELECT what FROM $clone.ran ORDER BY 1;" 'alert child last root'
    query "SELECT n FROM $clone.total;" 101
    query "ALTER PIPE $clone.p REFRESH; SELECT SUM(n) FROM $clone.t;" 111
  done
  query 'SELECT COUNT(*) FROM d.s.ran;' 0
}

@test "a cloned task or pipe has none of its source's trouble" {
  sql "CREATE SCHEMA s; CREATE TASK k SCHEDULE = '1 minute' SUSPEND_TASK_AFTER_NUM_FAILURES = 1 AS SELECT 1 / 0; ALTER TASK k RESUME;
       CREATE TABLE t (n INT); CREATE STAGE lake URL = 'file://$TMP'; CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @lake/in/;
       DROP TABLE t;"
  echo 'advance 1 minute' >ctl
  sql 'CREATE SCHEMA twin CLONE s; DROP SCHEMA s;'
  "$FIRNFS" status --check "$MNT"
}

@test "a task that is cloned without its predecessor does not join the original graph" {
  sql "CREATE ROLE dev; GRANT ROLE dev TO ROLE accountadmin; GRANT CREATE SCHEMA, USAGE ON DATABASE main TO ROLE dev;
       CREATE SCHEMA s; CREATE TASK root AS SELECT 1; CREATE TASK child AFTER root AS SELECT 1;
       GRANT USAGE ON SCHEMA s TO ROLE dev; GRANT OWNERSHIP ON TASK child TO ROLE dev;
       USE ROLE dev; USE SECONDARY ROLES NONE; CREATE SCHEMA twin CLONE s;"
  shown 'SHOW TASKS IN SCHEMA twin' '"name", ARRAY_SIZE("predecessors")' CHILD,0
}

@test "a task's clone has its predecessors, if the same role makes it" {
  sql "CREATE TABLE ran (n INT); CREATE TASK root AS SELECT 1; CREATE TASK a AFTER root AS SELECT 1;
       CREATE TASK child AFTER root, a AS INSERT INTO ran VALUES (1); CREATE TASK twin CLONE child;"
  echo 'resume all' >tasks/root/ctl
  echo execute >tasks/root/ctl
  rows ran '1 1'
  rejected sql 'CREATE TASK late CLONE child;' 'suspend it'
  rejected sql 'ALTER TASK root SUSPEND; CREATE OR REPLACE TASK child CLONE child;' 'its own clone'
  rejected sql 'CREATE SCHEMA other; CREATE TASK far CLONE public.child;' 'one schema'
  sql "CREATE ROLE dev; GRANT ROLE dev TO ROLE accountadmin; GRANT OWNERSHIP ON ALL TASKS IN SCHEMA public TO ROLE dev;
       CREATE TASK mine CLONE child;"
  shown "SHOW TASKS LIKE 'mine'" 'ARRAY_SIZE("predecessors")' 0
}
