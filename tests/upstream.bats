# Changes from other databases: their types, tables, transactions and positions.
load helper

F=tables/t/feeds/f
GONE=__debezium_unavailable_value

table() { sql "CREATE OR REPLACE TABLE t (id INT PRIMARY KEY, $1) ${2:-};" && mkdir $F; }
apply() { printf '%s\n' "$@" | cat >tables/t/apply.jsonl; }
send() { printf '%s\n' "$@" | cat >$F/apply.jsonl; }
refused() { fails apply "${@:2}" && error_has "$1"; }

# event OP ID VALUE [SOURCE'S MEMBERS], and typed SCHEMA VALUE: Debezium's.
event() { echo "{\"op\":\"$1\",\"$([[ $1 == d ]] && echo before || echo after)\":{\"id\":$2,\"v\":$3},\"source\":{${4:-}}}"; }
typed() { echo "{\"schema\":{\"fields\":[{\"field\":\"after\",\"fields\":[{\"field\":\"v\",$1}]}]},\"payload\":$(event c 1 "$2")}"; }
named() { typed "\"name\":\"io.debezium.$1\"" "$2"; }
decimal() { echo "\"type\":\"bytes\",\"name\":\"org.apache.kafka.connect.data.Decimal\",\"parameters\":{\"scale\":\"$1\"}"; }

# insert ID [TYPE VALUE], update OLD NEW, and mark ACTION [LSN]: wal2json's.
id() { echo "{\"name\":\"id\",\"type\":\"integer\",\"value\":$1}"; }
insert() { echo "{\"action\":\"I\",\"schema\":\"public\",\"table\":\"t\",\"columns\":[$(id "$1"),{\"name\":\"v\",\"type\":\"${2:-text}\",\"value\":${3:-\"x\"}}]}"; }
update() { echo "{\"action\":\"U\",\"columns\":[$(id "$2")],\"identity\":[$(id "$1")]}"; }
mark() { echo "{\"action\":\"$1\"${2:+,\"lsn\":\"$2\"}}"; }

# becomes TYPE CHANGE TEXT, and never TYPE CHANGE REASON
becomes() { table "v $1" "${OPTIONS:-}" && apply "$2" && is "$(sql 'SELECT v::VARCHAR AS v FROM t;' && jq -r .V result.jsonl)" "$3"; }
never() { table "v $1" && refused "$3" "$2"; }

@test "Debezium's times have the unit that their schema names, and none without it" {
  becomes TIMESTAMP_NTZ "$(named time.Timestamp 253402300799000)" '9999-12-31 23:59:59.000'
  becomes TIMESTAMP_NTZ "$(named time.MicroTimestamp -1)" '1969-12-31 23:59:59.999999'
  becomes TIME "$(named time.NanoTime 1)" 00:00:00.000000001
  becomes TIMESTAMP_TZ "$(named time.ZonedTimestamp '"2026-01-31T10:00:00.5+02:00"')" '2026-01-31 10:00:00.500 +0200'
  becomes TIME "$(named time.IsoTime '"10:15Z"')" 10:15:00
  becomes DATE "$(event c 1 '"2024-03-09Z"')" 2024-03-09
  becomes DATE "$(event c 1 -1)" 1969-12-31
  never TIMESTAMP_NTZ "$(event c 1 1767225600000)" "send the event's schema"
  never TIME "$(event c 1 86000000000)" "send the event's schema"
  never TIMESTAMP_NTZ "$(event c 1 '"1767225600"')" 'ISO 8601'
  never TIMESTAMP_NTZ "$(typed '"type":"int64"' 1767225600)" 'cannot be a TIMESTAMP_NTZ'
  never TIMESTAMP_NTZ "$(named time.NanoTimestamp 9223372036825200000)" 'out of range'
  never TIME "$(named time.MicroTime 86400000000)" 'out of range'
  never VARIANT "$(named time.StructuredDate '{"year":1}')" 'StructuredDate is not supported'
}

