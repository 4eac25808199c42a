# Feeds: files that commit their records as they come.
load helper

F=tables/src/feeds/log
feed() { source_and_copy && mkdir "$F"; }
counts() { is "$(cat "$F/lines") $(cat "$F/bytes")" "$1"; }
rejects() { is "$(jq -r '"\(.line):\(.text)"' "$F/rejected.jsonl" | paste -sd' ')" "$1"; }
send() { printf '%b' "$2" | cat >>"$F/$1"; }

@test "records commit while the file is open, and half a line never does" {
  feed
  exec 7>>"$F/rows.csv"
  printf '1,a\n2,b\n3,ha' >&7
  eventually rows src '1,a 2,b'
  counts '2 8'
  grep -qx 'uncommitted_bytes: 4' "$F/status"
  printf 'lf\n4,c' >&7
  counts '3 15'
  exec 7>&-
  eventually grep -q 'feeds/log: the last 3 byte(s) were not committed' log
  rows src '1,a 2,b 3,half'
  counts '3 15'
}

@test "input that is cut at any byte, and resumed from bytes, gives the same table" {
  sql 'CREATE TABLE src (id INT, v VARCHAR);'
  printf '\xef\xbb\xbfv;id\r\n"two\nlines";1\r\n\r\nx;bad\r\né;2\r\n' >"$TMP/source"
  local size cut
  size=$(wc -c <"$TMP/source")
  for ((cut = 1; cut < size; cut++)); do
    mkdir "$F"
    head -c $cut "$TMP/source" >>"$F/rows.csv"
    tail -c +$(($(cat "$F/bytes") + 1)) "$TMP/source" >>"$F/rows.csv"
    rows src '1,"two lines" 2,é'
    counts "6 $size"
    rejects '5:x;bad'
    rmdir "$F" && sql 'TRUNCATE src;'
  done
}

@test "bad records are set aside, bounded, and hold up no other" {
  feed
  send rows.jsonl '{"id":1}\n{"id":"x"}\n{"id":\n\xff\n{"other":1}\n{"id":2}\n'
  rows src '1, 2,'
  rejects '2:{"id":"x"} 3:{"id": 4:� 5:{"other":1}'
  jq -r .error "$F/rejected.jsonl" | grep -q "'other' names no column"
  seq -f 'bad %g' 2500 >>"$F/rows.jsonl"
  is "$(wc -l <"$F/rejected.jsonl") $(tail -n 1 "$F/rejected.jsonl" | jq .line)" '1000 2506'
  grep -qx 'rejected: 2504' "$F/status"
  fails "$FIRNFS" status --check "$MNT"
  { head -c 34000000 /dev/zero | tr '\0' x && printf '\n{"id":3}\n'; } >>"$F/rows.jsonl"
  tail -n 1 "$F/rejected.jsonl" | grep -q 'longer than the limit'
  rows src '1, 2, 3,'
  "$FIRNFS" status --check "$MNT"
}

@test "a header is found below a title and blank lines" {
  feed
  send rows.csv '\nReport,\n,\nv,id\n7,1\n'
  rows src 1,7
  rejects 2:Report,
}

@test "a stray quote holds up a bounded number of lines" {
  feed
  { echo '0,"open' && seq -f %g,v 1200; } >>"$F/rows.csv"
  is "$(cat tables/src/count)" 1200
  rejects '1:0,"open'
}

@test "the header lasts across mounts and backups, and a new writer may bring another" {
  feed
  send rows.csv 'v,id\na,1\n'
  "$FIRNFS" backup "$MNT" "$TMP/copy"
  firnfs_unmount && export STORE=$TMP/copy && firnfs_mount
  counts '2 9'
  send rows.csv 'b,2\nv,id\nc,3\n'
  send rows.csv 'id,v\n4,d\n'
  rows src '1,a 2,b 3,c 4,d'
  rejects ''
  fails send rows.csv 'id,v,colour\n5,e,red\n'
  remount
  error_has colour "$F"
  counts '7 31'
}

@test "a feed has one writer, and is not removed while it is open" {
  feed
  exec 7>>"$F/rows.csv"
  run bash -c "echo 1,a >> $F/apply.jsonl" 7>&-
  [[ $output == *'busy'* ]]
  fails rmdir "$F"
  error_has 'one writer at a time'
  fails rm -rf tables/src
  exec 7>&-
  for n in 1 2 3 4 5 6 7 8 9; do echo "$n,v" >>"$F/rows.csv"; done
  counts '9 36'
  query "SHOW CHANNELS; SELECT \"name\", \"table_name\", \"offset_token\" FROM TABLE(RESULT_SCAN(-1));" log,SRC,36
  query 'SHOW CHANNELS IN TABLE copy;' ''
  rmdir "$F" && mkdir "$F"
  counts '0 0'
}

@test "a killed producer leaves its whole lines, and its half line is joined to no other" {
  feed
  exec 7>>"$F/rows.csv"
  fails bash -c 'printf "1,a\n2,ha" >&7; kill -9 $$'
  counts '1 4'
  fails bash -c 'echo 3,c >&7'
  exec 7>&-
  send rows.csv '2,half\n'
  rows src '1,a 2,half'
}

@test "an open feed follows its table through DDL, and stops when that is dropped" {
  feed
  exec 7>>"$F/rows.jsonl"
  echo '{"id":1}' >&7
  sql 'ALTER TABLE src ADD COLUMN w INT; ALTER TABLE src RENAME TO renamed;'
  echo '{"id":2,"w":5}' >&7
  eventually rows renamed '1,, 2,,5'
  sql 'DROP TABLE renamed;'
  fails bash -c 'echo "{\"id\":3}" >&7'
  exec 7>&-
  sql 'UNDROP TABLE renamed; CREATE TABLE twin CLONE renamed;'
  is "$(cat tables/renamed/feeds/log/lines) $(ls tables/twin/feeds)" '2 '
}

