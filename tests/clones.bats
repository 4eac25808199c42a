# The segments that clones share with their sources. tests/model/clones.py compares random changes.
load helper

segments() { is "$(in_store 'SELECT count(*) FROM segments')" "$1"; }

cloned() {
  sql "CREATE TABLE t (id INT PRIMARY KEY, s TEXT);
       INSERT INTO t SELECT SEQ8() n, 'name ' || n FROM TABLE(GENERATOR(ROWCOUNT => 20000)); CREATE TABLE c CLONE t;"
}

@test "a clone takes no room, and a change to either table copies only its rows" {
  cloned
  local before
  before=$(in_store 'PRAGMA page_count')
  sql 'CREATE TABLE d CLONE c; CREATE SCHEMA twin CLONE public; USE SCHEMA public;'
  (($(in_store 'PRAGMA page_count') < before + 20))
  sql "UPDATE t SET s = 'source' WHERE id = 1; DELETE FROM c WHERE id = 2; INSERT INTO t VALUES (-1, 'late');"
  segments 2
  query 'SELECT * FROM c WHERE id < 4;' '0,name 0 1,name 1 3,name 3'
  query 'SELECT * FROM t WHERE id < 3 ORDER BY id;' '-1,late 0,name 0 1,source 2,name 2'
  query 'SELECT * FROM d EXCEPT SELECT * FROM twin.t;' ''
  "$FIRNFS" check "$STORE"
}

@test "the files of a clone replace, upsert and keep its rows in order" {
  cloned
  sed 's/^5,.*/5,edited/; /^6,/d' tables/t/rows.csv >"$TMP/new.csv"
  cp "$TMP/new.csv" tables/c/rows.csv
  cmp "$TMP/new.csv" tables/c/rows.csv
  printf 'id,s\n7,upserted\n' >tables/t/upsert.csv
  query 'SELECT * FROM c WHERE id BETWEEN 5 AND 7 ORDER BY id;' '5,edited 7,name 7'
  query 'SELECT * FROM t WHERE id BETWEEN 5 AND 7 ORDER BY id;' '5,name 5 6,name 6 7,upserted'
  segments 2
}

@test "a file that is large enough to be matched in the background finds the shared rows" {
  sql "CREATE TABLE t AS SELECT SEQ8() id, REPEAT('x', 60) s FROM TABLE(GENERATOR(ROWCOUNT => 60000));
       CREATE TABLE c CLONE t; CREATE STREAM s ON TABLE c;"
  sed '/^6,/d' tables/t/rows.csv >"$TMP/new.csv"
  cp "$TMP/new.csv" tables/c/rows.csv
  query 'SELECT id, METADATA$ACTION FROM s;' 6,DELETE
}

@test "a clone outlives its source, whose other rows leave the disk" {
  cloned
  sql "INSERT INTO t VALUES (-1, 'only the source'); DROP TABLE t; DROP TABLE c; UNDROP TABLE c;"
  echo vacuum >ctl
  grep -qa 'only the source' "$STORE/firn.db"
  echo 'advance 3 days' >ctl
  segments 2
  echo vacuum >ctl
  fails grep -qa 'only the source' "$STORE/firn.db"
  query 'SELECT COUNT(*), MAX(s) FROM c;' '20000,name 9999'
  "$FIRNFS" check "$STORE"
}

@test "a segment goes when the last table and the last undo entry that have it do" {
  cloned
  echo 'advance 1 minute' >ctl
  sql "UPDATE t SET s = NULL WHERE id < 16384; TRUNCATE c;"
  segments 4
  query 'SELECT COUNT(s) FROM t UNION ALL SELECT COUNT(s) FROM c AT(OFFSET => -30);' '3616 20000'
  echo 'advance 3 days' >ctl
  segments 2
}

@test "a transaction that began before a clone was made does not change it" {
  cloned
  mkdir sessions/early
  echo 'BEGIN; DELETE FROM t WHERE id = 9;' >sessions/early/sql
  sql 'CREATE TABLE d CLONE t;'
  echo 'COMMIT;' >sessions/early/sql
  query 'SELECT COUNT(*) FROM t UNION ALL SELECT COUNT(*) FROM c UNION ALL SELECT COUNT(*) FROM d;' '19999 20000 20000'
}

@test "a stream in a cloned schema that has no table misses no change" {
  sql 'CREATE TABLE t (n INT); CREATE SCHEMA a; CREATE VIEW a.v AS SELECT n FROM public.t; CREATE STREAM a.s ON VIEW a.v;
       CREATE SCHEMA b CLONE a; INSERT INTO public.t VALUES (1);'
  query 'SELECT n FROM b.s;' 1
}

@test "TRUNCATE does not carry a deleted value into a longer history" {
  sql "CREATE TABLE t AS SELECT SEQ8() id, IFF(id = 1234, 'a secret', 'x') s FROM TABLE(GENERATOR(ROWCOUNT => 5000));
       DELETE FROM t WHERE id = 1234;"
  echo 'advance 20 hours' >ctl
  sql 'CREATE STREAM s ON TABLE t; TRUNCATE t;'
  echo vacuum >ctl
  grep -qa 'a secret' "$STORE/firn.db"
  printf 'advance 10 hours\nvacuum\n' >ctl
  fails grep -qa 'a secret' "$STORE/firn.db"
  query 'SELECT COUNT(*) FROM s;' 4999
}
