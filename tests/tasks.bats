load helper

# ticks START SCHEDULE DURATION: the UTC times at which a task runs.
ticks() {
  echo "set-clock $1" >ctl
  sql "CREATE OR REPLACE TABLE ticks (at TEXT);
       CREATE OR REPLACE TASK k SCHEDULE = '$2' AS INSERT INTO ticks VALUES (TO_CHAR(SYSDATE(), 'MM-DD/HH24:MI')); ALTER TASK k RESUME;"
  echo "advance $3" >ctl
  body tables/ticks/rows.csv
}

@test "cron has ranges, steps and L, skips a missing hour and repeats a doubled one" {
  is "$(ticks 2030-01-01 'USING CRON 10-50/20 0 L FEB * UTC' '90 days')" '02-28/00:10 02-28/00:30 02-28/00:50'
  is "$(ticks 2030-04-01 'USING CRON 0 9 1 * 5L UTC' '31 days')" '04-01/09:00 04-26/09:00 05-01/09:00'
  is "$(ticks 2030-11-02 'USING CRON 30 1 * * * America/New_York' '2 days')" '11-02/05:30 11-03/05:30 11-03/06:30'
  is "$(ticks 2031-03-08 'USING CRON 30 2 * * * America/New_York' '3 days')" '03-08/07:30 03-10/06:30'
}

@test "an interval counts from the resume, and missed runs are not made up" {
  is "$(ticks '2030-01-01 00:07' '10 M' '25 minutes')" '01-01/00:17 01-01/00:27'
  echo 'set-clock 2030-01-02' >ctl
  remount
  grep -qx 'next_run: 2030-01-02 00:07:00.000 +0000' tasks/k/status
  is "$(states k)" 'SUCCEEDED SUCCEEDED'
}

@test "bad definitions are refused" {
  rejected sql "CREATE TASK k SCHEDULE = 'USING CRON 61 * * * * UTC' AS SELECT 1;" 'cron minute'
  rejected sql "CREATE TASK k SCHEDULE = 'USING CRON 0 0 30 2 * UTC' AS SELECT 1;" 'no date'
  rejected sql "CREATE TASK k WAREHOUSE = w USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE = 'SMALL' AS SELECT 1;" serverless
  rejected sql "CREATE TASK k SERVERLESS_TASK_MIN_STATEMENT_SIZE = 'LARGE' USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE = 'SMALL' AS SELECT 1;" 'in order'
  rejected sql 'CREATE TASK k WHEN (SELECT TRUE) AS SELECT 1;' 'WHEN takes only'
  is "$(ls tasks)" ''
}

@test "a triggered task runs at once, repeats an unconsumed stream after 30 seconds, and keeps an idle one fresh" {
  source_and_copy
  sql "CREATE TASK k WAREHOUSE = w WHEN SYSTEM\$STREAM_HAS_DATA('s') AS SELECT 1; ALTER TASK k RESUME;"
  echo 'advance 20 days' >ctl
  echo 1,a >>tables/src/rows.csv
  echo 'advance 29 seconds' >ctl
  is "$(states k)" SUCCEEDED
  echo 'advance 1 second' >ctl
  is "$(states k)" 'SUCCEEDED SUCCEEDED'
  sql 'ALTER TASK k SUSPEND; ALTER TASK k MODIFY AS INSERT INTO copy SELECT id, v FROM s; ALTER TASK k RESUME;'
  echo 2,b >>tables/src/rows.csv
  echo settle >ctl
  rows copy '1,a 2,b'
}

@test "a row that arrives as a trigger is checked does not put off the next run" {
  source_and_copy
  # The idle streams make each check long, so that a row arrives during the one that follows each run.
  sql "CREATE TABLE still (n INT); $(seq -f 'CREATE STREAM idle%g ON TABLE still;' 100)
       CREATE TASK k WAREHOUSE = w WHEN SYSTEM\$STREAM_HAS_DATA('s') $(seq -f "OR SYSTEM\$STREAM_HAS_DATA('idle%g')" 100)
       AS INSERT INTO copy SELECT id, v FROM s; ALTER TASK k RESUME;"
  for id in {1..100}; do
    echo "$id,x" >>tables/src/rows.csv
    for _ in {1..20}; do (($(<tables/copy/count) < id)) || break; done
  done
  echo settle >ctl
  is "$(cat tables/copy/count)" 100
}

@test "a run that falls due during another is skipped, and a timeout fails a run" {
  sql "CREATE TASK k SCHEDULE = '1 MINUTE' AS CALL SYSTEM\$WAIT(100); ALTER TASK k RESUME; EXECUTE TASK k;"
  eventually grep -q EXECUTING tasks/k/history.csv
  echo 'advance 0 seconds' >ctl 2>/dev/null 3>&- &
  waiting=$!
  echo cancel >tasks/k/ctl
  wait "$waiting"
  is "$(states k)" CANCELLED
  sql "ALTER TASK k SUSPEND; ALTER TASK k SET USER_TASK_TIMEOUT_MS = 50;"
  rejected tasks/k/ctl execute timeout
  sql "ALTER TASK k SET SCHEDULE = '1 SECOND' USER_TASK_TIMEOUT_MS = 0; ALTER TASK k RESUME;"
  remount clock=real
  eventually grep -q 'SKIPPED.*still going' tasks/k/history.csv
  is "$(grep -c EXECUTING tasks/k/history.csv)" 1
}

