# What an operator sees: the log, tail -f, status, metrics and the history of statements.
load helper

troubles() {
  is "$("$FIRNFS" status --json "$MNT" | jq -r '.trouble[] | "\(.name):\(.trouble)"' | paste -sd' ')" "$1"
  if [[ $1 ]]; then fails "$FIRNFS" status --check "$MNT"; else "$FIRNFS" status --check "$MNT" >/dev/null; fi
}
metric() { is "$(awk -v name="firnfs_$1" '$1 == name { print $2 }' metrics)" "$2"; }
printed() { is "$(paste -sd' ' "$TMP/printed")" "$1"; }

@test "the log outlasts the mount, stays bounded, and goes to stderr in the foreground" {
  for n in {1..2100}; do echo "oops$n" 2>/dev/null >ctl || true; done
  remount
  is "$(wc -l <log) $(cat "$STORE"/messages* | wc -l)" '1000 1100'
  tail -n 1 log | grep -q oops2100
  firnfs_unmount
  printf 'cut short' >>"$STORE/messages"
  "$FIRNFS" -f "$STORE" "$MNT" 2>"$TMP/stderr" 3>&- &
  eventually test -e "$MNT/log"
  rejected "$MNT/ctl" again again
  is "$(cat "$TMP/stderr")" "$(tail -n 1 "$MNT/log")"
  is "$(cat "$STORE/messages")" "$(cat "$TMP/stderr")"
}

@test "tail -f follows the log and appended rows, and names the file to use for the rest" {
  source_and_copy
  echo 1,a >>tables/src/rows.csv
  tail -s 0.02 -f log >"$TMP/log" 3>&- &
  local log=$!
  tail -s 0.02 -f tables/src/rows.csv >"$TMP/printed" 2>/dev/null 3>&- &
  eventually printed 'ID,V 1,a'
  sql "INSERT INTO src VALUES (2, 'b'), (3, NULL);"
  eventually printed 'ID,V 1,a 2,b 3,'
  sql 'DELETE FROM src WHERE id = 1;'
  if wait $!; then false; fi
  error_has 'make a stream' tables/src
  fails tail -f streams/s/changes.csv
  error_has 'streams/s/follow.csv'
  fails tail -n 0 --follow=descriptor result.csv
  eventually grep -q 'streams/s/follow.csv' "$TMP/log"
  kill $log
  is "$(tail -n 1 streams/s/changes.csv | cut -d, -f1)" 3
}

@test "a task is trouble from its failure until it succeeds or is put aside" {
  sql "CREATE TABLE t (n INT); INSERT INTO t VALUES (0);
       CREATE TASK k SCHEDULE = '1 minute' SUSPEND_TASK_AFTER_NUM_FAILURES = 3 AS SELECT 1 / n FROM t; ALTER TASK k RESUME;"
  troubles ''
  echo 'advance 1 minute' >ctl
  remount
  troubles k:failing
  is "$("$FIRNFS" status "$MNT" | sed -n 3p)" TROUBLE
  echo suspend >tasks/k/ctl
  troubles ''
  echo resume >tasks/k/ctl && echo 'advance 5 minutes' >ctl
  troubles 'k:suspended by failures'
  metric 'task_last_success_timestamp_seconds{task="k"}' 0
  sql 'UPDATE t SET n = 1; ALTER TASK k RESUME;' && echo 'advance 1 minute' >ctl
  troubles ''
  metric 'task_failures{task="k"}' 0
  metric 'task_last_success_timestamp_seconds{task="k"}' "$(date -d "$(cat clock)" +%s)"
}

@test "a stream warns before it is stale, and a dynamic table when it is late or failing" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'), (2, 'b'); UPDATE src SET v = 'c' WHERE id = 1;"
  echo 'advance 11 days' >ctl
  troubles ''
  metric 'stream_backlog_rows{stream="s"}' 3
  metric 'stream_until_stale_seconds{stream="s"}' $((3 * 86400))
  echo 'advance 1 day' >ctl
  troubles 's:going stale'
  echo 'advance 3 days' >ctl
  troubles s:stale
  sql "DROP STREAM s; CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT 1 / id r FROM src;"
  echo 'advance 10 minutes' >ctl
  troubles ''
  echo suspend >dynamic_tables/d/ctl && echo 'advance 2 minutes' >ctl
  troubles d:late
  echo resume >dynamic_tables/d/ctl && sql 'INSERT INTO src (id) VALUES (0);' && echo 'advance 1 minute' >ctl
  troubles d:failing
  echo 'advance 10 minutes' >ctl
  troubles 'd:suspended by failures'
}

