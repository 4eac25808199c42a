# Every test gets a fresh store on the manual clock, and starts in the mount's root.
ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
export FIRNFS=${FIRNFS:-$ROOT/build/firnfs} BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-180}
# shellcheck source=docs/examples/firnfs.bash
source "$ROOT/docs/examples/firnfs.bash"

setup() {
  TMP=$BATS_TEST_TMPDIR
  export ASAN_OPTIONS=log_path=$TMP/sanitizer UBSAN_OPTIONS=log_path=$TMP/sanitizer:print_stacktrace=1
  export TSAN_OPTIONS=log_path=$TMP/sanitizer
  firnfs_mount
}

# Whatever a test did, its store must be sound. The daemon has no stderr, so a sanitizer's report is a file.
teardown() {
  firnfs_unmount 2>/dev/null || fusermount3 -uz "$MNT" 2>/dev/null || true
  "$FIRNFS" check "$STORE" >/dev/null && ! cat "$TMP"/sanitizer.* 2>/dev/null
}

remount() { firnfs_unmount && firnfs_mount "$@"; }
sql() { firnfs_sql "$@"; }
is() { [[ $1 == "$2" ]] || { printf 'got:  %s\nwant: %s\n' "$1" "$2" >&2 && false; }; }
fails() { ! "$@" >/dev/null 2>&1 || { echo "succeeded: $*" >&2 && false; }; }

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

in_progress() { "$FIRNFS" status "$MNT" | grep -q -- "$1"; }

source_and_copy() {
  sql 'CREATE TABLE src (id INT PRIMARY KEY, v VARCHAR); CREATE TABLE copy LIKE src; CREATE STREAM s ON TABLE src;'
}
