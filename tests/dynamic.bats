load helper

# dynamic NAME LAG QUERY [OPTIONS]
dynamic() { sql "CREATE OR ALTER DYNAMIC TABLE $1 TARGET_LAG = $2 WAREHOUSE = w ${4:-} AS $3;"; }
holds() { is "$(tail -n +2 "dynamic_tables/$1/rows.csv" | sort | paste -sd' ')" "$2"; }
refresh() { echo refresh >"dynamic_tables/$1/ctl"; }
status_has() { grep -qx -- "$2" "dynamic_tables/$1/status" || { cat "dynamic_tables/$1/status" && false; }; }

# past TABLE COLUMN: of its refreshes, oldest first.
past() { jq -r ".$2" "dynamic_tables/$1/history.jsonl" | tac | paste -sd' '; }

numbers() { sql 'CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 10), (1, 20), (2, 30);'; }

@test "a table is refreshed when its lag has passed, and has nothing to do if nothing changed" {
  numbers
  dynamic d "'10 minutes'" 'SELECT k, SUM(v) total FROM t GROUP BY k'
  echo 1,5 >>tables/t/rows.csv
  echo 'advance 9 minutes' >ctl
  holds d '1,30 2,30'
  status_has d 'lag_seconds: 540'
  echo 'advance 11 minutes' >ctl
  holds d '1,35 2,30'
  is "$(past d REFRESH_ACTION)" 'INCREMENTAL INCREMENTAL NO_DATA'
  is "$(past d REFRESH_TRIGGER)" 'CREATION SCHEDULED SCHEDULED'
  status_has d 'refresh_mode: ADAPTIVE'
  remount
  echo 2,1 >>tables/t/rows.csv
  echo 'advance 10 minutes' >ctl
  holds d '1,35 2,31'
}

@test "a diamond is refreshed once, from the top, at one moment" {
  numbers
  dynamic top DOWNSTREAM 'SELECT * FROM t'
  dynamic sums DOWNSTREAM 'SELECT k, SUM(v) s FROM top GROUP BY k'
  dynamic counts "'1 minute'" 'SELECT k, COUNT(*) n FROM top GROUP BY k' 'REFRESH_MODE = FULL'
  dynamic means "'1 hour'" 'SELECT k, s / n AS mean FROM sums JOIN counts USING (k)'
  version=$(cat version)
  echo 2,60 >>tables/t/rows.csv
  query 'ALTER DYNAMIC TABLE means REFRESH; SELECT "statistics", "refreshed_dt_count" FROM TABLE(RESULT_SCAN(-1));' \
    '"{""insertedRows"":1,""copiedRows"":0,""deletedRows"":1}",4'
  holds means '1,15.000000 2,45.000000'
  is "$(cat version)" $((version + 2))
  is "$(cat dynamic_tables/sums/graph)" 'T [table]
└─ TOP [ADAPTIVE, DOWNSTREAM, SUCCEEDED]
   └─ SUMS [ADAPTIVE, DOWNSTREAM, SUCCEEDED]
      └─ MEANS [ADAPTIVE, 1 hour, SUCCEEDED]'
  is "$(grep -c -- '->' dynamic_tables/means/graph.dot)" 5
  rejected sql "ALTER DYNAMIC TABLE means SET TARGET_LAG = '30 seconds';" 'cannot be shorter than that of COUNTS'
  rejected sql "ALTER DYNAMIC TABLE top SET TARGET_LAG = '5 minutes';" 'COUNTS.*cannot be shorter than that of TOP'
  rejected sql 'CREATE OR REPLACE DYNAMIC TABLE top TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT k, k v FROM means;' \
    'cycle: TOP -> MEANS -> SUMS -> TOP'
  holds top '1,10 1,20 2,30 2,60'
}

@test "each table of a chain keeps its own lag, whatever becomes of those above it" {
  numbers
  dynamic a "'2 minutes'" 'SELECT k FROM t'
  dynamic b "'2 minutes'" 'SELECT k FROM a'
  dynamic c "'3 minutes'" 'SELECT k FROM b'
  echo 'advance 3 minutes' >ctl
  status_has c 'lag_seconds: 0'
  echo 'advance 1 minute' >ctl
  refresh b
  echo 'advance 2 minutes' >ctl
  status_has c 'lag_seconds: 0'
  sql 'ALTER DYNAMIC TABLE a SET TARGET_LAG = DOWNSTREAM;'
  echo 'advance 2 minutes' >ctl
  status_has b 'lag_seconds: 0'
  sql 'DROP DYNAMIC TABLE b;'
  echo 'advance 1 minute' >ctl
  is "$(past c STATE)" 'SUCCEEDED SUCCEEDED SUCCEEDED FAILED'
}