@test "Debezium's numbers and bytes are exact, and one that has two readings is refused" {
  becomes 'NUMBER(9,2)' "$(typed "$(decimal 39)" '"/yyhpN//qNx8ILKnRbAAAAAA"')" -71.93
  becomes VARCHAR "$(typed "$(decimal 4)" '"+w=="')" -0.0005
  becomes INT "$(typed "$(decimal -2)" '"Bw=="')" 700
  becomes 'NUMBER(38,20)' "$(typed "$(decimal 20)" 1.2345678901234567891E+3)" 1234.56789012345678910000
  becomes 'NUMBER(9,2)' "$(event c 1 '{"scale":2,"value":"BNI="}')" 12.34
  OPTIONS="STAGE_FILE_FORMAT = (DECIMAL_SEPARATOR = ',')" becomes 'NUMBER(9,3)' "$(event c 1 '"1.234"')" 1.234
  becomes FLOAT "$(typed '"type":"double"' '"NaN"')" NaN
  never INT "$(event c 1 '"1234"')" 'may be a decimal in base64'
  becomes BINARY "$(typed '"type":"bytes"' '"dead"')" 75E69D
  becomes BINARY "$(typed '"type":"string"' '"AAAA"')" 000000
  becomes BINARY "$(event c 1 '"-_8="')" FBFF
  never BINARY "$(typed '"type":"string"' '"dead"')" 'base64 or hexadecimal'
  becomes VARCHAR "$(typed '"name":"io.debezium.data.Bits","parameters":{"length":"10"}' '"AgE="')" 0100000010
  becomes INT "$(named data.Bits '"AgE="')" 258
}

@test "Debezium's JSON, arrays, maps and structs are decoded by their schema" {
  becomes ARRAY "$(typed '"type":"array","items":{"name":"io.debezium.time.Date"}' '[1,null]')" '["1970-01-02",undefined]'
  becomes OBJECT "$(typed '"type":"map","keys":{"type":"string"},"values":{"type":"bytes"}' '{"a":"AQ==","b":null}')" '{"a":"01","b":null}'
  becomes OBJECT "$(typed "\"type\":\"struct\",\"fields\":[{\"field\":\"n\",$(decimal 2)}]" '{"n":"BNI="}')" '{"n":12.34}'
  never ARRAY "$(typed '"type":"string"' '"[1]"')" 'cannot be a'
  never VARIANT "$(event c 1 '"text"')" 'must be JSON'
  apply "$(typed '"type":"string"' '"[1]"')" "$(event c 2 '"5"')" "$(event c 3 '"null"')" "$(event c 4 null)"
  query 'SELECT TYPEOF(v) FROM t;' 'VARCHAR INTEGER NULL_VALUE \N'
}

@test "each form of Debezium's placeholder keeps the value, and is refused where there is none to keep" {
  table 'v VARIANT'
  local base64 form
  base64=$(printf %s $GONE | base64)
  apply "$(event c 1 7)"
  for form in "\"$GONE\"" "\"$base64\"" "[\"$GONE\"]" "[\"$base64\"]" "{\"$GONE\":\"$GONE\"}" \
    "\"$(printf %s $GONE | od -An -v -tx1 | tr -d ' \n')\"" "[$(printf %s $GONE | od -An -v -tu1 | xargs | tr ' ' ,)]" \
    "\"{\\\"$GONE\\\":\\\"$GONE\\\"}\"" '["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]'; do
    apply "$(event u 1 "$form")"
    rows t 1,7
  done
  refused 'column V: .*no row to take it from' "$(event u 2 "\"$GONE\"")"
  refused 'no row to take it from' "$(update 5 5)"
  refused 'no row to take it from' "$(event d 1 null '"lsn":8')" "$(event c 2 "\"$GONE\"" '"lsn":9')"
  apply "$(event d 1 null '"lsn":8')" null "$(event c 2 "\"$GONE\"" '"lsn":8')"
  rows t 2,7
}

