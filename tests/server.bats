# The commands that need no mount, and the protocol through curl. drivers.bats has Snowflake's own drivers.
load helper

# Serves the test's store, in the place of its mount.
serve() {
  firnfs_unmount
  "$FIRNFS" serve -o clock=manual "$STORE" 2>/dev/null 3>&- &
  export SERVER=$! AFTERWARD=stop
  eventually test -e "$STORE/connection.json"
  note_address
}
note_address() {
  URL=$(jq -r '"http://\(.host):\(.port)"' "$STORE/connection.json")
  OWNER=$(jq -r '"\(.user):\(.password)"' "$STORE/connection.json")
}
stop() { if kill "$SERVER" 2>/dev/null; then wait "$SERVER"; fi; }
ask() { "$FIRNFS" sql "$STORE" "$1" | tail -n 1; }

# http PATH [CURL ARGUMENT...]: prints the status. reply FILTER looks at the body.
http() { curl -s --noproxy '*' -o "$TMP/reply" -w '%{http_code}' "${@:2}" "$URL$1"; }
reply() { jq -rc "$1" "$TMP/reply"; }
api() { http "/api/v2/statements$1" -u "$OWNER" ${2:+--json "$2"}; }
login() { http /session/v1/login-request --json "{\"data\": {\"LOGIN_NAME\": \"${OWNER%:*}\", \"PASSWORD\": \"${OWNER#*:}\"}}" >/dev/null && reply .data.token; }

@test "sql opens a store that nothing has, also several at once, and leaves it free" {
  firnfs_unmount
  ask 'CREATE TABLE t (n INT); CREATE TASK k AS INSERT INTO t VALUES (100); EXECUTE TASK k'
  for n in 1 2 3 4 5 6; do ask "INSERT INTO t VALUES ($n)" 3>&- & clients+=($!); done
  wait "${clients[@]}"
  is "$(ask "SELECT 'SELECT SUM(n) FROM t' AS q" | "$FIRNFS" sql "$STORE" | tail -n 1)" 121
  fails "$FIRNFS" sql "$STORE" 'SELECT nothing'
  firnfs_mount
  is "$(ask 'SELECT COUNT(*) FROM t')" 7
  [ ! -e "$STORE/sql.socket" ]
}

@test "sql makes a store only where there is nothing" {
  mkdir "$TMP/empty"
  fails "$FIRNFS" sql "$TMP/empty" 'SELECT 1'
  is "$(ls "$TMP/empty")" ''
  long=$TMP/$(printf 'x%.0s' {1..120})
  "$FIRNFS" sql -o clock=manual "$long" "CREATE TABLE t (n INT); CREATE TASK k SCHEDULE = '1 hour' AS INSERT INTO t VALUES (1); ALTER TASK k RESUME"
  is "$("$FIRNFS" sql -o clock=manual "$long" "CALL FIRNFS\$CTL('advance 150 minutes'); SELECT COUNT(*) FROM t" | tail -n 1)" 2
}

@test "a server tells only its owner how to connect, and stops cleanly amid work" {
  serve
  is "$(stat -c %a "$STORE/connection.json") $(jq -c keys "$STORE/connection.json")" '600 ["account","host","password","port","protocol","user"]'
  fails "$FIRNFS" serve "$STORE"
  is "$(api '?async=true' '{"statement": "SELECT SYSTEM$WAIT(600)"}')" 202
  mkfifo "$TMP/input"
  "$FIRNFS" sql "$STORE" <"$TMP/input" >"$TMP/output" 2>&1 3>&- &
  exec 5>"$TMP/input"
  echo 'CREATE TABLE t (n INT); BEGIN; INSERT INTO t VALUES (1);' >&5
  eventually grep -q inserted "$TMP/output"
  kill "$SERVER"
  wait "$SERVER"
  exec 5>&-
  [ ! -e "$STORE/connection.json" ]
  is "$(ask 'SELECT COUNT(*) FROM t')" 0
}

@test "a server refuses to listen beyond loopback without TLS, and names bad arguments" {
  firnfs_unmount
  refuses() { run "$FIRNFS" serve "${@:2}" "$STORE" && ((status)) && [[ $output == *"$1"* ]]; }
  refuses 'needs TLS' --listen 0.0.0.0:0
  refuses 'is not HOST:PORT' --listen nowhere
  refuses 'both a certificate and its key' --cert "$STORE/lock"
  refuses 'in PEM' --cert "$STORE/lock" --key "$STORE/lock"
  refuses allow_other -o allow_other
}

