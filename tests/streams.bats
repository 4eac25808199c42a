# Net changes and offsets under random histories are in model.bats.
load helper

@test "consume commits only what consumes the stream" {
  source_and_copy
  printf '1,a\n2,b\n' >>tables/src/rows.csv
  rejected streams/s/consume 'SELECT * FROM s;' 'SELECT consumes nothing'
  rejected streams/s/consume 'DROP TABLE copy;' 'takes DML'
  fails tee streams/s/consume <<<"INSERT INTO copy VALUES (9, 'z');"
  echo 'BEGIN; CREATE TABLE kept AS SELECT id FROM s WHERE id = 1; INSERT INTO copy SELECT id, v FROM s; COMMIT;' >streams/s/consume
  rows kept 1
  rows copy '1,a 2,b'
  changes s ''
}

@test "SHOW_INITIAL_ROWS gives the rows at creation first, then what followed" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); CREATE STREAM i ON TABLE src SHOW_INITIAL_ROWS = TRUE; UPDATE src SET v = 'b';"
  changes i 1,a,INSERT,false
  echo advance >streams/i/ctl
  changes i '1,a,DELETE,true 1,b,INSERT,true'
}

@test "a stream with SHOW_INITIAL_ROWS and no initial rows shows the changes at once" {
  sql "CREATE TABLE t AS SELECT 0 n; CREATE VIEW v AS SELECT n FROM t WHERE n > 0; CREATE VIEW total AS SELECT COUNT(*) n FROM t;
       CREATE STREAM on_view ON VIEW v SHOW_INITIAL_ROWS = TRUE; DELETE FROM t;
       CREATE STREAM on_table ON TABLE t SHOW_INITIAL_ROWS = TRUE; CREATE STREAM on_total ON VIEW total SHOW_INITIAL_ROWS = TRUE;
       CREATE STREAM appended ON TABLE t SHOW_INITIAL_ROWS = TRUE APPEND_ONLY = TRUE; CREATE TABLE copy LIKE t;
       CREATE TASK k WAREHOUSE = w WHEN SYSTEM\$STREAM_HAS_DATA('on_table') AS INSERT INTO copy SELECT n FROM on_table;
       ALTER TASK k RESUME;"
  grep -q 'SHOW_INITIAL_ROWS = TRUE' streams/on_table/schema.sql
  echo 7 >>tables/t/rows.csv
  echo settle >ctl
  rows copy 7
  changes on_view 7,INSERT,false
  changes appended 7,INSERT,false
  changes on_total 0,INSERT,false
}

@test "changes that an older store left behind empty initial rows wake their task" {
  sql "CREATE TABLE t (n INT); CREATE TABLE copy LIKE t; CREATE STREAM s ON TABLE t SHOW_INITIAL_ROWS = TRUE;
       CREATE TASK k WAREHOUSE = w WHEN SYSTEM\$STREAM_HAS_DATA('s') AS INSERT INTO copy SELECT n FROM s; INSERT INTO t VALUES (7);"
  firnfs_unmount
  in_store 'UPDATE streams SET initial = 1'
  firnfs_mount
  echo resume >tasks/k/ctl
  echo settle >ctl
  rows copy 7
}

@test "a stream can start at a point, at another stream, or as a clone, and row ids agree" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a');"
  echo 'advance 1 hour' >ctl
  sql "INSERT INTO src VALUES (2, 'b'); CREATE STREAM late ON TABLE src AT(OFFSET => -60); CREATE STREAM twin CLONE s;
       CREATE OR REPLACE STREAM s ON TABLE src AT(STREAM => 's'); CREATE TABLE c CLONE src; CREATE STREAM sc ON TABLE c SHOW_INITIAL_ROWS = TRUE;"
  changes late 2,b,INSERT,false
  changes s '1,a,INSERT,false 2,b,INSERT,false'
  diff streams/s/changes.csv streams/twin/changes.csv
  diff streams/s/changes.csv streams/sc/changes.csv
}

