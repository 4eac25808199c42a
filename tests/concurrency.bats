load helper

@test "close() acknowledges a commit, even in a process that has the file open twice" {
  source_and_copy
  python3 - <<'PYTHON'
import os
held = os.open("tables/src/rows.csv", os.O_WRONLY | os.O_APPEND)
os.fstat(held)
with open("tables/src/rows.csv", "a") as file:
    file.write("1,a\n")
    file.flush()
    with open("sql", "w") as sql:
        sql.write("CREATE OR REPLACE TABLE src LIKE copy;")
    try:
        file.close()
    except OSError:
        raise SystemExit(0)
raise SystemExit("the commit failed, and close() did not")
PYTHON
  rows src ''
}

@test "writers that share syncs each get their own version" {
  source_and_copy
  writers=()
  for writer in {1..12}; do
    for i in {1..25}; do cat <<<"$((writer * 100 + i)),x" >>tables/src/rows.csv; done 3>&- &
    writers+=($!)
  done
  wait "${writers[@]}"
  query 'SELECT COUNT(DISTINCT id) FROM s;' 300
  is "$(grep -c ',1,0,0,' tables/src/versions.csv)" 300
}

@test "a large load that has begun to insert gives way to other writers, and is still all or nothing" {
  sql 'CREATE TABLE t (n INT, v VARCHAR); CREATE TABLE other (n INT);'
  seq -f '%.0f,some text to take up room' 100000 >"$TMP/rows"
  exec 5>>tables/t/rows.csv
  cat "$TMP/rows" >&5
  sql 'ALTER SESSION SET LOCK_TIMEOUT = 0; INSERT INTO other VALUES (1);'
  is "$(cat tables/t/count)" 0
  cat "$TMP/rows" >&5
  exec 5>&-
  cat "$TMP/rows" >>tables/t/rows.csv
  sql 'ALTER SESSION SET LOCK_TIMEOUT = 0; UPDATE t SET v = v; INSERT INTO other VALUES (2);'
  echo bad,row >>"$TMP/rows"
  fails tee -a tables/t/rows.csv <"$TMP/rows"
  sql 'CREATE STAGE inbox;'
  cp "$TMP/rows" stages/inbox/b
  head -n 100000 "$TMP/rows" | tee stages/inbox/a >stages/inbox/c
  sql 'COPY INTO t FROM @inbox/c; COPY INTO t FROM @inbox ON_ERROR = SKIP_FILE;'
  query 'SELECT COUNT(*), SUM(n) FROM t;' 500000,25000250000
  "$FIRNFS" check "$STORE"
}

@test "a backup taken beside writers, unloads and an open transaction is one moment" {
  source_and_copy
  sql "CREATE STAGE o FILE_FORMAT = (COMPRESSION = NONE); INSERT INTO src VALUES (0, 'x'); COPY INTO @o/0 FROM (SELECT id FROM s);"
  for i in {1..60}; do
    echo "$i,x" >>tables/src/rows.csv
    echo "COPY INTO @o/$i FROM (SELECT id FROM s);" >streams/s/consume
  done 3>&- &
  eventually test -e stages/o/5_0_0_0.csv
  "$FIRNFS" backup "$MNT" "$TMP/copy"
  wait $!
  mkdir sessions/open
  echo "BEGIN; INSERT INTO copy VALUES (1, 'uncommitted');" >sessions/open/sql
  (cd "$TMP" && "$FIRNFS" backup mnt later)
  fails "$FIRNFS" backup "$MNT" "$TMP/copy"
  fails "$FIRNFS" backup "$MNT" "$MNT/stages/o/copy"
  for STORE in "$TMP/copy" "$TMP/later"; do
    "$FIRNFS" check "$STORE"
    remount
    is "$({ cat stages/o/* && firnfs_rows 'SELECT id FROM s'; } | sort -n)" "$(firnfs_rows 'SELECT id FROM src ORDER BY id')"
    rows copy ''
  done
}

@test "kill -9 at random moments loses and repeats nothing" {
  python3 "$ROOT/tests/torture/crash.py" "$FIRNFS" kill 12 1
}
