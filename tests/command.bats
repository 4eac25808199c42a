load helper

@test "firnfs sql prints each result, and points at an error" {
  is "$("$FIRNFS" sql "$MNT" <<<"SET x = 'é'; SELECT \$x AS a, 1.5 b" | tail -n 2)" $'A,B\né,1.5'
  is "$("$FIRNFS" sql --format table "$MNT" "SELECT 'é' AS word, 10 n, NULL x" | sed -n 4p)" '| é    | 10 | NULL |'
  run "$FIRNFS" sql "$MNT" --format=jsonl $'SELECT 1 a;\nSELECT nope; SELECT 2'
  is "$status $output" $'1 {"A":1}\nfirnfs: line 2, column 8: invalid identifier: column NOPE does not exist\n  SELECT nope; SELECT 2\n         ^'
  is "$(cat error result.csv)" ''
}

@test "on a terminal it prompts, outlives an error and keeps a history" {
  HOME=$TMP python3 - <<'PY'
import os, pty
child, terminal = pty.fork()
if not child:
    os.execv(os.environ["FIRNFS"], ["firnfs", "sql", "."])
def until(text, seen=b""):
    while text not in seen:
        seen += os.read(terminal, 4096)
    return seen
until(b"firnfs> ")
for line, prompt, shown in ((b"SELECT nope;", b"firnfs> ", b"NOPE"), (b"SELECT 6 *", b"...> ", b""), (b"7 AS n;", b"firnfs> ", b"| 42 |")):
    os.write(terminal, line + b"\n")
    assert shown in until(prompt)
os.write(terminal, b"!quit\n")
assert os.waitpid(child, 0)[1] == 0
PY
  grep -q nope "$TMP/.firnfs_history"
}

@test "status shows lag, tasks and a load in progress, and metrics count" {
  source_and_copy
  sql "CREATE TASK k SCHEDULE = '1 HOUR' AS SELECT 1; INSERT INTO src VALUES (1, 'a');"
  echo 'advance 90 seconds' >ctl
  { seq -f %g,x 3; "$FIRNFS" status "$MNT" >"$TMP/status"; } >>tables/copy/rows.csv
  grep -qE '^s +pending +[0-9]+ +90s' "$TMP/status"
  grep -qE '^k +suspended' "$TMP/status"
  grep -qE '3 rows .* loading tables/copy' "$TMP/status"
  grep -qx 'firnfs_loaded_rows_total 3' metrics
  grep -qx 'firnfs_stream_lag_seconds{stream="s"} 90' metrics
}

@test "a read-only mount reads, and neither writes nor runs tasks" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); CREATE TASK k WHEN SYSTEM\$STREAM_HAS_DATA('s') AS INSERT INTO copy SELECT id, v FROM s;"
  remount ro
  changes s 1,a,INSERT,false
  fails tee -a tables/src/rows.csv <<<2,b
  fails "$FIRNFS" sql "$MNT" 'EXECUTE TASK k'
  is "$("$FIRNFS" sql "$MNT" 'SELECT v FROM s')" $'V\na'
}

@test "a store that is in use, foreign or newer is refused untouched" {
  mkdir "$TMP/second" "$TMP/foreign"
  refused() { run "$FIRNFS" "$1" "$TMP/second" && is "$status" 1 && grep -q "$2" <<<"$output"; }
  refused "$STORE" 'already mounted, by process [0-9]'
  touch "$TMP/foreign/notes"
  refused "$TMP/foreign" 'not a firnfs store'
  firnfs_unmount
  python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("PRAGMA user_version = 99").connection.close()' "$STORE/firn.db"
  before=$(cksum "$STORE"/*)
  refused "$STORE" 'format 99, which is newer'
  is "$(cksum "$STORE"/*)" "$before"
  rm -r "$STORE" && firnfs_mount # a sound one, for the teardown to check
}

@test "SIGTERM unmounts and closes the store" {
  firnfs_unmount
  "$FIRNFS" -f "$STORE" "$MNT" 3>&- &
  daemon=$!
  eventually test -e "$MNT/README"
  sql 'CREATE TABLE t (n INT);'
  kill "$daemon"
  wait "$daemon"
  [ ! -e "$MNT/README" ] && [ ! -e "$STORE/firn.db-wal" ]
}

@test "a wrong command line exits with 2" {
  for arguments in '' '-x a b' '-o clock=slow a b' 'sql --format xml a' 'unmount'; do
    # shellcheck disable=SC2086
    run "$FIRNFS" $arguments
    is "$status" 2
  done
  "$FIRNFS" --help | grep -q '^Usage'
}
