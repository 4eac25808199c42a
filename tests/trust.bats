load helper

@test "a loss of power takes nothing that was acknowledged" {
  python3 "$ROOT/tests/torture/crash.py" "$FIRNFS" power 12 1
}

@test "a write or sync that fails gives a clear error, and writing resumes" {
  python3 "$ROOT/tests/torture/faults.py" "$FIRNFS" 4
}

@test "a statement survives a failure of the store at any step" {
  python3 "$ROOT/tests/torture/steps.py" "$FIRNFS"
}

@test "a shared sync that fails tells each writer whether it committed" {
  python3 "$ROOT/tests/torture/shared_sync.py" "$FIRNFS"
}

@test "check finds damage, and leaves the store as it was" {
  source_and_copy
  sql "INSERT INTO src SELECT SEQ8(), UUID_STRING() FROM TABLE(GENERATOR(ROWCOUNT => 5000)); DELETE FROM src WHERE id = 1;"
  is "$("$FIRNFS" check "$STORE")" ok
  firnfs_unmount
  table=$(sqlite3 "$STORE/firn.db" "SELECT id FROM objects WHERE name = 'SRC'")
  finds() {
    rm -rf "$TMP/bad" && cp -r "$STORE" "$TMP/bad"
    "${@:2}"
    before=$(cksum "$TMP"/bad/*)
    run "$FIRNFS" check "$TMP/bad"
    [[ $status == 1 && $output =~ $1 ]] || { echo "$output" && false; }
    is "$(cksum "$TMP"/bad/*)" "$before"
  }
  finds 'SRC has 4998 rows' in_store "INSERT INTO recent_rows VALUES ($table, 9, x'')" "$TMP/bad"
  finds 'SRC has rows that cannot be read' in_store 'DELETE FROM segment_pages' "$TMP/bad"
  finds 'offset past' in_store 'UPDATE streams SET offset = 99' "$TMP/bad"
  finds newer in_store 'PRAGMA user_version = 99' "$TMP/bad"
  finds 'SQLite|damaged' dd if=/dev/zero of="$TMP/bad/firn.db" bs=8192 seek=4 count=1 conv=notrunc status=none
  finds damaged truncate -s 100000 "$TMP/bad/firn.db"
  fails "$FIRNFS" "$TMP/bad" "$MNT" 3>&-
  is "$(cksum "$TMP"/bad/*)" "$before"
  fails "$FIRNFS" check "$TMP/nowhere"
}

@test "safe_csv neutralises formulas, and without it CSV is exact" {
  sql "CREATE TABLE t (\"=h\" VARCHAR, n INT); INSERT INTO t VALUES ('=1+1', -1), ('@a,b', 2), ('-5', 3), ('-2+3', 4), ('\\tx', 5);"
  is "$(paste -sd' ' tables/t/rows.csv)" $'=h,N =1+1,-1 "@a,b",2 -5,3 -2+3,4 \tx,5'
  remount safe_csv
  is "$(paste -sd' ' tables/t/rows.csv)" $'\'=h,N \'=1+1,-1 "\'@a,b",2 -5,3 \'-2+3,4 \'\tx,5'
  query 'SELECT * FROM t WHERE n = -1;' "'=1+1,-1"
  is "$(jq -r '."=h"' result.jsonl)" =1+1
}

@test "hostile names and values stay text in SQL, paths, shell procedures, DOT and the log" {
  name=$'../a"\'; $(touch '$TMP$'/ran)\n\\'
  quoted=\"${name//\"/\"\"}\"
  sql "CREATE TABLE $quoted ($quoted VARCHAR); CREATE STAGE $quoted; CREATE PIPE $quoted AUTO_INGEST = TRUE AS COPY INTO $quoted;
       CREATE PROCEDURE p(v VARCHAR) RETURNS VARCHAR LANGUAGE SHELL AS \$\$printf %s \"\$V\"\$\$;
       CREATE TASK $quoted AS SELECT 1 / 0;
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT * FROM $quoted; CALL p(\$\$$name\$\$);"
  is "$(jq -j .P result.jsonl)" "$name"
  table=(tables/*) task=(tasks/*)
  echo "'); DROP TABLE d; --" >"stages/%${table[0]#tables/}/\$(id) 'a'"$'\n'.csv
  echo settle >ctl
  is "$(tail -n 1 "${table[0]}/rows.csv")" "'); DROP TABLE d; --"
  fails tee "${task[0]}/ctl" <<<execute
  is "$(grep -cv '^[0-9]\{4\}-' log)" 0
  for dot in "${task[0]}/graph.dot" dynamic_tables/d/graph.dot; do
    is "$(sed -E 's/"([^"\\]|\\.)*"//g' "$dot" | grep -c '["$]')" 0
  done
  "$FIRNFS" export "$MNT" "$TMP/out" >/dev/null
  "$FIRNFS" sql "$MNT" <"$TMP/out/load.sql" >/dev/null
  [[ ! -e $TMP/ran ]]
}

@test "past a limit the refusal is clear, under a memory cap too" {
  ldd "$FIRNFS" | grep -q 'lib[at]san' && skip 'a sanitizer needs terabytes of address space'
  firnfs_unmount
  (ulimit -d 600000 && firnfs_mount)
  cd "$MNT"
  sql 'CREATE TABLE t (v VARCHAR);'
  endless() { { printf %s "$1" && tr '\0' x </dev/zero; } | fails dd of="$2" bs=1M oflag=append conv=notrunc && error_has "$3"; }
  endless "SELECT '" sql 'statement is longer than the limit'
  endless '"' tables/t/rows.csv 'longer than the limit'
  endless '{"v": "' tables/t/rows.jsonl 'longer than the limit'
  endless '' ctl 'longer than the limit'
  rejected sql "SELECT $(printf '(%.0s' {1..300})1;" 'nest'
  rejected sql "SELECT REPEAT('x', 4000000000);" 'limit'
  mkdir sessions/{1..1000}
  fails mkdir sessions/more
  query 'SELECT 1;' 1
}


@test "a backup and an export can be made from SQL" {
  sql "CREATE TABLE t AS SELECT 7 n; SELECT FIRNFS\$BACKUP('$TMP/backup'), FIRNFS\$EXPORT('$TMP/export');"
  is "$("$FIRNFS" check "$TMP/backup")" ok
  grep 'TABLE MAIN.PUBLIC.T' "$TMP/export/schema.sql"
}
