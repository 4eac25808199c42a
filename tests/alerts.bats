load helper

# alert CONDITION [OPTIONS]: a started alert, which notes each time that it fires.
alert() {
  sql "CREATE TABLE t AS SELECT 0 n; CREATE TABLE fired (n INT);
       CREATE ALERT a SCHEDULE = '1 minute' ${2:-} IF (EXISTS ($1)) THEN INSERT INTO fired VALUES (1); ALTER ALERT a RESUME;"
}

trouble() { is "$("$FIRNFS" status --json "$MNT" | jq -r '.trouble[] | .kind + " " + .name + " is " + .trouble')" "$1"; }

@test "an alert is never run as a task, after a remount or a change of its schema" {
  alert '(SELECT TRUE FROM t)'
  remount
  sql "ALTER SCHEMA public SET COMMENT = 'changed';"
  echo 'advance 2 minutes' >ctl
  sql 'ALTER ALERT a SUSPEND;'
  echo 'advance 2 minutes' >ctl
  rows fired '1 1'
  query 'SELECT COUNT(*) FROM snowflake.account_usage.task_history;' 0
}

@test "a failing alert is trouble until it succeeds, and is in the metrics" {
  alert 'SELECT 1 / n FROM t'
  echo 'advance 2 minutes' >ctl
  trouble 'alert a is failing'
  "$FIRNFS" status "$MNT" | grep -qi 'alert a is failing: .*division by zero'
  is "$(grep -E '^firnfs_alert_(runs_failed|failures|trouble)' metrics | paste -sd' ')" \
    'firnfs_alert_runs_failed_total 2 firnfs_alert_failures{alert="a"} 2 firnfs_alert_trouble{alert="a"} 1'
  sql 'UPDATE t SET n = 1;'
  echo 'advance 1 minute' >ctl
  trouble ''
  is "$("$FIRNFS" status --json "$MNT" | jq -c '.alerts[] | [.state, .last_run, .failures]')" '["started","TRIGGERED",0]'
}

@test "an alert that its failures suspended is trouble, and one that was suspended by hand is not" {
  alert 'SELECT 1 / n FROM t' 'SUSPEND_ALERT_AFTER_NUM_FAILURES = 2'
  echo 'advance 3 minutes' >ctl
  trouble 'alert a is suspended by failures'
  sql 'ALTER ALERT a RESUME;'
  trouble 'alert a is failing'
  sql 'ALTER ALERT a SUSPEND;'
  trouble ''
}

@test "an alert on new data sees the row that comes after its table's history has expired, and keeps none of that" {
  sql "CREATE TABLE t (n INT); CREATE TABLE seen (n INT);
       CREATE ALERT a IF (EXISTS (SELECT n FROM t))
         THEN INSERT INTO seen SELECT n FROM TABLE(RESULT_SCAN(SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID()));
       ALTER ALERT a RESUME; INSERT INTO t VALUES (1);"
  echo settle >ctl
  sql 'UPDATE t SET n = 9;'
  echo 'advance 2 days' >ctl
  is "$(in_store "SELECT COUNT(*) FROM marks WHERE object = (SELECT id FROM objects WHERE name = 'T')")" 1
  sql 'INSERT INTO t VALUES (2);'
  echo settle >ctl
  rows seen '1 2'
}

@test "an alert's history ends a week before its last run, however long ago that was" {
  sql "CREATE ALERT a SCHEDULE = '60 MINUTE' IF (EXISTS (SELECT 1 / 0)) THEN SELECT 1; EXECUTE ALERT a;"
  echo 'advance 30 days' >ctl
  is "$(body alerts/a/history.csv)" ''
  grep -qx 'firnfs_alert_failures{alert="a"} 1' metrics
  sql 'EXECUTE ALERT a;'
  echo 'advance 1 minute' >ctl
  grep -qx 'firnfs_alert_failures{alert="a"} 1' metrics
}