@test "a stream is stale after the longer of retention and extension, unless it is found empty" {
  echo 'set-clock 2030-01-01T00:00:00Z' >ctl
  sql 'CREATE TABLE t (n INT) DATA_RETENTION_TIME_IN_DAYS = 3 MAX_DATA_EXTENSION_TIME_IN_DAYS = 2; CREATE STREAM a ON TABLE t; CREATE STREAM b ON TABLE t;'
  echo 'advance 2 days' >ctl
  query "SELECT SYSTEM\$STREAM_HAS_DATA('a');" false
  is "$(cat streams/b/has_data)" false
  echo 'advance 2 days' >ctl
  grep -qx 'stale_after: 2030-01-06 00:00:00.000 +0000' streams/a/status
  grep -qx 'stale: false' streams/a/status
  grep -qx 'stale: true' streams/b/status
  rejected streams/b/ctl advance 'stale.*recreate'
}

@test "dropping a table stales its streams and UNDROP revives them; renaming does neither" {
  source_and_copy
  sql "INSERT INTO src VALUES (1, 'a'); ALTER TABLE src RENAME TO moved; DROP TABLE moved;"
  fails cat streams/s/changes.csv
  sql 'UNDROP TABLE moved;'
  changes s 1,a,INSERT,false
}

@test "history stays while a stream needs it, and then leaves the disk" {
  source_and_copy
  sql "INSERT INTO src SELECT SEQ4(), 'a secret' FROM TABLE(GENERATOR(ROWCOUNT => 5000)); CREATE OR REPLACE STREAM s ON TABLE src;"
  version=$(cat version)
  sql 'DELETE FROM src;'
  echo 'advance 10 days' >ctl
  fails cat "tables/src/at/$version/rows.csv"
  is "$(grep -c 'a secret' streams/s/changes.csv)" 5000
  echo vacuum >ctl
  grep -qa 'a secret' "$STORE/firn.db"
  echo advance >streams/s/ctl
  echo vacuum >ctl
  fails grep -r 'a secret' "$STORE"
}

@test "until and advance take only versions between the offset and the head" {
  source_and_copy
  echo 1,a >>tables/src/rows.csv
  first=$(cat streams/s/head)
  sql "UPDATE src SET v = 'b';"
  is "$(sed 's/,[^,]*$//' "streams/s/until/$first.csv" | body -)" 1,a,INSERT,false
  echo "advance $first" >streams/s/ctl
  changes s '1,a,DELETE,true 1,b,INSERT,true'
  rejected streams/s/ctl "advance $((first - 1))" 'behind the offset'
  rejected streams/s/ctl "advance $((first + 9))" 'past the head'
  fails cat "streams/s/until/$((first + 9)).csv"
  is "$(cut -d, -f3- tables/src/versions.csv | body -)" '0,0,0,0 1,0,0,1 0,1,0,1'
}

@test "follow gives the backlog and then each commit, and consumes nothing" {
  source_and_copy
  echo 1,a >>tables/src/rows.csv
  exec 7<streams/s/follow.csv
  sql "UPDATE src SET v = 'b'; INSERT INTO copy VALUES (5, 'x'); DELETE FROM src;"
  is "$(head -n 5 <&7 | cut -d, -f1-4 | body -)" '1,a,INSERT,false 1,a,DELETE,true 1,b,INSERT,true 1,b,DELETE,false'
  fails timeout 0.2 cat <&7
  exec 7<&-
  is "$(cat streams/s/offset)" "$(($(cat version) - 4))"
}

@test "SYSTEM\$STREAM_GET_TABLE_TIMESTAMP is the time of the last version consumed" {
  source_and_copy
  echo 'set-clock 2100-01-01T00:00:00Z' >ctl
  sql "CREATE OR REPLACE STREAM s ON TABLE src; INSERT INTO src VALUES (1, 'a');"
  echo 'advance 1 hour' >ctl
  sql "INSERT INTO copy SELECT id, v FROM s; INSERT INTO src VALUES (2, 'b');"
  query "SELECT SYSTEM\$STREAM_GET_TABLE_TIMESTAMP('s');" 4102444800000000000
}

@test "changes since a timestamp include a commit in the same millisecond" {
  remount clock=real
  sql 'CREATE TABLE t (n INT) CHANGE_TRACKING = TRUE; CREATE TABLE seen (n INT);'
  for n in {1..100}; do
    echo "SET t0 = CURRENT_TIMESTAMP(); INSERT INTO t VALUES ($n);
          INSERT INTO seen SELECT n FROM t CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => \$t0);"
  done | sql
  query 'SELECT COUNT(*), SUM(n) FROM seen;' 100,5050
}