@test "an open transaction holds up no feed of rows, and a feed of changes catches up after it" {
  feed
  mkdir tables/src/feeds/changes
  begin other && echo "UPDATE src SET v = 'x';" >sessions/other/sql
  send rows.csv '1,a\n'
  echo '{"op":"u","after":{"id":1,"v":"b"}}' >>tables/src/feeds/changes/apply.jsonl 3>&- &
  eventually grep -q open tables/src/feeds/changes/status
  is "$(cat tables/src/feeds/changes/lines)" 0
  echo 'COMMIT;' >sessions/other/sql
  wait $!
  rows src 1,b
}

@test "tail -F delivers each line once, however often either side is killed" {
  feed
  seq -f %g,value 30000 >"$TMP/all"
  local size written=0
  RANDOM=1
  for round in {1..8}; do
    size=$((round * 40000 + RANDOM % 50))
    head -c $size "$TMP/all" | tail -c +$((written + 1)) >>"$TMP/app.log"
    written=$size
    tail -c +$(($(cat "$F/bytes") + 1)) -F "$TMP/app.log" >>"$F/rows.csv" 2>/dev/null 3>&- &
    sleep "0.0$((RANDOM % 4))"
    ((round % 2)) || kill -9 "$(daemon_pid)"
    kill -9 $! 2>/dev/null || true
    wait $! || true
    ((round % 2)) || remount
  done
  tail -c +$(($(cat "$F/bytes") + 1)) "$TMP/all" >>"$F/rows.csv"
  tail -n +2 tables/src/rows.csv | cmp - "$TMP/all"
}

@test "lines may end with a carriage return, and a stray one among line feeds ends none" {
  feed
  send rows.csv 'v,id\ra,1\r"b\r\nc",2\rbad\r'
  send rows.csv 'd,3\r'
  send rows.csv '\ne,4\nf,5\rx\n'
  send rows.jsonl '{"id":6}\r{\r "id":7\r}\r'
  query 'SELECT id, LENGTH(v) FROM src;' '1,1 2,4 3,1 4,1 6, 7,'
  is "$(jq .line "$F/rejected.jsonl" | paste -sd' ') $(cat "$F/lines")" '5 8 10'
}

@test "fields without a header keep their columns through ADD, RENAME and DROP, also after a remount" {
  sql 'CREATE TABLE src (a INT, b INT, c INT);' && mkdir "$F"
  exec 7>>"$F/rows.csv"
  sql 'ALTER TABLE src ADD COLUMN d INT DEFAULT 0;'
  printf '1,1,1\n2,2,2,2\n' >&7
  sql 'ALTER TABLE src DROP COLUMN b; ALTER TABLE src ADD COLUMN e INT; ALTER TABLE src RENAME COLUMN a TO z;'
  printf '3,9,3\n4,9,4,4\n' >&7
  exec 7>&-
  remount
  send rows.csv '5,9,5\n'
  fails send rows.csv '6,6,6,6\n'
  error_has 'send a header' "$F"
  send rows.csv 'z,c,d,e\n6,6,6,6\n'
  rows src '1,1,0, 2,2,2, 3,3,0, 4,4,4, 5,5,0, 6,6,6,6'
  rejects ''
}

@test "after DROP COLUMN, only a new writer may bring the new columns without a header" {
  sql 'CREATE TABLE src (a INT, b INT, c INT);' && mkdir "$F"
  exec 7>>"$F/rows.csv"
  echo 1,9,1 >&7
  sql 'ALTER TABLE src DROP COLUMN b;'
  fails bash -c 'echo 2,2 >&7'
  exec 7>&-
  send rows.csv '2,2\n'
  rows src '1,1 2,2'
}

@test "a header and keys go on naming columns that were renamed or dropped" {
  sql 'CREATE TABLE src (a INT, b INT, c INT);' && mkdir "$F" "${F}2"
  exec 7>>"$F/rows.csv" 8>>"${F}2/rows.jsonl"
  printf 'c,b,a\n1,9,1\n' >&7
  sql 'ALTER TABLE src DROP COLUMN b; ALTER TABLE src RENAME COLUMN a TO z; ALTER TABLE src ADD COLUMN d INT;'
  printf '2,9,2\nd,z\n3,3\n' >&7
  printf '{"a":4,"b":9,"c":4}\n{"z":5,"d":5}\n' >&8
  exec 7>&- 8>&-
  query 'SELECT * FROM src ORDER BY z;' '1,1, 2,2, 3,,3 4,4, 5,,5'
}

@test "a feed into one VARIANT goes on taking whole lines when the table gains a column" {
  sql 'CREATE TABLE src (event VARIANT);' && mkdir "$F"
  send rows.jsonl '{"n":1}\n'
  sql 'ALTER TABLE src ADD COLUMN note VARCHAR;'
  send rows.jsonl '{"n":2,"note":"own"}\n{"event":{"n":3},"note":"x"}\n'
  query 'SELECT event:n, note FROM src;' '1, 2, 3,x'
}

@test "an open rows.csv without a header keeps its columns through DDL" {
  sql 'CREATE TABLE src (a INT, b INT, c INT);'
  exec 7>>tables/src/rows.csv
  echo 1,9,1 >&7
  python3 -c 'import os; os.fsync(7)'
  sql 'ALTER TABLE src DROP COLUMN b; ALTER TABLE src ADD COLUMN d INT;'
  echo 2,9,2 >&7
  exec 7>&-
  rows src '1,1, 2,2,'
}
