# Column segments, and the helpers that read them. tests/model/executor.py compares random queries.
load helper

covered() { in_store 'SELECT ifnull(sum(count), 0) FROM segments'; }
scan() { sql "SELECT MAX(\$1) FROM ${1:-t};" && echo settle >ctl; }

# large [ROWS]: a table t with its segments.
large() {
  sql "CREATE TABLE t AS SELECT SEQ8() id, id % 10 k, 'name ' || id s FROM TABLE(GENERATOR(ROWCOUNT => ${1:-70000}));"
  scan
}

@test "a scan asks for segments; cat, a count, a lookup, a peek and a small table do not" {
  sql "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t SELECT SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 20000));
       CREATE TABLE few AS SELECT * FROM t LIMIT 100; SELECT * FROM t WHERE id = 7; SELECT * FROM t WHERE id < 9;"
  sql 'SELECT * FROM t ORDER BY id DESC LIMIT 3; SELECT COUNT(*) FROM t;'
  is "$(wc -l <tables/t/rows.csv)" 20001
  scan few
  is "$(covered)" 0
  sql 'CREATE STREAM s ON TABLE t;'
  scan
  is "$(covered)" 20000
  query "SELECT SYSTEM\$STREAM_HAS_DATA('s');" false
}

@test "changes show at once and in the order of the rows, and streams and time travel do not notice segments" {
  large
  sql 'CREATE STREAM s ON TABLE t;'
  echo 'advance 1 minute' >ctl
  sql "UPDATE t SET k = 99, s = NULL WHERE id IN (5, 40000); DELETE FROM t WHERE id = 6; INSERT INTO t VALUES (-1, 99, 'x');"
  local pass
  for pass in 1 2; do
    query 'SELECT id, s FROM t WHERE k > 50 OR id BETWEEN 4 AND 7;' '4,name 4 5, 7,name 7 40000, -1,x'
    query 'SELECT COUNT(*), MAX(k) FROM t AT(OFFSET => -30);' 70000,9
    query 'SELECT COUNT(*) FROM s;' $((pass == 1 ? 6 : 6 + 2 * 700))
    sql 'UPDATE t SET k = k - 1 WHERE id % 100 = 99;'
    scan
  done
  is "$(in_store 'SELECT count(DISTINCT stamp) FROM segments')" 1
}

@test "deleted rows leave the segments when their history expires, and so do dropped columns and tables" {
  large 20000
  sql "DELETE FROM t WHERE s = 'name 12345';"
  echo 'advance 3 days' >ctl
  is "$(covered)" $((20000 - 16384))
  echo vacuum >ctl
  fails grep -qa 'name 12345' "$STORE/firn.db"
  is "$(covered)" 0
  scan
  is "$(covered)" 19999
  sql 'ALTER TABLE t DROP COLUMN s;'
  is "$(covered)" 0
  scan
  sql 'DROP TABLE t;'
  echo 'advance 3 days' >ctl
  is "$(in_store 'SELECT count(*) FROM segment_columns')" 0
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
  scan
  query 'SELECT SUM(v:a.b::INT), COUNT(v:a), MAX(v:rare[0]::INT), COUNT_IF(IS_NULL_VALUE(v:a.c)) FROM t;' 9998,5000,1,4999
  sql 'EXPLAIN SELECT 1 FROM t WHERE v:a.b = 2;'
  grep -qF 'T.V:a:b' result.csv
}

@test "a path is found where keys are too many, too long or too deep to be listed, and check reads the directory" {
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
  scan
  is "$(covered)" 5000
  query "$paths" $expected
  firnfs_unmount
  "$FIRNFS" check "$STORE"
  in_store 'UPDATE segment_columns SET bytes = zeroblob(64) WHERE id = (SELECT max(id) FROM segment_columns)'
  fails "$FIRNFS" check "$STORE"
  firnfs_mount
  rejected sql "$paths" 'a column segment of T cannot be read'
  echo vacuum >ctl
}

@test "a path gives the same where SQLite reads the rows: in the past, by an index, and in a refresh" {
  sql "CREATE TABLE t (id INT PRIMARY KEY, v VARIANT);
       INSERT INTO t SELECT SEQ8() n, {'a': {'b': n % 5}} FROM TABLE(GENERATOR(ROWCOUNT => 5000));"
  scan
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

@test "a writer does not time out on the making of segments" {
  sql 'CREATE TABLE other (n INT);
       CREATE TABLE t AS SELECT SEQ8() AS id, UUID_STRING() AS s FROM TABLE(GENERATOR(ROWCOUNT => 200000));'
  sql "ALTER SESSION SET LOCK_TIMEOUT = 0; SELECT SUM(id) FROM t; $(seq -f 'INSERT INTO other VALUES (%.0f);' 1000)"
  is "$(cat tables/other/count)" 1000
}

@test "a store that is read-only uses the segments that it has" {
  large 20000
  sql 'UPDATE t SET k = 1000 WHERE id = 0; CREATE TABLE other CLONE t;
       CREATE VIEW sums AS SELECT SUM(k) n FROM t UNION ALL SELECT SUM(k) FROM other;'
  remount ro
  is "$(body views/sums/rows.csv)" '91000 91000'
  is "$(covered)" 20000
}

@test "check finds a segment that differs from its rows, a query names one that is damaged, and vacuum mends both" {
  large 20000
  firnfs_unmount
  in_store 'UPDATE segment_columns SET bytes = substr(bytes, 1, 100) WHERE id = (SELECT min(id) + 2 FROM segment_columns)'
  in_store 'UPDATE segment_columns SET bytes = (SELECT bytes FROM segment_columns WHERE id = 2049) WHERE id = 2048'
  run "$FIRNFS" check "$STORE"
  is "$(grep -c 'T has a column segment that differs' <<<"$output")" 2
  firnfs_mount
  rejected sql 'SELECT MAX(s) FROM t;' 'a column segment of T cannot be read.*vacuum'
  echo vacuum >ctl
  query 'SELECT MAX(s), SUM(id) FROM t;' 'name 9999,199990000'
}
