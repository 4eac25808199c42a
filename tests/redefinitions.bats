load helper

@test "CREATE OR ALTER STREAM changes the comment, keeps the offset, and refuses any other difference" {
  source_and_copy
  echo 1,a >>tables/src/rows.csv
  sql "CREATE OR ALTER STREAM s ON TABLE src APPEND_ONLY = FALSE COMMENT = 'new';"
  grep -q "COMMENT = 'new'" streams/s/schema.sql
  rejected sql 'CREATE OR ALTER STREAM s ON TABLE copy;' 'cannot change the source of stream S'
  rejected sql 'CREATE OR ALTER STREAM s ON TABLE src APPEND_ONLY = TRUE;' 'cannot change the APPEND_ONLY'
  rejected sql 'CREATE OR ALTER STREAM s ON TABLE src SHOW_INITIAL_ROWS = TRUE;' 'cannot change the SHOW_INITIAL_ROWS'
  rejected sql 'CREATE OR ALTER STREAM s ON TABLE src AT (OFFSET => 0);' 'cannot change the offset'
  changes s 1,a,INSERT,false
  rejected sql 'CREATE OR REPLACE TABLE src (id INT); CREATE OR ALTER STREAM s ON TABLE src;' 'the source'
}

@test "CREATE OR ALTER refuses by name what it cannot apply, for every kind" {
  sql "CREATE TABLE t (id INT IDENTITY, n INT); CREATE SEQUENCE q START = 5; CREATE STAGE g; CREATE STAGE far URL = 'file://$TMP';
       CREATE VIEW v AS SELECT n FROM t; CREATE MATERIALIZED VIEW m AS SELECT n FROM t; CREATE STORAGE INTEGRATION i;
       CREATE PIPE p AS COPY INTO t FROM @g; CREATE TASK k AS SELECT 1; CREATE TASK other AS SELECT 2;
       CREATE TABLE words (w VARCHAR COLLATE 'en-ci');
       CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w AS SELECT n FROM t;"
  local definition difference
  while IFS='|' read -r definition difference; do
    rejected sql "CREATE OR ALTER $definition;" "CREATE OR ALTER cannot .*$difference"
  done <<CASES
TRANSIENT TABLE t (id INT IDENTITY, n INT)|TRANSIENT
TRANSIENT SCHEMA public|TRANSIENT
TABLE t (id INT IDENTITY(1, 2), n INT)|IDENTITY of column ID
TABLE t (id INT IDENTITY, n INT IDENTITY)|IDENTITY of column N
TABLE words (w VARCHAR)|collation of column W
SEQUENCE q START = 9|START
STAGE g URL = 'file://$TMP'|internal
STAGE far|internal
MATERIALIZED VIEW v AS SELECT n FROM t|MATERIALIZED
VIEW m AS SELECT n FROM t|MATERIALIZED
NOTIFICATION INTEGRATION i|STORAGE to NOTIFICATION
PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @g|AUTO_INGEST
PIPE p AS COPY INTO t FROM @far|COPY statement
TASK k CLONE other|CLONE
SCHEMA public CLONE public|CLONE
DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = w BACKFILL FROM v AS SELECT n FROM t|BACKFILL
CASES
}

@test "CREATE OR ALTER applies the differences that it takes, and can be run again" {
  local first="CREATE OR ALTER TABLE t (id INT IDENTITY(3, 2), n INT) COMMENT = 'old'; CREATE OR ALTER SEQUENCE q START = 5;
    CREATE OR ALTER SECURE VIEW v (a) AS SELECT n FROM t; CREATE OR ALTER MATERIALIZED VIEW m AS SELECT n FROM t;
    CREATE OR ALTER FUNCTION f(x INT) RETURNS INT STRICT AS 'x'; CREATE OR ALTER FILE FORMAT ff TYPE = CSV SKIP_HEADER = 1;
    CREATE OR ALTER TAG g ALLOWED_VALUES 'a'; CREATE OR ALTER STAGE s DIRECTORY = (ENABLE = TRUE);
    CREATE OR ALTER ALERT a SCHEDULE = '1 hour' IF (EXISTS (SELECT 1)) THEN SELECT 1; CREATE OR ALTER TASK k WHEN TRUE AS SELECT 1;"
  local second="CREATE OR ALTER TABLE t (id INT IDENTITY(3, 2), n INT NOT NULL, z DATE); CREATE OR ALTER SEQUENCE q START = 5 INCREMENT = 2;
    CREATE OR ALTER VIEW v AS SELECT id, n FROM t; CREATE OR ALTER MATERIALIZED VIEW m AS SELECT id FROM t;
    CREATE OR ALTER FUNCTION f(y INT) RETURNS TEXT AS 'y::TEXT'; CREATE OR ALTER FILE FORMAT ff TYPE = JSON;
    CREATE OR ALTER TAG g; CREATE OR ALTER STAGE s COMMENT = 'new';
    CREATE OR ALTER ALERT a IF (EXISTS (SELECT * FROM t)) THEN SELECT 2; CREATE OR ALTER TASK k SCHEDULE = '1 hour' AS SELECT 2;"
  local ddl="SELECT GET_DDL('SCHEMA', 'public')"
  sql "$first $second $second"
  "$FIRNFS" sql "$TMP/fresh" "$second" >/dev/null
  is "$("$FIRNFS" sql "$MNT" "$ddl")" "$("$FIRNFS" sql "$TMP/fresh" "$ddl")"
}

@test "CREATE OR ALTER PIPE keeps the files that are waiting for it" {
  sql 'CREATE TABLE t (n INT); CREATE STAGE g; CREATE PIPE p AUTO_INGEST = TRUE PIPE_EXECUTION_PAUSED = TRUE AS COPY INTO t FROM @g;'
  echo 1 >stages/g/waiting.csv
  sql 'CREATE OR ALTER PIPE p AUTO_INGEST = TRUE AS copy into t  from @g;'
  echo settle >ctl
  rows t 1
}

@test "a child that CREATE OR ALTER makes a root is suspended" {
  sql "CREATE TASK r AS SELECT 1; CREATE TASK c AFTER r AS SELECT 1; ALTER TASK c RESUME;
       CREATE OR ALTER TASK c SCHEDULE = '1 minute' AS SELECT 1;"
  is "$(cat tasks/c/state)" suspended
}