@test "a mount serves too, and what needs a mount says so without one" {
  remount clock=manual,listen=127.0.0.1:0
  note_address
  sql "CREATE TABLE t (n INT); CREATE PROCEDURE p() RETURNS VARCHAR LANGUAGE SHELL AS 'echo 2 >> tables/t/rows.csv';"
  is "$(api '' '{"statement": "INSERT INTO t VALUES (1)"}') $(reply .stats.numRowsInserted)" '200 1'
  is "$(api '' '{"statement": "CALL p()"}')" 200
  rows t '1 2'
  serve
  is "$(api '' '{"statement": "CALL p()"}') $(reply '.message | test("not mounted")')" '422 true'
}

@test "the SQL API: binds, errors, several statements, partitions, timeouts and cancelling" {
  serve
  api '' '{"statement": "SELECT ?, ?::DATE, TRUE, NULL", "bindings": {"1": {"type": "FIXED", "value": "1.50"}, "2": {"type": "TEXT", "value": "1970-01-03"}}}'
  is "$(reply '[.data, .resultSetMetaData.rowType[1].type]')" '[[["1.5","2","true",null]],"date"]'
  is "$(api '' '{"statement": "SELECT * FROM nowhere"}') $(reply '.code + .sqlState')" '422 00200342S02'
  is "$(api '' '{"statement": "SELECT ?", "bindings": {"1": {"type": "DATE", "value": "soon"}}}')" 422
  is "$(api '' '{"statement": "BEGIN"}') $(reply '.message | test("rolled back")')" '422 true'
  api '' '{"statement": "SELECT 1; SELECT SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 100000))", "parameters": {"multi_statement_count": "2"}}'
  handle=$(reply '.statementHandles[1]')
  is "$(api "/$handle") $(reply '.resultSetMetaData.partitionInfo | [length, (map(.rowCount) | add)]')" '200 [2,100000]'
  is "$(api "/$handle?partition=1") $(reply '.data[-1][0]') $(api "/$handle?partition=2")" '200 99999 400'
  is "$(api '' '{"statement": "SELECT SYSTEM$WAIT(600)", "timeout": 1}')" 408
  api '?async=true' '{"statement": "SELECT SYSTEM$WAIT(600)"}'
  handle=$(reply .statementHandle)
  is "$(api "/$handle") $(api "/$handle/cancel" '{}')" '202 200'
  cancelled() { [[ "$(api "/$handle") $(reply .code)" == '422 000604' ]]; }
  eventually cancelled
}

@test "a request that is sent again runs once" {
  serve
  ask 'CREATE TABLE t (n INT)'
  token=$(login)
  for _ in 1 2 3; do
    api '?requestId=a&retry=true' '{"statement": "INSERT INTO t VALUES (1)"}' 3>&- &
    http '/queries/v1/query-request?requestId=b' -H "Authorization: Snowflake Token=\"$token\"" --json '{"sqlText": "INSERT INTO t VALUES (10)"}'
    wait $!
  done
  is "$(ask 'SELECT SUM(n) FROM t')" 11
}

@test "strangers, web pages and malformed requests are refused, and run nothing" {
  serve
  create='{"statement": "CREATE TABLE t (n INT)"}'
  refused() { is "$(http /api/v2/statements "${@:2}")" "$1"; }
  refused 401 --json "$create"
  refused 401 --json "$create" -u "${OWNER}x"
  refused 401 --json "$create" -H 'Authorization: Bearer guess'
  refused 403 --json "$create" -u "$OWNER" -H 'Origin: https://example.com'
  refused 403 --json "$create" -u "$OWNER" -H 'Host: example.com'
  refused 415 -d "$create" -u "$OWNER"
  refused 400 --json '{"statement": ' -u "$OWNER"
  refused 400 --json $'{"statement": "SELECT \xff"}' -u "$OWNER"
  refused 405 -u "$OWNER"
  head -c 70M /dev/zero | gzip >"$TMP/large"
  refused 413 --json "@$TMP/large" -u "$OWNER" -H 'Content-Encoding: gzip'
  is "$(http /session/v1/login-request --json "@$FIRNFS") $(http /files/guess/0 -T "$TMP/large")" '413 404'
  fails "$FIRNFS" sql "$STORE" 'SELECT * FROM t'
  token=$(login)
  is "$(http /api/v2/statements --json "$create" -H "Authorization: Bearer $token")" 200
  http '/session?delete=true' -X POST -H "Authorization: Snowflake Token=\"$token\""
  refused 401 --json "$create" -H "Authorization: Bearer $token"
}
