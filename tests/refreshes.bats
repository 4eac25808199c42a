load helper

# follow QUERY: makes the dynamic table d of it.
follow() {
  QUERY=$1
  sql "CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS $QUERY;"
}

# after DML: the table still equals its query.
after() {
  sql "$1; ALTER DYNAMIC TABLE d REFRESH; $QUERY;"
  diff <(sort result.csv) <(sort dynamic_tables/d/rows.csv)
}

was_never_rebuilt() { fails grep -E 'rebuil|REINITIALIZE' dynamic_tables/d/history.csv; }
explained() { sql 'EXPLAIN ALTER DYNAMIC TABLE d REFRESH;' && { grep -q -- "$1" result.csv || { cat result.csv && false; }; }; }
numbers() { sql "CREATE TABLE t AS SELECT SEQ8() n, SEQ8() % 3 k, SEQ8() * 7 % 101 v FROM TABLE(GENERATOR(ROWCOUNT => $1));"; }

@test "a window follows changes that lie far apart in a long partition" {
  numbers 3000
  over='OVER (PARTITION BY k ORDER BY n DESC'
  for calls in "LAG(v, 200) $over) a, LEAD(v) $over) b" "SUM(v) $over) a, RANK() $over) b, LAG(v, 90) $over) c"; do
    follow "SELECT n, $calls FROM t"
    explained 'rows near a change\|from the first change'
    after 'UPDATE t SET v = v + 1 WHERE n % 1300 = 100'
    after 'DELETE FROM t WHERE n BETWEEN 1000 AND 1400'
    after 'INSERT INTO t SELECT n - 5000, k, v FROM t WHERE n IN (SELECT MIN(n) FROM t UNION ALL SELECT 2999)'
    was_never_rebuilt
  done
}

@test "no expression sees a window's result for a row at the edge of a slice" {
  numbers 100
  follow 'SELECT n, 1 / IFF(n > 0 AND LAG(v) OVER (ORDER BY n) IS NULL, 0, 1) q FROM t'
  after 'UPDATE t SET v = 0 WHERE n = 50'
}

@test "a sliding sum of FLOATs is computed for its whole partition, since it depends on where it starts" {
  numbers 100
  follow 'SELECT n, SUM(v / 7::FLOAT) OVER (PARTITION BY k ORDER BY n ROWS 5 PRECEDING) s FROM t'
  explained 'changed partitions are computed again]'
  after 'DELETE FROM t WHERE n = 50'
}

@test "a join pairs no row that went with one that came" {
  sql 'CREATE TABLE a AS SELECT 1 k, 1 x; CREATE TABLE b AS SELECT 1 k, 2 y;'
  follow 'SELECT x, y FROM a JOIN b ON a.k = b.k AND 1 / (y - x) > 0'
  after 'UPDATE a SET x = 2; UPDATE b SET y = 3'
}

@test "MIN and MAX read a group again when its extremes run out" {
  sql 'CREATE TABLE t AS SELECT SEQ8() % 1000 k, SEQ8() v FROM TABLE(GENERATOR(ROWCOUNT => 20000));'
  follow 'SELECT k, MIN(v) low, MAX(v) high FROM t GROUP BY k'
  after 'INSERT INTO t VALUES (7, 30000), (7, 30001)'
  for last in 1000 5000 18000; do after "DELETE FROM t WHERE k = 7 AND (v < $last OR v = 30001)"; done
  after 'DELETE FROM t WHERE v < 1000'
  was_never_rebuilt
}

@test "totals follow many groups with text keys and long values" {
  sql "CREATE TABLE t AS SELECT MD5(SEQ8() % 2000) k, REPEAT(MD5(SEQ8()), IFF(SEQ8() % 500, 1, 3000)) s
       FROM TABLE(GENERATOR(ROWCOUNT => 6000));"
  follow 'SELECT k, COUNT(DISTINCT s) n, MD5(MAX(s)) m FROM t GROUP BY k'
  after "DELETE FROM t WHERE k < '2' OR s > 'f'"
  after "INSERT INTO t SELECT MD5(s), s FROM t WHERE k > 'e'"
  was_never_rebuilt
}

@test "the partners of many changed rows are picked from a scan" {
  numbers 20000
  for query in 'SELECT a.n, b.v FROM t a LEFT JOIN t b ON b.n = a.n + a.v' 'SELECT n FROM t WHERE n IN (SELECT n + v FROM t)'; do
    follow "$query"
    after 'UPDATE t SET v = IFF(n % 100, v + 1, NULL) WHERE n % 10 = 0'
    was_never_rebuilt
  done
}

@test "a filter above outer joins is applied before them" {
  numbers 30
  follow 'SELECT a.n, c.v FROM t a LEFT JOIN t b ON b.n = a.v LEFT JOIN t c ON c.n = b.v WHERE a.k = 1'
  sql 'EXPLAIN ALTER DYNAMIC TABLE d REFRESH;'
  is "$(grep -o 'Filter\|Join' result.csv | paste -sd' ')" 'Join Join Filter'
  after 'UPDATE t SET k = 1, v = 3 WHERE n < 9'
}

@test "a LIMIT on a single row is no obstacle, for a stream on a view too" {
  numbers 3
  follow 'SELECT SUM(v) total FROM t LIMIT 100'
  sql "CREATE VIEW v AS $QUERY; CREATE STREAM s ON VIEW v;"
  after 'INSERT INTO t VALUES (3, 0, 1)'
  changes s '21,DELETE,true 22,INSERT,true'
}

@test "a refresh gives up for a rebuild when a few changed rows bear on all the others, many times over" {
  numbers 1500
  sql 'CREATE TABLE limits AS SELECT 0 k, 0 low;'
  follow 'SELECT COUNT(*) n FROM limits l JOIN t a ON a.k >= l.k JOIN t b ON b.k = a.k JOIN limits m ON b.v >= m.low'
  after 'UPDATE t SET v = v + 1 WHERE n = 0'
  was_never_rebuilt
  after 'UPDATE limits SET k = -1'
  grep -q 'costs more than rebuilding' dynamic_tables/d/history.csv
}
