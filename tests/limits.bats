# What is within the limits works, at a size where a cost that grew with the square would not end. Nothing is timed.
load helper

numbers() { sql 'CREATE TABLE t AS SELECT SEQ4()::INT n FROM TABLE(GENERATOR(ROWCOUNT => 10));'; }
dynamic() { sql "CREATE DYNAMIC TABLE $1 TARGET_LAG = '1 minute' WAREHOUSE = w REFRESH_MODE = INCREMENTAL AS $2;"; }

# repeated FIRST LAST TEXT: the text for each number, which # stands for, and @ for the one before.
repeated() { seq "$1" "$2" | awk -v text="$3" '{ line = text; gsub("#", $1, line); gsub("@", $1 - 1, line); printf "%s", line }'; }

@test "aliases and subqueries that each use the last one twice" {
  numbers
  query "SELECT SUM(a60) FROM (SELECT n a0 $(repeated 1 60 ', IFF(a@ > 0, a@, 0) a#') FROM t);" 45
  query "SELECT SUM(n) FROM $(repeated 1 40 '(SELECT IFF(n > 0, n, 0) n FROM ') t $(repeated 1 40 ')');" 45
}

@test "an IN list of 260,000 values" {
  numbers
  query "SELECT COUNT(*) FROM t WHERE n IN ($(seq -s, 5 260004));" 5
}

@test "a join of more tables than SQLite takes" {
  numbers
  sql "CREATE VIEW a AS SELECT t0.n FROM t t0 $(repeated 1 33 ' JOIN t t# ON t#.n = t@.n'); CREATE VIEW b AS SELECT * FROM a;"
  query 'SELECT COUNT(*) FROM a JOIN b USING (n);' 10
}

@test "a chain of FULL JOINs, in a query and in a dynamic table" {
  numbers
  chain="SELECT t0.n, t1.n m, t19.n z FROM t t0 $(repeated 1 19 ' FULL JOIN t t# ON t#.n = t@.n + 1')"
  query "SELECT COUNT(*) FROM ($chain);" 29
  dynamic d "$chain"
  sql 'INSERT INTO t VALUES (10), (12); DELETE FROM t WHERE n = 4; ALTER DYNAMIC TABLE d REFRESH;'
  is "$(firnfs_rows 'SELECT * FROM d ORDER BY 1, 2, 3;')" "$(firnfs_rows "$chain ORDER BY 1, 2, 3;")"
}

@test "a thousand columns, in dynamic tables and in MERGE" {
  sql "CREATE TABLE w (c0 INT $(repeated 1 999 ', c# INT DEFAULT #')); INSERT INTO w (c0) VALUES (1), (2); CREATE TABLE x LIKE w;"
  dynamic d 'SELECT * FROM w'
  dynamic g "SELECT c0 $(repeated 1 999 ', SUM(c#) s#') FROM w GROUP BY c0"
  merge='MERGE INTO x USING w ON x.c0 = w.c0 WHEN MATCHED THEN UPDATE ALL BY NAME WHEN NOT MATCHED THEN INSERT ALL BY NAME;'
  sql "$merge UPDATE w SET c999 = 1 WHERE c0 = 1; $merge"
  echo 'advance 1 minute' >ctl
  query 'SELECT SUM(c999) FROM d UNION ALL SELECT SUM(s999) FROM g UNION ALL SELECT SUM(c999) FROM x;' '1000 1000 1000'
}

@test "long chains of UNION ALL and of dynamic tables" {
  numbers
  query "SELECT SUM(n) FROM (SELECT 0 n $(repeated 1 2000 ' UNION ALL SELECT #'));" 2001000
  dynamic d0 'SELECT n FROM t'
  sql "$(repeated 1 30 "CREATE DYNAMIC TABLE d# TARGET_LAG = '1 minute' WAREHOUSE = w AS SELECT n + 1 n FROM d@;")"
  echo 10 >>tables/t/rows.csv
  echo 'advance 10 minutes' >ctl
  query 'SELECT MAX(n) FROM d30;' 40
}

@test "a task graph holds a thousand tasks, and knows its root after it is cut" {
  sql "CREATE TASK k0 SCHEDULE = '1 hour' AS SELECT 1; $(repeated 1 999 'CREATE TASK k# AFTER k@ AS SELECT 1;')"
  rejected sql 'CREATE TASK extra AFTER k500 AS SELECT 1;' 'at most 1000 tasks'
  sql 'ALTER TASK k500 REMOVE AFTER k499; CREATE TASK extra AFTER k999 AS SELECT 1; ALTER TASK k0 RESUME;'
  sql 'CREATE TASK more AFTER extra AS SELECT 1;'
  rejected sql 'CREATE TASK last AFTER k499 AS SELECT 1;' 'root task K0 is started'
}

@test "replacing a table again and again does not change SQLite's schema, and UNDROP finds the last" {
  local before
  before=$(in_store 'PRAGMA schema_version')
  sql "$(repeated 1 200 'CREATE OR REPLACE TABLE t AS SELECT # n;') ALTER TABLE t RENAME TO newest; UNDROP TABLE t;"
  rows t 199
  is "$(in_store 'PRAGMA schema_version')" "$before"
}

@test "a wide sliding frame" {
  frame='OVER (ORDER BY n ROWS BETWEEN 29999 PRECEDING AND CURRENT ROW)'
  query "SELECT MAX(s), MAX(m) FROM (SELECT SUM(n) $frame s, MIN(n) $frame m FROM (SELECT SEQ4() n FROM TABLE(GENERATOR(ROWCOUNT => 60000))));" 1349985000,30000
}

@test "matching and planning end at the statement's timeout" {
  numbers
  limit='ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1;'
  rejected sql "$limit SELECT REGEXP_COUNT(REPEAT('a', 16000000), 'a*[0-9]');" 'timeout|too costly'
  rejected sql "$limit $(repeated 1 40 'CREATE VIEW t# AS SELECT x.n FROM t@ x JOIN t@ y USING (n);' | sed 's/ t0 / t /g')" 'timeout|limit'
}

@test "one call of FLATTEN ends at the statement's timeout" {
  rejected sql 'ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1;
                SELECT SUM(ARRAY_SIZE(this)) FROM TABLE(FLATTEN(ARRAY_GENERATE_RANGE(0, 40000)));' timeout
}

@test "many open row files each read their own rows" {
  numbers
  python3 - <<'PY'
import os
files = []
for n in range(10, 310):
    files.append((n, os.open("tables/t/rows.csv", os.O_RDONLY)))
    os.read(files[-1][1], 1)
    if n % 10 == 9:
        with open("tables/t/rows.csv", "a") as table:
            table.write("7\n")
assert all(os.read(file, 1000).count(b"\n") == 10 + n // 10 for n, file in files)
PY
}