@test "a failed refresh keeps the rows and says why, and five on schedule suspend the table and those below" {
  numbers
  dynamic d "'1 minute'" 'SELECT k, 60 / v AS q FROM t WHERE k = 2'
  dynamic below "'1 hour'" 'SELECT q FROM d'
  echo 2,0 >>tables/t/rows.csv
  rejected dynamic_tables/below/ctl refresh 'D, which it reads, failed.*Division by zero'
  is "$(past below STATE)" 'SUCCEEDED UPSTREAM_FAILED'
  echo 'advance 4 minutes' >ctl
  status_has d 'scheduling_state: RUNNING'
  status_has d 'last_error: .*Division by zero'
  echo 'advance 2 hours' >ctl
  is "$(past d STATE)" 'SUCCEEDED SUCCEEDED FAILED FAILED FAILED FAILED FAILED FAILED'
  status_has below 'scheduling_state: SUSPENDED'
  holds d 2,2.000000
  query 'SELECT scheduling_state:reason_code::STRING FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_GRAPH_HISTORY());' \
    'SUSPENDED_DUE_TO_ERRORS UPSTREAM_SUSPENDED_DUE_TO_ERRORS'
  rejected dynamic_tables/below/ctl resume 'resume that first'
  sql 'UPDATE t SET v = 6 WHERE v = 0;'
  echo resume >dynamic_tables/d/ctl
  echo 'advance 1 hour' >ctl
  holds below '10.000000 2.000000'
}

@test "a replaced source, view or definition causes a rebuild, whose stream shows only the difference" {
  numbers
  sql 'CREATE VIEW v AS SELECT * FROM t;'
  dynamic d DOWNSTREAM 'SELECT * FROM v' 'REFRESH_MODE = INCREMENTAL'
  sql 'CREATE STREAM s ON DYNAMIC TABLE d; CREATE OR REPLACE TABLE t AS SELECT * FROM t WHERE v > 10 ORDER BY v DESC;'
  refresh d
  changes s 1,10,DELETE,false
  echo advance >streams/s/ctl
  sql 'UPDATE t SET v = 21 WHERE v = 20;'
  refresh d
  changes s '1,20,DELETE,true 1,21,INSERT,true'
  sql 'CREATE OR REPLACE VIEW v AS SELECT k, v, k + v AS w FROM t;'
  refresh d
  holds d '1,21,22 2,30,32'
  dynamic d DOWNSTREAM 'SELECT k FROM v' 'REFRESH_MODE = INCREMENTAL'
  holds d '1 2'
  is "$(past d REFRESH_ACTION)" 'INCREMENTAL REINITIALIZE INCREMENTAL REINITIALIZE REINITIALIZE'
  sql 'DROP TABLE t;'
  rejected dynamic_tables/d/ctl refresh 'table T does not exist'
  holds d '1 2'
}

@test "history is kept for a waiting table, which is rebuilt if it waits too long" {
  numbers
  dynamic d DOWNSTREAM 'SELECT k, MAX(v) FROM t GROUP BY k'
  for days in 10 20; do
    sql 'UPDATE t SET v = v + 1;'
    echo "advance $days days" >ctl
    refresh d
    actions+=" $(past d REFRESH_ACTION)"
  done
  holds d '1,22 2,32'
  is "$actions" ' INCREMENTAL REINITIALIZE'
}

@test "ADAPTIVE rebuilds when most rows changed, and a filter on the date when the date has" {
  sql 'CREATE TABLE t AS SELECT SEQ4() n, DATEADD(day, -(SEQ4() % 3), CURRENT_DATE) day FROM TABLE(GENERATOR(ROWCOUNT => 3000));'
  dynamic d DOWNSTREAM 'SELECT COUNT(*), SUM(n % 2) FROM t WHERE day >= CURRENT_DATE - 1'
  sql 'DELETE FROM t WHERE n < 3; ALTER DYNAMIC TABLE d REFRESH; UPDATE t SET n = 1; ALTER DYNAMIC TABLE d REFRESH;'
  holds d 1998,1998
  echo 'advance 1 day' >ctl
  refresh d
  holds d 999,999
  is "$(past d REFRESH_ACTION)" 'INCREMENTAL INCREMENTAL REINITIALIZE REINITIALIZE'
}