@test "TASK_HISTORY filters, and keeps a week where ACCOUNT_USAGE keeps a year" {
  sql "CREATE TASK good SCHEDULE = '24 HOURS' AS SELECT 1; CREATE TASK bad AS SELECT 1 / 0; ALTER TASK good RESUME;"
  echo 'advance 400 days' >ctl
  rejected tasks/bad/ctl execute 'Division by zero'
  query 'SELECT name, error_code FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(ERROR_ONLY => TRUE));' BAD,100051
  query "SELECT state FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(TASK_NAME => 'good', RESULT_LIMIT => 2));" 'SCHEDULED SUCCEEDED'
  query 'SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(SCHEDULED_TIME_RANGE_END => CURRENT_TIMESTAMP));' 9
  query 'SELECT COUNT(*) FROM SNOWFLAKE.ACCOUNT_USAGE.TASK_HISTORY;' 367
}

@test "a serverless task that is quick moves down in size, to its minimum" {
  sql "CREATE TASK k SCHEDULE = '1 HOUR' SERVERLESS_TASK_MIN_STATEMENT_SIZE = 'SMALL' AS SELECT 1; ALTER TASK k RESUME;"
  echo 'advance 8 hours' >ctl
  is "$(awk -F, 'NR > 1 { print $NF }' tasks/k/history.csv | uniq -c | xargs)" '5 SMALL 3 MEDIUM'
}

@test "kill -9 loses no acknowledged row, repeats none, and fails the run that it cut off" {
  source_and_copy
  sql "CREATE TASK mover WAREHOUSE = w WHEN SYSTEM\$STREAM_HAS_DATA('s') AS INSERT INTO copy SELECT id, v FROM s; ALTER TASK mover RESUME;
       CREATE TABLE pause AS SELECT 100 AS seconds; CREATE TABLE ends (n INT); CREATE TASK slow AS SELECT SYSTEM\$WAIT(seconds) FROM pause;
       CREATE TASK fin FINALIZE = slow AS INSERT INTO ends VALUES (1); ALTER TASK fin RESUME; EXECUTE TASK slow;"
  eventually grep -q EXECUTING tasks/slow/history.csv
  for round in 1 2 3 4 5; do
    daemon=$("$FIRNFS" "$STORE" "$TMP" 2>&1 | grep -o '[0-9]*$')
    for id in $(seq $((round * 7))); do echo "$((round * 100 + id)),x" >>tables/src/rows.csv; done
    kill -9 "$daemon"
    eventually bash -c "! cat version"
    remount
  done
  echo 'advance 1 minute' >ctl
  query 'SELECT COUNT(*), COUNT(DISTINCT id) FROM copy;' 105,105
  grep -q 'FAILED.*interrupted' tasks/slow/history.csv
  rows ends 1
  sql 'UPDATE pause SET seconds = 0;'
  echo retry >tasks/slow/ctl
  is "$(states slow)" 'FAILED SUCCEEDED'
}

@test "a triggered task wakes for a stream that is made later, however its name is spelt" {
  sql <<'SQL'
CREATE TABLE src (n INT); CREATE TABLE copy LIKE src;
CREATE TASK k WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('\x73') AS INSERT INTO copy SELECT n FROM s;
ALTER TASK k RESUME; CREATE STREAM s ON TABLE src; INSERT INTO src VALUES (1);
CREATE TASK computed WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('s' || '') AS SELECT 1;
SQL
  echo 'advance 1 minute' >ctl
  rows copy 1
  rejected sql 'ALTER TASK computed RESUME;' 'string literal'
}

@test "runs that fell due while the store was not mounted are recorded once, as one skipped run" {
  echo "set-clock $(date -u -d '100 hours ago - 30 minutes' +%FT%TZ)" >ctl
  sql "CREATE TASK hourly SCHEDULE = '1 hour' AS SELECT 1; ALTER TASK hourly RESUME;
       CREATE TASK cron SCHEDULE = 'USING CRON 0 2 * * * UTC' AS SELECT 1; ALTER TASK cron RESUME;
       CREATE TASK off SCHEDULE = '1 hour' AS SELECT 1;"
  echo 'advance 1 hour' >ctl
  remount clock=real
  echo settle >ctl
  remount clock=real
  echo settle >ctl
  is "$(states hourly)/$(states off)" 'SUCCEEDED SKIPPED/'
  grep -q 'SKIPPED.*not running: 99 run' tasks/hourly/history.csv
  grep -q 'task CRON SKIPPED: firnfs was not running: [45] run' log
}
