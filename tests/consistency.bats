# A dynamic table that is wrong does not stay hidden. The tests make one so behind the daemon's back.
load helper

dynamic() { sql "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = $1 AS $2;"; }
numbers() { sql 'CREATE TABLE t (k INT, n INT); INSERT INTO t VALUES (1, 10), (1, 11), (2, 20);'; }

# tamper SQL: runs it on the store, with # for the id of d.
tamper() {
  firnfs_unmount
  in_store "${1//#/$(in_store "SELECT id FROM objects WHERE name = 'D' AND NOT dropped")}"
  firnfs_mount
}

# falsify DML: runs it while d passes for an ordinary table.
falsify() {
  tamper 'UPDATE objects SET kind = 3 WHERE id = #'
  sql "$1;"
  tamper 'UPDATE objects SET kind = 14 WHERE id = #'
}

is_reported() {
  run "$FIRNFS" check "$STORE"
  is "$status ${lines[0]}" '1 firnfs: dynamic table MAIN.PUBLIC.D differs from its query at its data time'
}

# is_rebuilt CAUSE ROWS: by its next refresh. A build with assertions stops instead, once it has logged the cause.
is_rebuilt() {
  local refresh='ALTER DYNAMIC TABLE d REFRESH;'
  if grep -q 'a dynamic table is inconsistent' "$FIRNFS"; then
    run sql "$refresh"
    cd / && fusermount3 -uz "$MNT" && firnfs_mount
    sql 'DROP DYNAMIC TABLE d;'
  else
    sql "$refresh"
    query 'SELECT * FROM d ORDER BY 1, 2;' "$2"
    is "$(jq -rs '.[0].REFRESH_ACTION' dynamic_tables/d/history.jsonl)" REINITIALIZE
  fi
  grep -q "dynamic table D is inconsistent, and is rebuilt: $1" log
  rm "$STORE/messages"
}

@test "check compares a table with its query at its data time, and not as the sources are now" {
  numbers
  for mode in INCREMENTAL FULL; do
    dynamic $mode 'SELECT k, SUM(n) n FROM t GROUP BY k'
    sql 'UPDATE t SET n = n + 1; INSERT INTO t VALUES (3, 30);'
    "$FIRNFS" check "$STORE"
    falsify 'UPDATE d SET n = -1 WHERE k = 2'
    is_reported
    sql 'DROP DYNAMIC TABLE d;'
  done
}

@test "check knows the order in which a refresh takes rows, and the time that it read" {
  numbers
  dynamic INCREMENTAL "SELECT a.k, LISTAGG(b.n) n FROM t a JOIN t b USING (k) WHERE CURRENT_DATE() > '2000-01-01' GROUP BY 1"
  echo 'advance 2 hours' >ctl
  "$FIRNFS" check "$STORE"
  falsify "UPDATE d SET n = '10101111' WHERE k = 1"
  is_reported
  sql 'DROP DYNAMIC TABLE d;'
}

@test "check compares a query that cannot be followed, and passes over one that is not deterministic" {
  numbers
  sql 'CREATE DYNAMIC TABLE drawn TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT RANDOM() r FROM t;'
  dynamic FULL 'WITH r (k, n) AS (SELECT * FROM t UNION ALL SELECT k + 1, n FROM r WHERE k < 3) SELECT * FROM r'
  "$FIRNFS" check "$STORE"
  falsify 'UPDATE d SET n = 0 WHERE k = 3'
  is_reported
  sql 'DROP DYNAMIC TABLE d;'
}

@test "a refresh that would delete a row that is not there rebuilds the table" {
  numbers
  dynamic INCREMENTAL 'SELECT k, n FROM t'
  falsify 'UPDATE d SET n = 0'
  sql 'DELETE FROM t WHERE n = 10;'
  is_rebuilt 'a row that is to be deleted is not there' '1,11 2,20'
}

@test "a refresh that would make a count negative rebuilds the table" {
  numbers
  dynamic INCREMENTAL 'SELECT k, COUNT(*) n FROM t GROUP BY k'
  tamper 'DELETE FROM memos WHERE object = # AND part > 0'
  sql 'DELETE FROM t WHERE n = 10;'
  is_rebuilt 'a count would be negative' '1,1 2,1'
}
