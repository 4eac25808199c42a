# Runs the cases in sql/, whose form sql/runner.py describes. TOPICS='dates joins' runs only those files.
load helper

# To a case, the folder ~ is also s3://tests/.
setup() {
  prepare
  mkdir -p "$TMP/home"
  HOME=$TMP/home firnfs_mount "clock=manual,sync=normal,count_calls,map=s3://tests=$TMP/home"
}

# run_cases FILE: then checks the store as the end of a test does, and mounts a new one.
run_cases() {
  local status=0
  tools_python "$ROOT/tests/sql/runner.py" "$MNT" "$1" || status=1
  teardown >&2 || status=1
  rm -r "$STORE" && setup && return $status
}

@test "every case passes, and every function runs in one that does" {
  local topic failed=''
  for topic in ${TOPICS:-$(basename -s .sql "$ROOT"/tests/sql/*.sql)}; do
    run_cases "$ROOT/tests/sql/$topic.sql" >>"$TMP/called" || failed+=" $topic"
  done
  is "$failed" ''
  [[ ! ${TOPICS:-} ]] || return 0
  # shellcheck disable=SC2016
  never_ran=$(grep -o '`[^`]*`' functions.md | tr -d '`' | grep -vxF -e functions.md -f "$TMP/called" | paste -sd' ')
  is "$never_ran" ''
}

# refused PATTERN LINE...: the runner fails a file of these lines, and says so.
refused() {
  printf '%s\n' "${@:2}" >"$TMP/topic.sql"
  if run_cases "$TMP/topic.sql" 2>"$TMP/said"; then echo "passed: ${*:2}" >&2 && return 1; fi
  [[ $(<"$TMP/said") =~ $1 ]] || is "$(<"$TMP/said")" "$1"
}

@test "a case fails with its file, line and reason, and no error of its set-up can pass it" {
  refused 'topic.sql:4: Two is two.*got:.> 2.want:.> 3' '-- One is one.' 'SELECT 1;' '> 1' '-- Two is two.' 'SELECT 2;' '> 3'
  refused 'its set-up failed.*Division by zero' '-- Why.' 'SELECT 1 / 0; SELECT 1 / 0;' '! Division by zero'
  refused 'got:.! .*Division by zero' '-- Why.' 'SELECT 1 / 0;' '! out of range'
  refused 'gives its reason' 'SELECT 1;' '> 1'
  refused 'it expects nothing' '-- Why.' 'SELECT 1;'
}

@test "a function counts only if it has run, under its own name, in a case that gave rows" {
  printf '%s\n' '-- Why.' "SELECT LEN(\$1), IFF(\$1 = 'a', 1, ASCII(\$1)), 'UPPER(1)' FROM VALUES ('a');" '> 1,1,UPPER(1)' \
    '-- Why.' "SELECT REVERSE('a')::INT;" '! not recognized' >"$TMP/topic.sql"
  run_cases "$TMP/topic.sql" >"$TMP/called"
  is "$(grep -xE 'LEN|LENGTH|ASCII|UPPER|REVERSE' "$TMP/called")" LEN
}
