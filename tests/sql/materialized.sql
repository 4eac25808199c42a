-- A query of a current materialized view reads its kept rows, and does not aggregate.
CREATE TABLE t (k VARCHAR, n INT); INSERT INTO t VALUES ('a', 1), ('a', 2), ('b', 3);
CREATE MATERIALIZED VIEW m (key, total) COMMENT = 'sums' AS SELECT k, SUM(n) FROM t GROUP BY k;
EXPLAIN SELECT * FROM m;
SELECT COUNT_IF($1 LIKE '%Scan %MATERIALIZATION%'), COUNT_IF($1 LIKE '%Aggregate%') FROM TABLE(RESULT_SCAN());
> 1,0

-- It shows a transaction's own changes.
BEGIN; INSERT INTO t VALUES ('b', 4);
SELECT total FROM m WHERE key = 'b';
> 7

-- It is never behind its table.
ROLLBACK; DELETE FROM t WHERE n = 1;
SELECT * FROM m ORDER BY 1;
> a,2
> b,3

-- Once it has caught up, the kept rows are used again.
CALL FIRNFS$CTL('settle');
EXPLAIN SELECT * FROM m;
SELECT COUNT_IF($1 LIKE '%Scan %MATERIALIZATION%') FROM TABLE(RESULT_SCAN());
> 1

-- SHOW MATERIALIZED VIEWS gives its rows, source and owner.
SHOW MATERIALIZED VIEWS ->> SELECT "name", "rows", "source_table_name", "invalid", $14 FROM $1;
> M,2,T,false,ACCOUNTADMIN

-- It is not listed as a dynamic table.
SHOW DYNAMIC TABLES;
>

-- GET_DDL shows it as materialized.
SELECT GET_DDL('VIEW', 'm') ILIKE 'CREATE%MATERIALIZED VIEW%';
> true

-- It follows its table's name to a replacement.
CREATE OR REPLACE TABLE t AS SELECT 'c' AS k, 9 AS n;
SELECT * FROM m;
> c,9

-- In a cloned schema, it follows the cloned table.
CREATE SCHEMA twin CLONE public; INSERT INTO twin.t VALUES ('c', 1); CALL FIRNFS$CTL('settle'); USE SCHEMA public;
SELECT (SELECT total FROM m), (SELECT total FROM twin.m);
> 9,10

-- A dynamic table can read it.
CREATE DYNAMIC TABLE above LAG = '1 minute' WAREHOUSE = w AS SELECT total + 1 AS n FROM m;
INSERT INTO t VALUES ('c', 1); ALTER DYNAMIC TABLE above REFRESH;
SELECT * FROM above;
> 11

-- A suspended one cannot be read.
ALTER MATERIALIZED VIEW m SUSPEND;
SELECT * FROM m;
! materialized view M is suspended

-- It can be resumed and renamed.
ALTER MATERIALIZED VIEW m RESUME; ALTER MATERIALIZED VIEW m RENAME TO sums;
SELECT * FROM sums;
> c,10

-- It cannot depend on the time.
DROP MATERIALIZED VIEW sums; DROP TABLE above;
CREATE MATERIALIZED VIEW m AS SELECT n, CURRENT_TIMESTAMP() AS at FROM t;
! a materialized view cannot use CURRENT_TIMESTAMP

-- The kept rows are not used where a session's parameters would give others.
CREATE TABLE times AS SELECT '2024-01-01 00:00:00 +0000'::TIMESTAMP_LTZ AS at;
CREATE MATERIALIZED VIEW hours AS SELECT HOUR(at) AS h FROM times;
ALTER SESSION SET TIMEZONE = 'Asia/Tokyo';
SELECT * FROM hours;
> 9
