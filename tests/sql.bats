# Runs the files in sql/. A file is statements, in one session, with what is expected of the last one so far:
#   "> ROW"      one line for each row of its result, as CSV; a lone > for no rows
#   "! PATTERN"  it fails, and the message matches
load helper

check_block() {
  local session=sessions/case got
  if cat <<<"$statements" >$session/sql 2>/dev/null; then got=$(tail -n +2 $session/result.csv); else got="! $(cat $session/error)"; fi
  if [[ $expected == '! '* ]]; then [[ $got == '! '* && $got =~ ${expected#! } ]]; else [[ $got == "$expected" ]]; fi && return
  printf '%s\ngot:  %s\nwant: %s\n\n' "$statements" "$got" "$expected" >&2
  failures=$((failures + 1))
}

cases() {
  local line statements='' expected='' pending='' failures=0
  grep -q '^[>!]' "$ROOT/tests/sql/$1.sql"
  mkdir sessions/case
  while IFS= read -r line; do
    case $line in
      '>'* | '! '*) expected+=${pending:+$'\n'}${line#> } expected=${expected%>} pending=1 ;;
      *)
        if [[ $pending ]]; then check_block; statements='' expected='' pending=''; fi
        statements+=$line$'\n'
        ;;
    esac
  done < <(cat "$ROOT/tests/sql/$1.sql" && echo)
  is "$failures" 0
}

@test "numbers, text and conversions" { cases scalars; }
@test "dates, times and zones" { cases dates; }
@test "semi-structured data" { cases json; }
@test "values that are equal, and spelt differently" { cases equality; }
@test "how commas and joins nest" { cases joins; }
@test "queries" { cases queries; }
@test "each expression is evaluated once, and only if it is reached" { cases evaluation; }
@test "DML and transactions" { cases dml; }
@test "DDL, SHOW and the information schema" { cases ddl; }
@test "plans, as EXPLAIN prints them" { cases plans; }
@test "the values of functions" { cases functions; }

@test "every function has a test" {
  untested=$(grep -o '`[A-Z][^`]*`' functions.md | tr -d '`' | while read -r name; do
    grep -qiE "(^|[^A-Z0-9_$])${name//$/\\\\?[$]}([^A-Z0-9_$]|$)" "$ROOT"/tests/sql/*.sql "$ROOT"/tests/*.bats || echo "$name"
  done)
  is "$untested" ''
}

@test "lambdas, ASOF, CONNECT BY, MATCH_RECOGNIZE and the other rare constructs" { cases constructs; }
@test "collations, DECFLOAT, structured types, vectors and format models" { cases types; }
@test "policies, tags and grants" { cases governance; }
@test "alerts" { cases alerts; }
@test "materialized views and frozen regions" { cases materialized; }
@test "functions in JavaScript and Python" { cases guests; }
@test "scoped transactions" { cases scopes; }
@test "Snowflake Scripting" { cases scripting; }
@test "the order of rows in dynamic tables" { cases order; }
@test "dynamic tables and the history of views" { cases dynamic; }
