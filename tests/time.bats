# Points in a store's past: statements, readings of the clock, and how long what was dropped is kept.
load helper

# around SQL BEFORE AT: the rows of t before and at the last of these statements, once more have been added.
around() {
  query "TRUNCATE t; INSERT INTO t VALUES (1); $1; SET q = LAST_QUERY_ID(); ${4:-} INSERT INTO t VALUES (9);
         SELECT (SELECT LISTAGG(n) FROM t BEFORE(STATEMENT => \$q)), (SELECT LISTAGG(n) FROM t AT(STATEMENT => \$q));" "$2,$3"
}

@test "every kind of statement marks a point for time travel" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE u (n INT);
       CREATE PROCEDURE p() RETURNS INT AS BEGIN INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); END;'
  around 'BEGIN; INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); COMMIT' 1 123
  around 'BEGIN; INSERT INTO u VALUES (2); COMMIT' 1 1
  around 'BEGIN; INSERT INTO t VALUES (2); ROLLBACK' 1 1
  around 'BEGIN' 1 1 'INSERT INTO t VALUES (2); COMMIT;'
  around 'COMMIT' 1 1
  around 'SELECT 1' 1 1
  around "ALTER SESSION SET QUERY_TAG = 'x'" 1 1
  around 'CALL p()' 1 123
  around 'BEGIN; CALL p()' 1 123 'COMMIT;'
  around "EXECUTE IMMEDIATE 'INSERT INTO t VALUES (2)'" 1 12
  around 'BEGIN INSERT INTO t VALUES (2); CALL p(); END' 1 1223
  around 'INSERT INTO t VALUES (2) ->> INSERT INTO t VALUES (3)' 1 123
}

@test "on the manual clock, each reading falls between the commits before it and those after" {
  sql 'CREATE TABLE t (n INT);'
  query 'SET a = CURRENT_TIMESTAMP(); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2);
         SET b = SYSDATE(); INSERT INTO t VALUES (3); SET c = CURRENT_TIMESTAMP();
         SELECT (SELECT COUNT(*) FROM t AT(TIMESTAMP => $a)), (SELECT COUNT(*) FROM t AT(TIMESTAMP => $b)),
           (SELECT LISTAGG(n) FROM t CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => $b) END(TIMESTAMP => $c));' 0,2,3
  local before
  before=$(cat clock)
  echo 4 >>tables/t/rows.csv
  is "$(body "tables/t/at/$before/rows.csv")" '1 2 3'
  query 'SELECT COUNT(*) FROM t AT(OFFSET => 0);' 4
}

@test "a reading of the manual clock is still before the commits that follow a remount" {
  echo 'set-clock 2100-01-01T00:00:00Z' >ctl
  sql 'CREATE TABLE t (n INT); SELECT CURRENT_TIMESTAMP(); INSERT INTO t VALUES (1);'
  local before
  before=$(cat clock)
  remount
  echo 2 >>tables/t/rows.csv
  is "$(body "tables/t/at/$before/rows.csv")" 1
  is "$(body "tables/t/at/$(cat clock)/rows.csv")" '1 2'
}

@test "readings of the manual clock shift no schedule and no offset" {
  echo 'set-clock 2100-01-01T00:00:00Z' >ctl
  sql "CREATE TABLE t (seen TIMESTAMP_NTZ); INSERT INTO t SELECT SYSDATE(); INSERT INTO t SELECT SYSDATE();
       CREATE TASK k SCHEDULE = '1 MINUTE' AS INSERT INTO t SELECT SYSDATE(); ALTER TASK k RESUME;"
  echo 'advance 1 minute' >ctl
  query "SELECT MAX(seen) = '2100-01-01 00:01:00' FROM t;" true
  query 'SELECT COUNT(*) FROM t AT(OFFSET => -60);' 2
}

@test "a dropped object keeps the retention time that it had, until it is undropped" {
  sql 'ALTER ACCOUNT SET DATA_RETENTION_TIME_IN_DAYS = 10; CREATE DATABASE d; CREATE SCHEMA main.s;
       CREATE TABLE old AS SELECT 1 AS n; UPDATE old SET n = 2; SET q = LAST_QUERY_ID();
       CREATE TABLE main.public.mark AS SELECT $q AS q; USE SCHEMA main.public; CREATE TABLE t (n INT);
       DROP TABLE t; DROP SCHEMA s; DROP DATABASE d; ALTER ACCOUNT SET DATA_RETENTION_TIME_IN_DAYS = 0;'
  echo 'advance 9 days' >ctl
  query "SHOW TABLES HISTORY LIKE 'T' ->> SELECT \"retention_time\" FROM \$1;" 10
  query 'UNDROP TABLE t; UNDROP SCHEMA s; UNDROP DATABASE d; ALTER ACCOUNT SET DATA_RETENTION_TIME_IN_DAYS = 20;
         SET q = (SELECT q FROM mark); SELECT n FROM s.old BEFORE(STATEMENT => $q);' 1
  query "SHOW TABLES LIKE 'T' ->> SELECT \"retention_time\" FROM \$1;" 20
}

@test "a longer retention time does not reach what was dropped before" {
  sql 'CREATE TABLE t (n INT); DROP TABLE t; ALTER SCHEMA public SET DATA_RETENTION_TIME_IN_DAYS = 30;'
  echo 'advance 2 days' >ctl
  rejected sql 'UNDROP TABLE t;' 'past its retention time'
}

@test "what a dropped schema contains lasts as long as the schema" {
  sql 'CREATE SCHEMA s DATA_RETENTION_TIME_IN_DAYS = 5; CREATE TABLE brief DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT 1 AS n;
       CREATE TABLE long (n INT) DATA_RETENTION_TIME_IN_DAYS = 90; DROP SCHEMA s;'
  echo 'advance 4 days' >ctl
  query 'UNDROP SCHEMA s; SELECT n FROM s.brief;' 1
  sql 'DROP SCHEMA s;'
  echo 'advance 5 days' >ctl
  rejected sql 'UNDROP SCHEMA s;' 'past its retention time'
}

@test "UNDROP passes over a later table of that name whose time has ended" {
  query 'CREATE TABLE t AS SELECT 1 AS n; CREATE OR REPLACE TABLE t (n INT) DATA_RETENTION_TIME_IN_DAYS = 0;
         DROP TABLE t; UNDROP TABLE t; SELECT n FROM t;' 1
}

@test "a transaction that has written can travel to what others have committed since" {
  sql 'CREATE TABLE t (n INT); CREATE TABLE other (n INT);'
  begin a
  echo 'INSERT INTO t VALUES (0);' >sessions/a/sql
  sql 'INSERT INTO other VALUES (1); INSERT INTO other VALUES (2); SELECT 1; SELECT LAST_QUERY_ID();'
  echo "INSERT INTO t SELECT n FROM other AT(STATEMENT => '$(body result.csv)');" >sessions/a/sql
  sql 'INSERT INTO other VALUES (3); INSERT INTO other VALUES (4);'
  echo "SELECT (SELECT SUM(n) FROM t), SUM(n) FROM other AT(VERSION => $(cat version));" >sessions/a/sql
  is "$(body sessions/a/result.csv)" 3,10
}
