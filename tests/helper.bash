# Every test gets a fresh store on the manual clock, and starts in the mount's root.
ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
export FIRNFS=${FIRNFS:-$ROOT/build/firnfs} BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-180}
# shellcheck source=docs/examples/firnfs.bash
source "$ROOT/docs/examples/firnfs.bash"

prepare() {
  TMP=$BATS_TEST_TMPDIR
  export ASAN_OPTIONS=log_path=$TMP/sanitizer UBSAN_OPTIONS=log_path=$TMP/sanitizer:print_stacktrace=1
  export TSAN_OPTIONS=log_path=$TMP/sanitizer
}

setup() {
  prepare
  firnfs_mount
}

# Whatever a test did, its store must be sound, and no refresh may have had to mend a table. The daemon has no stderr,
# so a sanitizer's report is a file. A test that mounts something else sets AFTERWARD to the command that undoes it.
teardown() {
  firnfs_unmount 2>/dev/null || fusermount3 -uz "$MNT" 2>/dev/null || true
  local status=0
  "$FIRNFS" check "$STORE" >/dev/null && ! cat "$TMP"/sanitizer.* 2>/dev/null || status=1
  ! grep -s 'is inconsistent, and is rebuilt' "$STORE"/messages* || status=1
  ${AFTERWARD:-}
  return $status
}

remount() { firnfs_unmount && firnfs_mount "$@"; }
sql() { firnfs_sql "$@"; }
is() { [[ $1 == "$2" ]] || { printf 'got:  %s\nwant: %s\n' "$1" "$2" >&2 && false; }; }

# fails COMMAND...: it runs and fails, and not because the mount that the test stands in has died.
fails() {
  local status=0
  "$@" >/dev/null 2>&1 || status=$?
  ((status && status != 126 && status != 127)) || { echo "exited with $status: $*" >&2 && return 1; }
  [[ $PWD != "$MNT"* ]] || cat "$MNT/error" >/dev/null
}

# body FILE: its records on one line.
body() { tail -n +2 "$1" | paste -sd' '; }
rows() { is "$(body "tables/$1/rows.csv")" "$2"; }
changes() { is "$(sed 's/,[^,]*$//' "streams/$1/changes.csv" | body -)" "$2"; }
query() { sql "$1" && is "$(body "$MNT/result.csv")" "$2"; }
error_has() { grep -qE -- "$1" "${2:-$MNT}/error" || { echo "error lacks /$1/: $(cat "${2:-$MNT}/error")" >&2 && false; }; }

# rejected FILE TEXT PATTERN: the shell's own echo fails, and `error` says why.
rejected() {
  if echo "$2" 2>/dev/null >>"$1"; then echo "accepted: $2" >&2 && return 1; fi
  error_has "$3"
}

# states TASK: the states of its runs, oldest first.
states() {
  firnfs_rows "SELECT state FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(TASK_NAME => '$1', RESULT_LIMIT => 1000))
               WHERE state <> 'SCHEDULED' ORDER BY scheduled_time, attempt_number, completed_time" | paste -sd' '
}

# eventually COMMAND...: for what another process does in its own time.
eventually() {
  local tries
  for ((tries = 0; tries < 1500; tries++)); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.02
  done
  "$@"
}


tools_python() { "${FIRNFS_PYTHON:-$ROOT/build/tools/bin/python}" "$@"; }
in_progress() { "$FIRNFS" status "$MNT" | grep -q -- "$1"; }

# begin NAME [SQL]: a session that runs the SQL, and then opens a transaction.
begin() { mkdir "sessions/$1" && echo "${2:-}BEGIN;" >"sessions/$1/sql"; }

source_and_copy() {
  sql 'CREATE TABLE src (id INT PRIMARY KEY, v VARCHAR); CREATE TABLE copy LIKE src; CREATE STREAM s ON TABLE src;'
}

# in_store SQL [STORE]. What sqlite3 writes stays in the log, and gets its checksums when firnfs takes it from there.
in_store() {
  sqlite3 -cmd '.timeout 5000' -cmd '.output /dev/null' -cmd '.dbconfig no_ckpt_on_close on' \
    -cmd 'PRAGMA wal_autocheckpoint = 0' -cmd .output "${2:-$STORE}/firn.db" "$1"
}
daemon_pid() { pgrep -f -- "$STORE $MNT"; }