@test "pipes and feeds have their counts, and promtool and the server take the metrics" {
  remount clock=manual,listen=127.0.0.1:0
  sql 'CREATE TABLE "a ""b""\c" (n INT); CREATE STREAM "s""\" ON TABLE "a ""b""\c"; CREATE STAGE inbox; CREATE TASK k AS SELECT 1;
       CREATE TABLE t (n INT); CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @inbox;'
  seq 3 >stages/inbox/good.csv && echo x >stages/inbox/bad.csv && echo settle >ctl
  local feed="tables/t/feeds/\"é\\"
  mkdir "$feed" && printf '1\nx\n' >>"$feed/rows.csv"
  troubles p:failing
  "$FIRNFS" status "$MNT" | grep -q "pipe p is failing: .*bad.csv.*'x'"
  rm stages/inbox/bad.csv
  troubles ''
  is "$(jq -c '[.pipes[0] | .loaded_files, .failed_files, .rows], [.feeds[0] | .name, .lines, .rejected]' status.json | paste -sd' ')" \
    '[1,1,3] ["\"é\\",2,1]'
  promtool check metrics <"$MNT/metrics"
  local url owner
  url=$(jq -r '"http://\(.host):\(.port)/metrics"' "$STORE/connection.json")
  owner=$(jq -r '"\(.user):\(.password)"' "$STORE/connection.json")
  curl -sf --noproxy '*' -u "$owner" "$url" | grep -qx 'firnfs_pipe_rows_total{pipe="p"} 3'
  curl -sf --noproxy '*' "$url" >"$TMP/public"
  grep -q '^firnfs_version ' "$TMP/public"
  fails grep '{' "$TMP/public"
  fails curl -sf --noproxy '*' -u nobody:wrong "$url"
  firnfs_unmount
  is "$("$FIRNFS" status --json --check "$STORE" | jq '.pipes[0].rows')" 3
}

@test "statements are listed, and a running one can be cancelled" {
  local history='TABLE(INFORMATION_SCHEMA.QUERY_HISTORY())' id
  query "ALTER SESSION SET QUERY_TAG = 'mine'; CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2);
         SELECT query_type, execution_status, rows_produced, query_tag FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_SESSION(RESULT_LIMIT => 3));" \
    'SELECT,RUNNING,,mine INSERT,SUCCESS,2,mine CREATE_TABLE,SUCCESS,1,mine'
  "$FIRNFS" sql "$MNT" "USE WAREHOUSE w; CALL SYSTEM\$WAIT(100)" >/dev/null 2>&1 3>&- &
  eventually in_progress 'WAIT(100)'
  id=$(firnfs_rows "SELECT query_id FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_WAREHOUSE('w')) WHERE execution_status = 'RUNNING';")
  sql "SELECT SYSTEM\$CANCEL_QUERY('$id');"
  if wait $!; then false; fi
  query "SELECT execution_status, error_code FROM $history WHERE query_id = '$id';" FAILED_WITH_ERROR,604
  query "SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY_BY_USER('nobody'));" 0
  query "SELECT COUNT(*) FROM snowflake.account_usage.query_history WHERE query_id = '$id';" 1
  rejected sql 'SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 0));' 'from 1 to 10000'
}

@test "firnfs sql shows progress on a terminal, and nowhere else" {
  local place wait="CALL SYSTEM\\\$WAIT(1300, 'MILLISECONDS')"
  is "$(eval "'$FIRNFS' sql '$MNT' \"$wait\"" 2>&1 >/dev/null)" ''
  for place in "$MNT" "$STORE"; do
    script -qec "'$FIRNFS' sql '$place' \"$wait\"" /dev/null </dev/null >"$TMP/screen" 3>&-
    grep -q 'running for 1 s' "$TMP/screen"
    grep -q waited "$TMP/screen"
    [[ $place == "$STORE" ]] || firnfs_unmount
  done
}
