# How a table is stored: segments, recent rows, compaction and indexes; and the helpers that read segments.
# tests/model/executor.py compares random queries, and tests/model/storage.py random changes.
load helper

# layout SEGMENTS RECENT_ROWS: of all tables, once their upkeep is done.
layout() {
  echo settle >ctl
  is "$(in_store "SELECT (SELECT count(*) FROM pieces) || ' ' || count(*) FROM recent_rows")" "$1 $2"
}
index_blocks() { echo settle >ctl && in_store 'SELECT count(*) FROM memos WHERE part = -6'; }

# large [ROWS]
large() { sql "CREATE TABLE t AS SELECT SEQ8() id, id % 10 k, 'name ' || id s FROM TABLE(GENERATOR(ROWCOUNT => ${1:-70000}));"; }

@test "a large write makes segments at once, and small ones stay rows until there are enough" {
  large 20000
  layout 2 0
  { echo id,k,s && seq -f '%.0f,1,a' 5000; } >>tables/t/rows.csv
  layout 3 0
  sql 'CREATE TABLE few (n INT);'
  for _ in {1..10}; do seq 100 >>tables/few/rows.csv; done
  layout 3 1000
  seq 100 >>tables/few/rows.csv
  layout 4 0
  query 'SELECT COUNT(*), SUM(n) FROM few;' 1100,55550
}

@test "a change to a few of a segment's rows leaves it as it is, until a scan finds them many" {
  large 16384
  sql 'CREATE STREAM s ON TABLE t;'
  for part in 0 1 2; do sql "UPDATE t SET k = 99 WHERE id % 40 = $part;"; done
  query 'SELECT COUNT(*) FROM t WHERE k = 99;' 1230
  layout 1 0
  sql 'DELETE FROM t WHERE id < 5;'
  layout 1 5
  query 'SELECT COUNT(*) FROM s;' $((2 * 1227 + 5))
}

@test "changes show at once and in the order of the rows, and streams and time travel do not notice compaction" {
  large
  sql 'CREATE STREAM s ON TABLE t;'
  echo 'advance 1 minute' >ctl
  sql "UPDATE t SET k = 99, s = NULL WHERE id IN (5, 40000); DELETE FROM t WHERE id = 6; INSERT INTO t VALUES (-1, 99, 'x');"
  local pass
  for pass in 1 2; do
    query 'SELECT id, s FROM t WHERE k > 50 OR id BETWEEN 4 AND 7;' '4,name 4 5, 7,name 7 40000, -1,x'
    query 'SELECT COUNT(*), MAX(k) FROM t AT(OFFSET => -30);' 70000,9
    query 'SELECT COUNT(*) FROM s;' $((pass == 1 ? 6 : 6 + 2 * 1400))
    sql 'UPDATE t SET k = k - 1 WHERE id % 50 = 49; SELECT MAX(k) FROM t;'
    echo settle >ctl
  done
}

@test "adding a column and emptying a table rewrite no segment" {
  large 20000
  sql "ALTER TABLE t ADD COLUMN more TEXT DEFAULT 'old'; INSERT INTO t VALUES (-1, 0, 'x', NULL);"
  query 'SELECT more, COUNT(*) FROM t GROUP BY 1 ORDER BY 1;' 'old,20000 ,1'
  sql "CREATE STREAM s ON TABLE t; TRUNCATE t;"
  is "$(in_store 'SELECT group_concat(id) FROM segments')" 1,2
  query 'SELECT COUNT(*), COUNT(more), SUM(id) FROM s;' 20001,20000,199989999
}

@test "an index is built once a probe has had to scan many rows, and follows their changes" {
  sql "CREATE TABLE t (id INT, key TEXT PRIMARY KEY);
       INSERT INTO t SELECT SEQ8(), MD5(SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 40000));"
  is "$(index_blocks)" 0
  query 'SELECT id FROM t WHERE key = MD5(7);' 7
  (($(index_blocks) > 100))
  sql "UPDATE t SET key = 'seven' WHERE id = 7; DELETE FROM t WHERE id = 8; INSERT INTO t VALUES (-1, MD5(8));"
  query "SELECT id FROM t WHERE key IN (MD5(7), MD5(8), MD5(9), 'seven');" '7 9 -1'
  sql 'TRUNCATE t;'
  is "$(index_blocks)" 0
}