@test "wal2json's values are read by their type, and refused where the column would change their meaning" {
  becomes FLOAT "$(insert 1 'double precision' -0)" -0
  becomes ARRAY "$(insert 1 'box[]' '"{(1,1),(0,0);NULL}"')" '["(1,1),(0,0)",undefined]'
  becomes 'NUMBER(38,18)' "$(insert 1 numeric '"1.0000000000000000005"')" 1.000000000000000001
  never DATE "$(insert 1 date '"01/02/2026"')" 'ISO 8601'
  never DATE "$(insert 1 date '"0044-03-15 BC"')" 'ISO 8601'
  never TIMESTAMP_NTZ "$(insert 1 'timestamp without time zone' '"0044-03-15 12:00:00 BC"')" 'ISO 8601'
  never TIME "$(insert 1 'time with time zone' '"12:00:00+02"')" 'has an offset'
  never TIMESTAMP_NTZ "$(insert 1 bigint 1767225600)" 'cannot be a'
  never BINARY "$(insert 1 'bit(4)' '"1010"')" 'cannot be a'
  never 'NUMBER(9,2)' "$(insert 1 money '"1.234,56 €"')" 'not in the form'
  never VARIANT "$(insert 1 document '"{}"')" include-domain-data-type
  never ARRAY "$(insert 1 'integer[]' '"{1,\"2"')" malformed
}

@test "a column that changes add has the type that they declare" {
  local type want
  while read -r type value want; do
    sql 'CREATE OR REPLACE TABLE t (id INT PRIMARY KEY) ENABLE_SCHEMA_EVOLUTION = TRUE;' && mkdir $F
    send "$(insert 1 "$type" "$value")"
    query "SELECT SPLIT_PART(SYSTEM\$TYPEOF(v), '(', 1), v::VARCHAR FROM t;" "$want"
  done <<'CASES'
numeric(9,2) 0.10 NUMBER,0.10
text "2026-01-31" VARCHAR,2026-01-31
date "2026-01-31" DATE,2026-01-31
bytea "00ff" BINARY,00FF
CASES
}

@test "only one table's changes are taken, and those of a table with another name need a feed named after it" {
  table 'v VARCHAR'
  refused "for the table 'public.audit', not 'T'" "$(event c 1 '"a"' '"schema":"public","table":"audit"')"
  refused "for the table 'shop.audit'" '{"action":"T","schema":"shop","table":"audit"}'
  apply "$(insert 1)"
  refused "'archive.t', not 'public.t'" '{"op":"t","source":{"schema":"archive","table":"t"}}'
  send "$(insert 2)"
  sql 'ALTER TABLE t RENAME TO renamed;'
  mkdir tables/renamed/feeds/shop.audit
  insert 3 >tables/renamed/feeds/f/apply.jsonl
  event c 4 '"a"' '"db":"shop","table":"audit"' >tables/renamed/feeds/shop.audit/apply.jsonl
  rows renamed '1,x 2,x 3,x 4,a'
}

@test "a feed commits whole transactions, whether its writer syncs, closes, dies or starts again amid one" {
  table 'v VARCHAR'
  exec 7>>$F/apply.jsonl
  { mark B && insert 1 && mark C && mark B && insert 2; } | cat >&7
  python3 -c 'import os; os.fsync(7)'
  is "$(body tables/t/rows.csv) $(cat $F/lines)" '1,x 3'
  { insert 3 && mark C && mark B && insert 4; } >&7
  eventually rows t '1,x 2,x 3,x'
  fails bash -c 'echo "$0" >&7; kill -9 $$' "$(insert 5)"
  { mark B && insert 6 && mark C && mark B && insert 7; } >&7
  exec 7>&-
  rows t '1,x 2,x 3,x 6,x'
  eventually grep -q 'lack the end of their transaction' log
  fails send "$(mark C)"
  error_has 'has not begun' $F
}

@test "a transaction that is larger than a batch is one commit" {
  table 'v VARCHAR'
  { mark B && insert 0 && mark C && mark B && seq -f "$(insert %g)" 20000 && mark C; } >"$TMP/changes"
  cat "$TMP/changes" >$F/apply.jsonl
  is "$(cat $F/bytes)" "$(wc -c <"$TMP/changes")"
  [[ $(tail -n +2 tables/t/versions.csv | cut -d, -f6 | paste -sd' ') =~ ^(0\ )?(1\ )?20001$ ]]
}

@test "a table's own apply.jsonl commits no part of a transaction at fsync or at its close" {
  table 'v VARCHAR'
  refused 'line 4.*never ends' "$(mark B)" "$(insert 1)" "$(mark C)" "$(mark B)" "$(insert 2)"
  exec 7>tables/t/apply.jsonl
  { mark B && insert 1 && mark C && mark B && insert 2; } >&7
  python3 -c 'import os; os.fsync(7); os.fsync(7)'
  rows t 1,x
  { insert 3 && mark C; } >&7
  exec 7>&-
  rows t '1,x 2,x 3,x'
}

@test "a feed skips the transactions up to its position, also after a remount" {
  table 'v VARCHAR'
  transaction() { mark B "$1" && echo "$2" && mark C "$1"; }
  send "$(transaction 0/FF "$(insert 1)")" "$(transaction 1/0 "$(update 1 2)")"
  remount
  grep -qx 'position: 1/0' $F/status
  send "$(transaction 0/FF "$(insert 1)")" "$(transaction 1/0 "$(update 1 2)")" "$(transaction 1/A "$(update 2 3)")"
  rows t 3,x
}

@test "a feed skips Debezium's events that come again, and not those that another partition has overtaken" {
  table 'v VARCHAR'
  history() {
    event c 1 '"old"' '"lsn":10' && echo '{"op":"t","source":{"lsn":20}}' && event c 2 '"large"' '"lsn":30'
    event u 2 "\"$GONE\"" '"lsn":40' && event d 2 null '"lsn":50,"txId":5' && event c 3 "\"$GONE\"" '"lsn":50,"txId":5'
  }
  send "$(history)"
  send "$(history)" "$(event c 4 '"late"' '"lsn":35')"
  rows t '3,large 4,late'
  send "$(event u 4 '"new server"' '"lsn":21,"ts_ms":9')"
  rows t '3,large 4,new server'
}

@test "Debezium's events commit with the others of their transaction" {
  table 'v VARCHAR'
  fails send "$(event c 1 1 '"txId":1')" "$(event c 2 2 '"txId":2')" "$(event c '"bad"' 3 '"txId":2')"
  rows t 1,1
  exec 7>>$F/apply.jsonl
  event c 2 2 '"txId":2' >&7
  eventually rows t '1,1 2,2'
  { echo '{"ts_ms":1}' && echo '{"status":"BEGIN","id":"3"}' && event c 3 3 '"txId":3'; } >&7
  python3 -c 'import os; os.fsync(7)'
  rows t '1,1 2,2'
  echo '{"status":"END","id":"3"}' >&7
  exec 7>&-
  rows t '1,1 2,2 3,3'
}

@test "a feed stops at a change that it cannot read or apply, after the transactions before it" {
  local bad
  for bad in "$(insert '"two"')" "$(update 8 9)" '{"action":'; do
    table 'v VARCHAR'
    fails send "$(insert 1)" "$(mark B)" "$(insert 2)" "$bad" "$(mark C)" "$(insert 3)"
    is "$(body tables/t/rows.csv) $(cat $F/lines)" '1,x 1'
    remount
    error_has '^line 4' $F
    fails "$FIRNFS" status --check "$MNT"
  done
  send "$(insert 3)"
  "$FIRNFS" status --check "$MNT"
}

@test "a long numeral in a row of JSON is rounded as a decimal too" {
  table 'v NUMBER(38,18)'
  echo '{"id":1,"v": 12345678901234567890.1234567890123456781111}' >>tables/t/rows.jsonl
  echo '{"id":2,"v":1.234567890123456789012e3}' >>$F/rows.jsonl
  rows t '1,12345678901234567890.123456789012345678 2,1234.567890123456789012'
}

@test "a feed commits the two rows of a stream's update together" {
  table 'v VARCHAR(1)'
  printf '%s\n' 'ID,V,METADATA$ACTION,METADATA$ISUPDATE,METADATA$ROW_ID' 1,a,INSERT,false,r \
    1,a,DELETE,true,r 1,long,INSERT,true,r >"$TMP/changes"
  fails cp "$TMP/changes" $F/apply.csv
  is "$(body tables/t/rows.csv) $(cat $F/lines)" '1,a 2'
}