@test "schema.sql makes the same dynamic tables and streams again, and a triggered task follows them" {
  numbers
  dynamic z "'1 minute'" 'SELECT k FROM t'
  sql "CREATE DYNAMIC TABLE a (n INT, m) SCHEDULER = DISABLE WAREHOUSE = w AS SELECT k, k FROM z;
       CREATE DYNAMIC TABLE c (k INT) TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH USING (INSERT INTO SELF SELECT k FROM z CHANGES());
       CREATE VIEW v AS SELECT DISTINCT k FROM z; CREATE STREAM on_v ON VIEW v; CREATE STREAM on_z ON DYNAMIC TABLE z;
       CREATE TABLE seen (k INT);
       CREATE TASK k WAREHOUSE = w WHEN SYSTEM\$STREAM_HAS_DATA('on_v') AS INSERT INTO seen SELECT k FROM on_v; ALTER TASK k RESUME;"
  printf '1,0\n7,0\n' >>tables/t/rows.csv
  echo 'advance 1 minute' >ctl
  rows seen 7
  ddl=$(cat schema.sql)
  sql "CREATE OR REPLACE SCHEMA public; $ddl"
  is "$(grep -v "CREATE SCHEMA" schema.sql)" "$ddl"
}

@test "a stream on a view has until, follow and staleness from every table beneath" {
  numbers
  sql "CREATE TABLE names (k INT, name VARCHAR) MAX_DATA_EXTENSION_TIME_IN_DAYS = 2; INSERT INTO names VALUES (1, 'one');
       CREATE VIEW v AS SELECT name, SUM(v) FROM t JOIN names USING (k) GROUP BY name; CREATE STREAM s ON VIEW v;"
  echo 1,1 >>tables/t/rows.csv
  version=$(cat version)
  exec 4<streams/s/follow.csv
  echo 2,two >>tables/names/rows.csv
  is "$(head -n 3 <&4 | cut -d, -f1-3 | body -)" 'one,30,DELETE one,31,INSERT'
  is "$(head -n 1 <&4 | cut -d, -f1-3)" two,30,INSERT
  exec 4<&-
  is "$(cut -d, -f1-3 "streams/s/until/$version.csv" | body -)" 'one,30,DELETE one,31,INSERT'
  echo 'advance 47 hours' >ctl
  changes s 'one,30,DELETE,true one,31,INSERT,true two,30,INSERT,false'
  echo 'advance 2 hours' >ctl
  rejected sql 'SELECT * FROM s;' stale
}

@test "ORDER BY with LIMIT is rebuilt once the spare rows have gone" {
  sql "CREATE TABLE t AS SELECT SEQ4() n FROM TABLE(GENERATOR(ROWCOUNT => 60000));
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS SELECT n FROM t ORDER BY n LIMIT 2;"
  for first in 100 9000 10003 10500; do
    query "DELETE FROM t WHERE n < $first; ALTER DYNAMIC TABLE d REFRESH; SELECT n FROM d ORDER BY n;" "$first $((first + 1))"
  done
  grep -q 'rows kept for LIMIT ran out' dynamic_tables/d/history.csv
}

@test "a dynamic table's history expires, and it comes back from DROP whole" {
  sql "CREATE TABLE base (id INT, v VARCHAR); INSERT INTO base VALUES (1, 'a secret'), (2, 'b');
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT id, MAX(v) v FROM base GROUP BY id;
       DELETE FROM base WHERE id = 1; ALTER DYNAMIC TABLE d REFRESH;"
  grep -rq 'a secret' "$STORE"
  echo 'advance 2 days' >ctl && echo vacuum >ctl
  fails grep -r 'a secret' "$STORE"
  query "DROP DYNAMIC TABLE d; UNDROP DYNAMIC TABLE d; UPDATE base SET v = 'c'; ALTER DYNAMIC TABLE d REFRESH; SELECT * FROM d;" 2,c
}