# on_disk TEXT: values this short and this few are stored as they are.
on_disk() { echo vacuum >ctl && grep -qa "$1" "$STORE/firn.db"; }

@test "deleted values leave the segments when their history expires, and so do dropped columns and tables" {
  sql "CREATE TABLE t AS SELECT SEQ8() id, IFF(id = 12345, 'secret one', 'x') s, 'x'::TEXT old,
       IFF(id = 6, 'secret two', 'x') new FROM TABLE(GENERATOR(ROWCOUNT => 20000));"
  sql "DELETE FROM t WHERE id = 12345; UPDATE t SET new = 'y' WHERE id = 6;"
  on_disk 'secret one'
  on_disk 'secret two'
  echo 'advance 3 days' >ctl
  fails on_disk 'secret one'
  fails on_disk 'secret two'
  sql "UPDATE t SET old = 'a dropped value' WHERE id = 5; ALTER TABLE t DROP COLUMN old;"
  fails on_disk 'a dropped value'
  sql 'DROP TABLE t;'
  echo 'advance 3 days' >ctl
  is "$(in_store 'SELECT count(*) FROM segment_pages')" 0
}

@test "a row's error comes in its turn, whichever thread meets it" {
  large
  rejected sql 'SELECT SUM(1 / (id - 60000)) FROM t;' 'column 14: Division by zero'
  rejected sql "SELECT id FROM t WHERE IFF(id IN (30000, 50000), s, '1')::INT = 2;" "'name 30000'"
  query 'SELECT id FROM t WHERE 1 / (id - 3) < 0 LIMIT 2;' '0 1'
  query 'SELECT COUNT(*) FROM t WHERE k <> 0 AND 10 / k > 4;' 14000
}

@test "large values, and joins that multiply rows, go through helpers or around them" {
  large
  query "SELECT SUM(LENGTH(x)) FROM (SELECT DISTINCT id, REPEAT(s, IFF(id % 5000 = 4999, 900000, 0)) x FROM t);" 124200000
  query 'SELECT COUNT(DISTINCT t.id), COUNT(*) FROM t JOIN (SELECT k FROM t WHERE id < 400) o ON o.k = t.k;' 70000,2800000
}

@test "a helper converts with the session's parameters" {
  large
  query "ALTER SESSION SET DATE_OUTPUT_FORMAT = 'MON', TIMEZONE = 'Asia/Tokyo';
         SELECT COUNT_IF(DATEADD(DAY, k, '2026-01-27'::DATE)::VARCHAR = 'Feb'), MAX(HOUR(k::TIMESTAMP_LTZ)) FROM t;" 35000,9
}

@test "a path into a VARIANT is read as a column, whether or not it is common" {
  sql "CREATE TABLE t AS SELECT PARSE_JSON(IFF(SEQ8() = 7, '{\"a\":5,\"rare\":[1]}', '{\"a\":{\"b\":2,\"c\":null}}')) v
       FROM TABLE(GENERATOR(ROWCOUNT => 5000));"
  query 'SELECT SUM(v:a.b::INT), COUNT(v:a), MAX(v:rare[0]::INT), COUNT_IF(IS_NULL_VALUE(v:a.c)) FROM t;' 9998,5000,1,4999
  sql 'EXPLAIN SELECT 1 FROM t WHERE v:a.b = 2;'
  grep -qF 'T.V:a:b' result.csv
}

