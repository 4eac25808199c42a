# Loads whose segments are made as they are read, long recent rows, indexes of awkward keys, and the cache of pages.
load helper

# records FIRST LAST: 10,000 of them are over a megabyte, which is when a load starts to make segments.
records() { seq -f "%.0f,$(printf 'x%.0s' {1..120})" "$1" "$2"; }

loading() {
  remount clock=manual,segment_rows=64
  sql 'CREATE TABLE t (id INT, s TEXT); CREATE STREAM s ON TABLE t;'
  exec 5>>tables/t/rows.csv
  records 1 20000 >&5
}

# has_rows COUNT: they are in the order of their ids, which start at 1.
has_rows() {
  cmp <(firnfs_rows 'SELECT id FROM t;') <(seq "$1")
  query 'SELECT COUNT(DISTINCT METADATA$ROW_ID) FROM s;' "$1"
}

@test "a large load that is synced midway keeps each row once" {
  loading
  sync /dev/fd/5
  records 20001 40001 >&5
  exec 5>&-
  has_rows 40001
}

@test "a large load fits a table that is altered midway" {
  loading
  sql "ALTER TABLE t DROP COLUMN s; ALTER TABLE t ADD COLUMN more INT DEFAULT 7;"
  sql "ALTER TABLE t ADD COLUMN s TEXT;"
  records 20001 20010 >&5
  exec 5>&-
  has_rows 20010
  query 'SELECT SUM(more) FROM t;' $((7 * 20010))
}

@test "a large load that fails at its end leaves no row and no segment" {
  remount clock=manual,segment_rows=64
  sql 'CREATE TABLE t (id INT, s TEXT);'
  { records 1 20000 && echo bad,x; } >"$TMP/bad.csv"
  fails dd if="$TMP/bad.csv" of=tables/t/rows.csv bs=64k oflag=append conv=notrunc
  error_has bad
  query 'SELECT COUNT(*) FROM t;' 0
  is "$(in_store 'SELECT count(*) FROM segments')" 0
}

@test "a recent row may grow long and short again, in a transaction or outside" {
  sql "CREATE TABLE t (id INT, s TEXT); INSERT INTO t VALUES (1, REPEAT('a', 600)), (2, 'b');
       CREATE STREAM s ON TABLE t;"
  local swap="UPDATE t SET s = IFF(LENGTH(s) > 1, LEFT(s, 1), REPEAT(s, 600));" lengths='SELECT id, LENGTH(s) FROM t;'
  query "$swap $lengths" '1,1 2,600'
  begin other
  echo "INSERT INTO t VALUES (4, REPEAT('d', 600)), (5, 'e'); $swap" >sessions/other/sql
  sql "INSERT INTO t VALUES (3, REPEAT('c', 700));"
  query "$lengths" '1,1 2,600 3,700'
  echo 'COMMIT;' >sessions/other/sql
  query "BEGIN; $swap DELETE FROM t WHERE id = 3; ROLLBACK; $lengths" '1,600 2,1 3,700 4,1 5,600'
  sql 'CREATE TABLE c CLONE t; DELETE FROM t WHERE id IN (1, 5);'
  remount
  query "$lengths" '2,1 3,700 4,1'
  query 'SELECT SUM(LENGTH(s)) FROM c;' 1902
  query 'SELECT id, METADATA$ACTION, LENGTH(s) FROM s ORDER BY id;' '1,DELETE,600 3,INSERT,700 4,INSERT,1'
}

@test "an index finds rows by long text with a common start, and by two columns" {
  remount clock=manual,segment_rows=16
  sql "CREATE TABLE long (id INT, key TEXT PRIMARY KEY); CREATE TABLE pair (a INT, b TEXT, id INT, PRIMARY KEY (a, b));
       INSERT INTO long SELECT SEQ8() n, REPEAT('k', n % 300) || n FROM TABLE(GENERATOR(ROWCOUNT => 9000));
       INSERT INTO pair SELECT id % 7 - 3, key, id FROM long;"
  local probes="SELECT id FROM long WHERE key IN (REPEAT('k', 299) || 8999, REPEAT('k', 299) || 299, '0')
                UNION ALL SELECT id FROM pair WHERE a = -3 AND b = REPEAT('k', 280) || 8680;"
  query "$probes" '0 299 8999 8680'
  echo settle >ctl
  is "$(in_store 'SELECT count(DISTINCT object) FROM memos WHERE part = -6')" 2
  query "$probes" '0 299 8999 8680'
  query "UPDATE long SET key = key || '!' WHERE id = 299; UPDATE pair SET a = 9 WHERE id = 8680; $probes" '0 8999'
}

@test "a segment that is rolled back leaves no pages for the next, whatever the memory" {
  sql 'CREATE TABLE t (n INT);'
  local kilobytes rows='FROM TABLE(GENERATOR(ROWCOUNT => 20000))'
  for kilobytes in 1048576 1024 1; do
    sql "ALTER ACCOUNT SET TOTAL_QUERY_MEMORY_IN_KB = $kilobytes; TRUNCATE t;
         BEGIN; INSERT INTO t SELECT SEQ8() * 3 $rows; SELECT SUM(n) FROM t WHERE n > 3; ROLLBACK;
         INSERT INTO t SELECT SEQ8() * 2 $rows;"
    query 'SELECT SUM(n), COUNT(DISTINCT n) FROM t WHERE n > 2;' 399979998,19998
  done
}

@test "a large load may not leave out a NOT NULL column" {
  remount clock=manual,segment_rows=64
  sql 'CREATE TABLE t (id INT, s TEXT, needed INT NOT NULL);'
  { echo '{"id": 0}' && records 1 20000 | sed 's/\(.*\),\(.*\)/{"id": \1, "s": "\2", "needed": 1}/'; } >"$TMP/rows"
  fails dd if="$TMP/rows" of=tables/t/rows.jsonl bs=64k oflag=append conv=notrunc
  error_has 'NOT NULL'
  query 'SELECT COUNT(*) FROM t;' 0
}

@test "a large load computes the defaults of each row" {
  remount clock=manual,segment_rows=64
  sql 'CREATE TABLE t (id INT, s TEXT, n INT AUTOINCREMENT);'
  { echo id,s && records 1 20000; } >>tables/t/rows.csv
  query 'SELECT COUNT_IF(n = id) FROM t;' 20000
}

@test "a large load in a transaction comes after the rows that others commit meanwhile" {
  remount clock=manual,segment_rows=64
  sql 'CREATE TABLE t (id INT, s TEXT); CREATE STREAM s ON TABLE t;'
  begin loader
  records 4 20000 >>sessions/loader/tables/t/rows.csv
  records 1 3 >>tables/t/rows.csv
  has_rows 3
  echo 'COMMIT;' >sessions/loader/sql
  has_rows 20000
}