@test "a path is found where keys are too many, too long or too deep to be listed" {
  local long deep=a.b.c.d.e.f.g.h.i.j paths expected
  long=$(printf 'k%.0s' {1..254})
  sql "CREATE TABLE t AS SELECT SEQ8() id, OBJECT_CONSTRUCT('by', OBJECT_CONSTRUCT('u' || id, {'n': id}, 'v' || id, 1),
         IFF(id = 4999, 'late', 'k' || id % 200), id, 'o', IFF(id % 2, OBJECT_CONSTRUCT('$long', id)::VARIANT, 7),
         'a', IFF(id = 3, {'b': {'c': {'d': {'e': {'f': {'g': {'h': {'i': {'j': 'deep'}}}}}}}}}, NULL))::VARIANT v
       FROM TABLE(GENERATOR(ROWCOUNT => 5000));"
  paths="SELECT SUM(v:by.u1.n), SUM(v:by.u4998.n), SUM(v:late), SUM(v:k7), SUM(v:o.$long), MAX(v:$deep::TEXT),
         COUNT(v:by), COUNT(v:none), COUNT(v:k7.none), COUNT(v:o.none) FROM t;"
  expected=1,4998,4999,60175,6250000,deep,5000,0,0,0
  query "$paths" $expected
  firnfs_unmount
  "$FIRNFS" check "$STORE"
  in_store 'UPDATE segment_pages SET bytes = zeroblob(64) WHERE id = (SELECT max(id) FROM segment_pages)'
  firnfs_mount
  rejected sql "$paths" 'the rows of T cannot be read'
  sql 'DROP TABLE t;'
  echo 'advance 3 days' >ctl
}

@test "a path gives the same in the past, by an index, and in a refresh" {
  sql "CREATE TABLE t (id INT PRIMARY KEY, v VARIANT);
       INSERT INTO t SELECT SEQ8() n, {'a': {'b': n % 5}} FROM TABLE(GENERATOR(ROWCOUNT => 5000));"
  sql 'CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL
       AS SELECT MAX(v:a.b::INT) most, SUM(v:a.b::INT) total FROM t;'
  echo 'advance 1 minute' >ctl
  sql "UPDATE t SET v = {'a': {'b': 100}} WHERE id = 4; ALTER DYNAMIC TABLE d REFRESH;"
  query 'SELECT * FROM d;' 100,10096
  query 'SELECT SUM(v:a.b::INT) FROM t AT(OFFSET => -30) WHERE v:a.b > 3;' 4000
  query 'SELECT v:a.b FROM t WHERE id = 4;' 100
  query 'SELECT id FROM t WHERE v:a.b = 4 ORDER BY id LIMIT 2;' '9 14'
  query 'SELECT k, v:a.b FROM (VALUES (4), (-1)) x (k) LEFT JOIN t ON id = k;' '4,100 -1,'
}

@test "queries see whole commits while rows change and segments are remade" {
  large
  local round writer
  for ((round = 0; round < 12; round++)); do
    echo "UPDATE t SET k = IFF(id % 2 = 0, k + 1, k - 1) WHERE FLOOR(id / 2) % $((round % 2 ? 50 : 3000)) = 1;" >sql
  done &
  writer=$!
  mkdir sessions/reader
  while kill -0 $writer 2>/dev/null; do
    echo 'SELECT COUNT(*), SUM(k) FROM t;' >sessions/reader/sql
    is "$(body sessions/reader/result.csv)" 70000,315000
  done
  wait $writer
}

@test "a writer does not time out on compaction" {
  remount clock=manual,segment_rows=64
  large 2000
  sql "ALTER SESSION SET LOCK_TIMEOUT = 0; $(seq -f 'UPDATE t SET k = -1 WHERE id %% 100 = %.0f;' 0 99)"
  query 'SELECT SUM(k) FROM t;' -2000
}

@test "check and a query both name a table whose segment is damaged, and other tables go on" {
  large 20000
  local last
  last=$(in_store 'SELECT max(id) FROM segment_pages')
  sql 'CREATE TABLE other AS SELECT * FROM t;'
  firnfs_unmount
  in_store "UPDATE segment_pages SET bytes = substr(bytes, 1, 100) WHERE id <= $last"
  run "$FIRNFS" check "$STORE"
  is "$status ${lines[0]}" '1 firnfs: table MAIN.PUBLIC.T has rows that cannot be read'
  firnfs_mount
  rejected sql 'SELECT MAX(s) FROM t;' 'the store is damaged: the rows of T cannot be read'
  query 'SELECT MAX(s), SUM(id) FROM other;' 'name 9999,199990000'
  sql 'DROP TABLE t;'
  echo 'advance 3 days' >ctl
}
